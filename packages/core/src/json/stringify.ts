import { literalAt } from "./digits.js";
import { hasToJson } from "./values.js";

/**
 * Finds the original digits of a large number by its value, for a number that a stage has moved out of the
 * object that it was parsed in.
 */
type LiteralLookup = (value: number) => string | undefined;

/**
 * Like `JSON.stringify`, but numbers that a double can't hold are written with the digits that `parseExact`
 * read.
 */
export function stringifyExact(value: unknown): string {
  return writeIfInexact(value, undefined) ?? JSON.stringify(value);
}

/**
 * How many members are joined at a time. Keeping the pieces of a whole large array would take many times the
 * memory of its text.
 */
const MEMBERS_AT_A_TIME = 1024;

/**
 * Serialises an object or array that has, at any depth, a number whose original digits (its "literal")
 * `parseExact` has recorded. Returns `undefined` if it has none, so that `JSON.stringify` will do.
 */
export function writeIfInexact(value: unknown, recall: LiteralLookup | undefined): string | undefined {
  if (typeof value !== "object" || value === null || hasToJson(value)) return undefined;
  const keys = Array.isArray(value) ? undefined : Object.keys(value);
  const count = keys?.length ?? (value as unknown[]).length;
  let text = "";
  let members: string[] | undefined;
  for (let index = 0, unwritten = 0; index < count; index++) {
    const key = keys?.[index] ?? index;
    const item: unknown = (value as Record<string, unknown>)[key];
    const exact =
      typeof item === "number" ? literalOf(value, key, item, recall) : writeIfInexact(item, recall);
    if (exact === undefined && !members) continue;
    // Members are written only once an inexact number has been found, and those that were skipped until then
    // are caught up.
    members ??= [];
    for (; unwritten <= index; unwritten++) {
      const name = keys?.[unwritten];
      const json = (unwritten === index && exact) || JSON.stringify(Reflect.get(value, name ?? unwritten));
      if (name === undefined) members.push(json ?? "null");
      else if (json !== undefined) members.push(`${JSON.stringify(name)}:${json}`);
      if (members.length === MEMBERS_AT_A_TIME) text = withComma(text, members.splice(0).join(","));
    }
  }
  if (!members) return undefined;
  text = members.reduce(withComma, text);
  return keys ? `{${text}}` : `[${text}]`;
}

/**
 * Joins two members with a comma. `Array.join` would copy a long member once for each level that it is nested
 * in.
 */
export function withComma(text: string, more: string): string {
  return text === "" ? more : `${text},${more}`;
}

function literalOf(
  holder: object,
  key: string | number,
  item: number,
  recall?: LiteralLookup,
): string | undefined {
  return literalAt(holder, key) ?? (Math.abs(item) > Number.MAX_SAFE_INTEGER ? recall?.(item) : undefined);
}
