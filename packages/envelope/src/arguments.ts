// Reads and validates the arguments of the meta-tools (`list_tools`, `describe_tool`, `filter_tools` and
// `call_tool`). Each function throws a `MetaToolError` for an invalid argument.

import { HOST_ARGUMENTS } from "@toolpipe/core/internal";
import { isRecord } from "@toolpipe/core/kit";
import { WRAP_RULES, type WrapOptions } from "./wrap.js";

type EnvelopeMediaMode = NonNullable<WrapOptions["media"]>;

export type MetaToolArguments = Record<string, unknown>;

/**
 * The reason why a meta-tool refuses a call. It becomes an error result for the model. Where muster, the
 * gateway whose meta-tools these imitate, has the same error, the message is the same.
 */
export class MetaToolError extends Error {}

export function nameIn({ name }: MetaToolArguments): string {
  if (typeof name !== "string" || name === "") throw new MetaToolError("name argument is required");
  return name;
}

export function argumentsIn({ arguments: args }: MetaToolArguments): MetaToolArguments {
  if (args === undefined || args === null) return {};
  if (!isRecord(args)) throw new MetaToolError("arguments must be a JSON object");
  return args;
}

/**
 * The media mode that a call requests with `include_media`: a boolean, or for programs the name of a mode.
 * `false` means `"summary"` (only sizes). `true` means `"attach"` (blocks after the envelope), unless
 * `fallback`, the configured mode, is `"inline"` (inside the envelope's JSON).
 */
export function mediaModeIn(
  { include_media: value }: MetaToolArguments,
  fallback: EnvelopeMediaMode,
): EnvelopeMediaMode {
  if (value === undefined || value === null) return fallback;
  if (typeof value === "boolean") return !value ? "summary" : fallback === "inline" ? fallback : "attach";
  if (!WRAP_RULES.media.test(value))
    throw new MetaToolError(`include_media must be true, false or ${WRAP_RULES.media.takes}`);
  return value as EnvelopeMediaMode;
}

/** Reads an optional number, and truncates it to an integer. */
export function countIn(
  args: MetaToolArguments,
  key: string,
  { minimum, fallback }: { minimum: number; fallback: number },
): number {
  const value = args[key] ?? fallback;
  if (typeof value !== "number") throw new MetaToolError(`${key} must be a number`);
  if (Math.trunc(value) < minimum) throw new MetaToolError(`${key} must be at least ${minimum}`);
  return Math.trunc(value);
}

/**
 * Reads an optional argument of the same type as its default. Another type is refused, since ignoring it
 * would give a wrong result that looks right.
 */
export function optionalIn<T extends string | boolean>(args: MetaToolArguments, key: string, fallback: T): T {
  const value = args[key] ?? fallback;
  if (typeof value !== typeof fallback) throw new MetaToolError(`${key} must be a ${typeof fallback}`);
  return value as T;
}

/**
 * Refuses an unknown argument, such as muster v5's `labels`, because ignoring a filter would let every tool
 * through. An empty value filters nothing and is allowed, as are the arguments that a host adds to every
 * call.
 */
export function refuseUnknownArguments(args: MetaToolArguments, known: string[]): void {
  const isEmpty = (value: unknown): boolean =>
    value === undefined ||
    value === "" ||
    (typeof value === "object" && Object.keys(value ?? {}).length === 0);
  const other = Object.keys(args).find(
    (key) => ![...known, ...HOST_ARGUMENTS].includes(key) && !isEmpty(args[key]),
  );
  if (other !== undefined)
    throw new MetaToolError(
      `${other.slice(0, 60)} is not supported here; the arguments are ${known.join(", ")}`,
    );
}
