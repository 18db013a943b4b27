import { homedir } from "node:os";
import { isRecord } from "@toolpipe/core/kit";
import type { z } from "zod";
import { UsageError } from "../usage-error.js";
import type { Document, Path } from "./document.js";
import { type Config, configSchema } from "./schema.js";

export interface Fault {
  path: Path;
  message: string;
}

/** An error that lists each fault with its place. */
export function errorAt({ placeOf }: Document, ...faults: Fault[]): UsageError {
  const lines = faults.map(({ path, message }) => {
    const steps = path.map((step) => (typeof step === "number" ? `[${step}]` : `.${String(step)}`)).join("");
    return [placeOf(path), steps.slice(1), message].filter(Boolean).join(": ");
  });
  return new UsageError(lines.join("\n"));
}

/** Expands the variables in a document, and checks it. */
export function validate(document: Document): Config {
  const unset: Fault[] = [];
  const value = expand(document.value, [], unset);
  const { data, error } = configSchema.safeParse(value, { reportInput: true });
  const faults = [...unset, ...(error?.issues ?? []).flatMap((issue) => faultsOf(issue, []))];
  if (!data || faults.length > 0) throw errorAt(document, ...faults);
  return data;
}

function faultsOf(issue: z.core.$ZodIssue, base: Path): Fault[] {
  const path = [...base, ...issue.path];
  if (issue.code === "unrecognized_keys") {
    const messages = issue.message.split("\n");
    return issue.keys.map((key, index) => ({
      path: [...path, key],
      message: messages[index] ?? issue.message,
    }));
  }
  if (issue.code === "invalid_type" && issue.expected === "nonoptional")
    return [{ path, message: "this is required" }];
  if (issue.code !== "invalid_union") return [{ path, message: issue.message.replace(/^Invalid \w+: /, "") }];
  // The form that was meant is the one that has more to say than that the value is of another kind.
  const isOtherKind = (each: z.core.$ZodIssue): boolean =>
    each.path.length === 0 &&
    (each.code === "invalid_type" || (each.code === "invalid_value" && typeof each.input !== "string"));
  const meant = issue.errors.find((issues) => !issues.some(isOtherKind));
  if (meant) return meant.flatMap((each) => faultsOf(each, path));
  const kinds = issue.errors.map(([first]) => (first?.code === "invalid_type" ? first.expected : "a name"));
  return [{ path, message: `expected ${kinds.join(" or ")}` }];
}

function expand(value: unknown, path: Path, unset: Fault[]): unknown {
  if (Array.isArray(value)) return value.map((item, index) => expand(item, [...path, index], unset));
  if (isRecord(value)) {
    // A server that is switched off may need variables that aren't set.
    const isOff = path.length === 2 && (value.disabled === true || value.enabled === false);
    const faults = isOff ? [] : unset;
    const entries = Object.entries(value).flatMap(([key, item]) => {
      // YAML gives `null` for a key with nothing after it.
      if (item === null && path[0] !== "use") return [];
      return [
        [key, path.length === 0 && key === "inputs" ? item : expand(item ?? {}, [...path, key], faults)],
      ];
    });
    return Object.fromEntries(entries);
  }
  if (typeof value !== "string") return value;
  return value.replace(/\$(\$?)\{([^}]*)\}/g, (whole, escaped: string, body: string) => {
    if (escaped) return whole.slice(1);
    const [, name = "", fallback] = /^(?:env:)?(\w+)(?::-(.*))?$/s.exec(body) ?? [];
    const found =
      name === "userHome" ? homedir() : Object.hasOwn(process.env, name) ? process.env[name] : undefined;
    const result = fallback === undefined ? found : found || fallback;
    if (result !== undefined) return result;
    const cause = name
      ? `the variable ${name} is not set`
      : `only a host can fill in ${whole}; use a variable`;
    unset.push({ path, message: `${cause} (write $${whole} for that very text)` });
    return whole;
  });
}
