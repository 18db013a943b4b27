// Fixes a server's messages whose top-level members break JSON-RPC, such as a missing `jsonrpc`, `"error":
// null` or an error that is a string: https://www.jsonrpc.org/specification

import { type Fields, INTERNAL_ERROR, type Message } from "@toolpipe/core/jsonrpc";
import { isRecord, stringifyExact } from "@toolpipe/core/kit";
import { isId } from "./messages.js";

const REQUEST_MEMBERS = ["jsonrpc", "id", "method", "params"];
const MEMBERS = [...REQUEST_MEMBERS, "result", "error"];

/**
 * Whether an object that resembles a response is more likely a line of the server's JSON log. If it were
 * fixed and passed on, it would take the place of the real response.
 */
export function isLikelyLog(message: Message): boolean {
  const { jsonrpc, method, result, error } = message;
  if (method || (jsonrpc && (result || error))) return false;
  return (
    Object.keys(message).some((key) => !MEMBERS.includes(key)) || (!jsonrpc && !error && !isRecord(result))
  );
}

/**
 * Returns a server's message with exactly the members that JSON-RPC allows for its kind, or the same object
 * if it is valid. The SDKs silently drop any other message, and its request then never ends.
 */
export function fixMembers(message: Message): Message {
  const { jsonrpc, id, method, result } = message;
  // The fast path, for the usual valid result.
  if (jsonrpc === "2.0" && result && isId(id) && Object.keys(message).length === 3) return message;
  const fixed = method ? asRequest(message) : asResponse(message);
  const keys = Object.keys(fixed) as (keyof Message)[];
  const isSame =
    keys.length === Object.keys(message).length && keys.every((key) => fixed[key] === message[key]);
  return isSame ? message : fixed;
}

/**
 * Drops a request's or notification's unknown and empty members. Serialisers of typed languages write `null`
 * for an absent member, and PHP writes `[]` for an empty object.
 */
function asRequest(message: Message): Message {
  const isAbsent = (key: string, value: unknown): boolean =>
    value === null ||
    !REQUEST_MEMBERS.includes(key) ||
    (key === "params" && Array.isArray(value) && !value.length);
  return without(message, isAbsent);
}

function asResponse(message: Message): Message {
  const { id, result, error } = message;
  // Some servers serialise their own wrapper type for an id, which gives an object with one member.
  const [wrapped, other] = typeof id === "object" && id !== null ? Object.values(id) : [];
  const head = without(message, (key) => key !== "jsonrpc" && key !== "id");
  if (isId(wrapped) && other === undefined) head.id = wrapped;
  const isResult = !error || (!!result && isEmptyValue(error));
  return isResult ? { ...head, result: result ?? {} } : { ...head, error: asError(error, result) };
}

/**
 * Copies a message without the unwanted members, and sets `jsonrpc`. The copy keeps the digits of a large id,
 * and is made only once however many members are dropped.
 */
function without(message: Message, isUnwanted: (key: string, value: unknown) => boolean): Message {
  const copy = { ...message };
  for (const [key, value] of Object.entries(message))
    if (isUnwanted(key, value)) Reflect.deleteProperty(copy, key);
  copy.jsonrpc = "2.0";
  return copy;
}

function isEmptyValue(value: unknown): boolean {
  return typeof value === "object" && value !== null
    ? Object.values(value).every((member) => !member)
    : !value;
}

/**
 * Returns a valid JSON-RPC error object. A code that is not a number, and a result that came with the error,
 * are moved into its `data`.
 */
function asError(given: unknown, result: unknown): NonNullable<Message["error"]> {
  const error: Fields = isRecord(given) ? given : { message: given };
  const { code, message, data } = error;
  if (Number.isInteger(code) && typeof message === "string" && isEmptyValue(result)) return given as never;
  const isNumeric = /^-?\d+$/.test(String(stringifyExact(code)).replaceAll('"', ""));
  const misplaced = {
    ...(code !== undefined && !isNumeric && { code }),
    ...(!isEmptyValue(result) && { result }),
  };
  const kept = Object.keys(misplaced).length > 0 ? { ...misplaced, data } : data;
  return {
    code: isNumeric ? Number(code) : INTERNAL_ERROR,
    message: typeof message === "string" ? message : stringifyExact(message ?? error),
    ...(kept !== undefined && { data: kept }),
  };
}
