import type { Annotations } from "../contract/mcp.js";
import { isRecord } from "../json/values.js";

const TIME =
  /^\d{4}-(?:0[1-9]|1[0-2])-(?:0[1-9]|[12]\d|3[01])T(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?(?:Z|[+-](?:[01]\d|2[0-3]):[0-5]\d)$/;

/**
 * Whether the SDKs accept this field of a block's `annotations`. One invalid field makes them reject the
 * whole result.
 */
export function isValidAnnotation(key: string, value: unknown): boolean {
  if (key === "priority") return typeof value === "number" && value >= 0 && value <= 1;
  if (key === "audience") {
    return Array.isArray(value) && value.every((role) => role === "user" || role === "assistant");
  }
  if (key !== "lastModified") return true;
  if (typeof value !== "string" || !TIME.test(value)) return false;
  // `Date` rolls 30 February over into March.
  const day = Number(value.slice(8, 10));
  return day <= 28 || new Date(value.slice(0, 10)).getUTCDate() === day;
}

/**
 * The fields of `annotations` that the SDKs accept: the same object if all are valid, and `undefined` if none
 * is. Give them to any block that you derive from another, so that it keeps its audience.
 */
export function validAnnotations(annotations: unknown): Annotations | undefined {
  if (!isRecord(annotations)) return undefined;
  const entries = Object.entries(annotations);
  const valid = entries.filter(([key, value]) => isValidAnnotation(key, value));
  if (valid.length === 0) return undefined;
  return valid.length === entries.length ? annotations : Object.fromEntries(valid);
}
