// Validates a parsed config against a Zod schema, and turns Zod's issues into errors that name the line and
// the key.

import type { z } from "zod";
import { UsageError } from "../usage-error.js";
import type { ConfigDocument, ConfigPath } from "./document.js";
import { type ConfigFault, expand, type VariableReport } from "./variables.js";

/** Formats each fault as `file:line:column: path: message`. */
export function describeFaults({ placeOf, pathInFile }: ConfigDocument, faults: ConfigFault[]): string[] {
  return faults.map(({ path, message }) => {
    const steps = (pathInFile?.(path) ?? path).map((step) =>
      typeof step === "number" ? `[${step}]` : `.${String(step)}`,
    );
    return [placeOf(path), steps.join("").slice(1), message].filter(Boolean).join(": ");
  });
}

export function errorAt(document: ConfigDocument, ...faults: ConfigFault[]): UsageError {
  return new UsageError(describeFaults(document, faults).join("\n"));
}

/**
 * Expands the variables in a document, and validates it. An unset variable is an error, unless it is in a
 * server's entry: those are returned in `unset`, so that the caller can leave that server out.
 */
export function validate<Value>(
  document: ConfigDocument,
  schema: z.ZodType<Value>,
  workspace: string,
): VariableReport & { config: Value } {
  const { value, unset, mentions } = expand(document.value, workspace);
  const { data, error } = schema.safeParse(value, { reportInput: true });
  const areUnsetOnlyInServers = unset.every(({ path: [key] }) => key === "mcpServers" || key === "servers");
  if (data && areUnsetOnlyInServers) return { config: data, unset, mentions };
  throw errorAt(document, ...unset, ...(error?.issues ?? []).flatMap((issue) => faultsOfIssue(issue, [])));
}

function faultsOfIssue(issue: z.core.$ZodIssue, base: ConfigPath): ConfigFault[] {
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
  // For a union, report the alternative that the user meant: the one that did not fail on the value's type
  // alone.
  const isOtherKind = (each: z.core.$ZodIssue): boolean =>
    each.path.length === 0 &&
    (each.code === "invalid_type" || (each.code === "invalid_value" && typeof each.input !== "string"));
  const meant = issue.errors.find((issues) => !issues.some(isOtherKind));
  if (meant) return meant.flatMap((each) => faultsOfIssue(each, path));
  const kinds = issue.errors.map(([first]) => kindOf(first));
  return [{ path, message: `expected ${kinds.join(" or ")}` }];
}

function kindOf(issue: z.core.$ZodIssue | undefined): string {
  if (issue?.code === "invalid_type") return issue.expected;
  return issue?.code === "invalid_value" && issue.values[0] === false ? "false" : "a name";
}
