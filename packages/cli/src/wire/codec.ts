import { isAscii } from "node:buffer";
import { inexactNumbers, isRecord, markDigits, parseExact, unmarkDigits } from "@toolpipe/core/kit";
import { MAX_DEPTH } from "../limits.js";
import { log } from "../log.js";
import { cancelledBy, type Id, type Message, type Source } from "./message.js";
import { Outline } from "./outline.js";

/** Bytes that can't be relayed. With an id, they were a message all the same, whose call has to fail. */
export interface Unreadable {
  fault: string;
  id?: Id;
  kind?: Outline["kind"];
}

export const NOT_JSON_RPC = "is not JSON-RPC";

export function tooLarge(maxBytes: number, { id, kind }: Partial<Outline> = {}): Unreadable {
  return { fault: `is over toolpipe's limit of ${maxBytes} bytes a message (--max-message-bytes)`, id, kind };
}

/** The messages in some bytes: one, or those of a batch. */
export function decode(bytes: Buffer, { isLine }: { isLine: boolean }): Source[] | Unreadable {
  const { deepest, hasLongNumber } = new Outline({ readsMembers: false }).add(bytes);
  if (deepest > MAX_DEPTH) return unreadable(bytes, `is nested more than ${MAX_DEPTH} deep`);
  const text = bytes.toString(isAscii(bytes) ? "latin1" : "utf8");
  const json = text.charCodeAt(0) === 0xfeff ? text.slice(1) : text;
  let value: unknown;
  let inexact: string[] | undefined;
  try {
    inexact = hasLongNumber ? inexactNumbers(json) : undefined;
    value = inexact?.length ? parseExact(json) : JSON.parse(json);
  } catch {
    return unreadable(bytes, "is not valid JSON");
  }
  const messages: unknown[] = Array.isArray(value) ? value : [value];
  if (messages.length === 0 || !messages.every(isMessage)) return { fault: NOT_JSON_RPC };
  const line = isLine && json === text && !Array.isArray(value) ? bytes : undefined;
  return messages.map((message) => ({
    message: inexact?.length ? withExactIds(message) : message,
    line,
    inexact,
  }));
}

function unreadable(bytes: Buffer, fault: string): Unreadable {
  const { id, kind } = new Outline({ readsMembers: true }).add(bytes);
  // A line of a log may quote a message.
  const isWhole = /^\s*\{/.test(bytes.toString("utf8", 0, 64));
  return isWhole && kind ? { fault, id, kind } : { fault: NOT_JSON_RPC };
}

/** Servers log JSON too, so it takes more than being an object. */
function isMessage(value: unknown): value is Message {
  if (!isRecord(value)) return false;
  const isAnswer = "result" in value || "error" in value;
  return "jsonrpc" in value
    ? isAnswer || "method" in value || "id" in value
    : "id" in value && "result" in value;
}

/** Two large ids may round to one double, so they go by their digits. */
function withExactIds(message: Message): Message {
  const { id, params } = markDigits(message) as Message;
  if (id !== message.id) message.id = id;
  if (cancelledBy(message) !== undefined) message.params = params;
  return message;
}

/** A message's line: the bytes that came in, if it is still the message that they were. */
export function encode(message: Message, source: Source | undefined): Buffer | string {
  if (source?.message === message && source.line) return source.line;
  return `${unmarkDigits(JSON.stringify(withDigits(message, source)))}\n`;
}

/** A message for a serialiser whose output then goes through `unmarkDigits`. */
export function withDigits(message: Message, source: Source | undefined): Message {
  const literals = source?.inexact?.length ? source.inexact : undefined;
  return markDigits(message, literals && recallFrom(literals)) as Message;
}

/** For numbers that a stage has copied out of their place. */
function recallFrom(literals: string[]): (value: number) => string | undefined {
  const byValue = new Map<number, string | undefined>();
  for (const literal of new Set(literals)) {
    byValue.set(Number(literal), byValue.has(Number(literal)) ? undefined : literal);
  }
  let hasWarned = false;
  return (value) => {
    if (!hasWarned && byValue.has(value) && byValue.get(value) === undefined) {
      log("a stage moved integers past 2^53 that differ only in their last digits, and they were rounded");
      hasWarned = true;
    }
    return byValue.get(value);
  };
}
