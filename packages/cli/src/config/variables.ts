import { homedir } from "node:os";
import { basename, sep } from "node:path";
import { isRecord } from "@toolpipe/core/kit";
import type { Path } from "./document.js";

export interface Fault {
  path: Path;
  message: string;
}

/** A place in a config that names a variable. */
export interface Mention {
  path: Path;
  name: string;
}

export interface Variables {
  /** A fault for each that is not set. */
  unset: Fault[];
  mentions: Mention[];
}

/** A config's value with its variables filled in. */
export function expand(config: unknown, workspace: string): Variables & { value: unknown } {
  const unset: Fault[] = [];
  const mentions: Mention[] = [];
  const variables = new Map<string, string | undefined>([
    ["workspaceFolder", workspace],
    ["workspaceFolderBasename", basename(workspace)],
    ["pathSeparator", sep],
    ["/", sep],
    ["userHome", homedir()],
  ]);
  const lookUp = (name: string): string | undefined =>
    name !== "userHome" && Object.hasOwn(process.env, name) ? process.env[name] : variables.get(name);

  function inText(text: string, path: Path): string {
    return text.replace(/\$(\$?)\{([^}]*)\}/g, (whole, escaped: string, body: string) => {
      if (escaped) return whole.slice(1);
      const [, name = "", fallback] = /^(?:env:)?(\w+|\/)(?::-(.*))?$/s.exec(body) ?? [];
      mentions.push({ path, name });
      const result = fallback === undefined ? lookUp(name) : lookUp(name) || fallback;
      if (result !== undefined) return result;
      const cause = name
        ? `the variable ${name} is not set`
        : `only a host can fill in ${whole}; use a variable`;
      unset.push({ path, message: `${cause} (write $${whole} for that very text)` });
      return whole;
    });
  }

  function inValue(value: unknown, path: Path): unknown {
    if (typeof value === "string") return inText(value, path);
    if (Array.isArray(value)) return value.map((item, index) => inValue(item, [...path, index]));
    if (!isRecord(value)) return value;
    const known = unset.length;
    const placeOfUse = path[0] === "servers" ? 2 : 0;
    const isInUse = path[placeOfUse] === "use";
    const entries = Object.entries(value).flatMap(([key, item]) => {
      // YAML gives `null` for a key with nothing after it. After a middleware's name, that means no options, and
      // among its options it is for the middleware to judge.
      if (item === null) return isInUse ? [[key, path.length === placeOfUse + 2 ? {} : null]] : [];
      return [[key, path.length === 0 && key === "inputs" ? item : inValue(item, [...path, key])]];
    });
    // A server that is switched off may need variables that aren't set.
    if (path.length === 2 && (value.disabled === true || value.enabled === false)) unset.length = known;
    return Object.fromEntries(entries);
  }
  return { value: inValue(config, []), unset, mentions };
}
