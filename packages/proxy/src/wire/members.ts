import { type Fields, INTERNAL_ERROR, type Message } from "@toolpipe/core/jsonrpc";
import { isRecord, stringifyExact } from "@toolpipe/core/kit";
import { isId } from "./messages.js";

const OF_A_REQUEST = ["jsonrpc", "id", "method", "params"];
const MEMBERS = [...OF_A_REQUEST, "result", "error"];

/** Whether what passes for an answer is more likely a line of a server's log. Mended, it would take the true answer's place. */
export function isLikelyLog(message: Message): boolean {
  const { jsonrpc, method, result, error } = message;
  if (method || (jsonrpc && (result || error))) return false;
  return (
    Object.keys(message).some((key) => !MEMBERS.includes(key)) || (!jsonrpc && !error && !isRecord(result))
  );
}

/**
 * A server's message with the members that JSON-RPC has for its kind: the message itself if it has just those. The SDKs
 * drop any other without a word, and its call never returns.
 */
export function mendMembers(message: Message): Message {
  const { jsonrpc, id, method, result } = message;
  if (jsonrpc === "2.0" && result && isId(id) && Object.keys(message).length === 3) return message;
  const mended = method ? asRequest(message) : asResponse(message);
  const keys = Object.keys(mended) as (keyof Message)[];
  const isSame =
    keys.length === Object.keys(message).length && keys.every((key) => mended[key] === message[key]);
  return isSame ? message : mended;
}

/** Serialisers of typed languages write `null` for a member that isn't there, and PHP `[]` for an empty object. */
function asRequest(message: Message): Message {
  const isAbsent = (key: string, value: unknown): boolean =>
    value === null ||
    !OF_A_REQUEST.includes(key) ||
    (key === "params" && Array.isArray(value) && !value.length);
  return without(message, isAbsent);
}

function asResponse(message: Message): Message {
  const { id, result, error } = message;
  // An id may come back in the wrapper that the server's own type has for it.
  const [wrapped, other] = typeof id === "object" && id !== null ? Object.values(id) : [];
  const head = without(message, (key) => key !== "jsonrpc" && key !== "id");
  if (isId(wrapped) && other === undefined) head.id = wrapped;
  const isResult = !error || (!!result && isBlank(error));
  return isResult ? { ...head, result: result ?? {} } : { ...head, error: asError(error, result) };
}

/** A copy with the right version, less some members. It keeps the digits of a large id, and is made only once. */
function without(message: Message, isUnwanted: (key: string, value: unknown) => boolean): Message {
  const copy = { ...message };
  for (const [key, value] of Object.entries(message))
    if (isUnwanted(key, value)) Reflect.deleteProperty(copy, key);
  copy.jsonrpc = "2.0";
  return copy;
}

function isBlank(value: unknown): boolean {
  return typeof value === "object" && value !== null
    ? Object.values(value).every((member) => !member)
    : !value;
}

/** What has no place in an error goes into its `data`. */
function asError(given: unknown, result: unknown): NonNullable<Message["error"]> {
  const error: Fields = isRecord(given) ? given : { message: given };
  const { code, message, data } = error;
  if (Number.isInteger(code) && typeof message === "string" && isBlank(result)) return given as never;
  const isNumeric = /^-?\d+$/.test(String(stringifyExact(code)).replaceAll('"', ""));
  const misplaced = {
    ...(code !== undefined && !isNumeric && { code }),
    ...(!isBlank(result) && { result }),
  };
  const kept = Object.keys(misplaced).length > 0 ? { ...misplaced, data } : data;
  return {
    code: isNumeric ? Number(code) : INTERNAL_ERROR,
    message: typeof message === "string" ? message : stringifyExact(message ?? error),
    ...(kept !== undefined && { data: kept }),
  };
}
