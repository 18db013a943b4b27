import type { z } from "zod";
import { UsageError } from "../usage-error.js";
import type { Document, Path } from "./document.js";
import { expand, type Fault, type Variables } from "./variables.js";

/** A line for each fault, with its place. */
export function describeFaults({ placeOf, pathInFile }: Document, faults: Fault[]): string[] {
  return faults.map(({ path, message }) => {
    const steps = (pathInFile?.(path) ?? path).map((step) =>
      typeof step === "number" ? `[${step}]` : `.${String(step)}`,
    );
    return [placeOf(path), steps.join("").slice(1), message].filter(Boolean).join(": ");
  });
}

export function errorAt(document: Document, ...faults: Fault[]): UsageError {
  return new UsageError(describeFaults(document, faults).join("\n"));
}

/** Expands the variables in a document, and checks it. A variable that only a server lacks is no error yet. */
export function validate<Value>(
  document: Document,
  schema: z.ZodType<Value>,
  workspace: string,
): Variables & { config: Value } {
  const { value, unset, mentions } = expand(document.value, workspace);
  const { data, error } = schema.safeParse(value, { reportInput: true });
  const areServers = unset.every(({ path: [key] }) => key === "mcpServers" || key === "servers");
  if (data && areServers) return { config: data, unset, mentions };
  throw errorAt(document, ...unset, ...(error?.issues ?? []).flatMap((issue) => faultsOf(issue, [])));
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
  const kinds = issue.errors.map(([first]) => kindOf(first));
  return [{ path, message: `expected ${kinds.join(" or ")}` }];
}

function kindOf(issue: z.core.$ZodIssue | undefined): string {
  if (issue?.code === "invalid_type") return issue.expected;
  return issue?.code === "invalid_value" && issue.values[0] === false ? "false" : "a name";
}
