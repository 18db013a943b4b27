// Expands `${VAR}`, `${env:VAR}` and `${VAR:-default}` in a config's strings, and also the editor variables
// of VS Code and Cursor, such as `${workspaceFolder}`. `$${VAR}` gives the literal text `${VAR}`.

import { homedir } from "node:os";
import { basename, sep } from "node:path";
import { isRecord } from "@toolpipe/core/kit";
import type { ConfigPath } from "./document.js";

/** A mistake at one place in a config. */
export interface ConfigFault {
  path: ConfigPath;
  message: string;
}

/** A place in a config that names a variable. */
export interface VariableMention {
  path: ConfigPath;
  name: string;
}

export interface VariableReport {
  /** A fault for each variable that is not set. */
  unset: ConfigFault[];
  mentions: VariableMention[];
}

/**
 * Returns a copy of a config's value with its variables expanded. `workspace` is the value of
 * `${workspaceFolder}`.
 */
export function expand(config: unknown, workspace: string): VariableReport & { value: unknown } {
  const unset: ConfigFault[] = [];
  const mentions: VariableMention[] = [];
  const variables = new Map<string, string | undefined>([
    ["workspaceFolder", workspace],
    ["workspaceFolderBasename", basename(workspace)],
    ["pathSeparator", sep],
    ["/", sep],
    ["userHome", homedir()],
  ]);
  const lookUp = (name: string): string | undefined =>
    name !== "userHome" && Object.hasOwn(process.env, name) ? process.env[name] : variables.get(name);

  function expandText(text: string, path: ConfigPath): string {
    return text.replace(/\$(\$?)\{([^}]*)\}/g, (whole, escaped: string, body: string) => {
      if (escaped) return whole.slice(1);
      const [, name = "", fallback] = /^(?:env:)?(\w+|\/)(?::-(.*))?$/s.exec(body) ?? [];
      mentions.push({ path, name });
      const result = fallback === undefined ? lookUp(name) : lookUp(name) || fallback;
      if (result !== undefined) return result;
      const cause = name
        ? `the variable ${name} is not set`
        : `only a host can fill in ${whole}; use a variable`;
      unset.push({ path, message: `${cause} (write $${whole} if you mean it literally)` });
      return whole;
    });
  }

  function expandValue(value: unknown, path: ConfigPath): unknown {
    if (typeof value === "string") return expandText(value, path);
    if (Array.isArray(value)) return value.map((item, index) => expandValue(item, [...path, index]));
    if (!isRecord(value)) return value;
    const unsetBefore = unset.length;
    // In the user's settings, a server has its own list at `servers.NAME.use`.
    const depthOfUse = path[0] === "servers" ? 2 : 0;
    const isInUse = path[depthOfUse] === "use";
    const entries = Object.entries(value).flatMap(([key, item]) => {
      // YAML gives `null` for a key with no value, and such a key is dropped. The exception is inside `use`:
      // after a middleware's name `null` means no options, and among its options it is kept for the
      // middleware to validate.
      if (item === null) return isInUse ? [[key, path.length === depthOfUse + 2 ? {} : null]] : [];
      // VS Code's top-level `inputs` are for the host alone, and are not expanded.
      return [[key, path.length === 0 && key === "inputs" ? item : expandValue(item, [...path, key])]];
    });
    // A disabled server may name variables that are not set, so the faults in its entry are discarded.
    if (path.length === 2 && (value.disabled === true || value.enabled === false)) unset.length = unsetBefore;
    return Object.fromEntries(entries);
  }
  return { value: expandValue(config, []), unset, mentions };
}
