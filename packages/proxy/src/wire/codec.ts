import { isAscii, isUtf8 } from "node:buffer";
import { mapShared, writeIfInexact } from "@toolpipe/core/internal";
import { cancelledBy, type Id, type Message } from "@toolpipe/core/jsonrpc";
import { inexactNumbers, isRecord, parseExact } from "@toolpipe/core/kit";
import { MAX_DEPTH } from "../limits.js";
import type { Log } from "../log.js";
import type { WireFault } from "./faults.js";
import { toStrictJson } from "./loose-json.js";
import { markDigits, unmarkDigits } from "./marked-digits.js";
import { isLikelyLog, mendMembers } from "./members.js";
import { isId } from "./messages.js";
import { Outline } from "./outline.js";
import type { Source } from "./source.js";

/** What every reader and writer of messages is given. */
export interface WireOptions {
  maxMessageBytes: number;
  log: Log;
  onWireFault?(event: { server: string; fault: WireFault }): void;
}

/** Bytes that can't be relayed. With an id, they were a message all the same, whose call has to fail. */
export interface Unreadable {
  fault: string;
  id?: Id;
  kind?: Outline["kind"];
  /** Set if they are no JSON. */
  isMalformed?: boolean;
  isTooLarge?: boolean;
}

/** What some bytes turn out to hold: messages, or the reason why they can't be relayed. */
export type Decoded = Source[] | Unreadable;

/** Bytes that were never meant as a message, like a line of a log. */
export const STRAY: Unreadable = { fault: "is not JSON-RPC" };

export function tooLarge(maxBytes: number, { id, kind }: Partial<Outline> = {}): Unreadable {
  const fault = `is over toolpipe's limit of ${maxBytes} bytes a message (--max-message-bytes)`;
  return { fault, id, kind, isTooLarge: true };
}

const CARRIAGE_RETURN = 0x0d;

/** The messages in some bytes: one, or those of a batch. With `mends`, which is for a server's, what can be mended is. */
export function decode(
  bytes: Buffer,
  { isLine, mends = false }: { isLine: boolean; mends?: boolean },
): Decoded {
  const { deepest, hasLongNumber } = new Outline({ readsMembers: false }).add(bytes);
  if (deepest > MAX_DEPTH) return unreadable(bytes, `is nested more than ${MAX_DEPTH} deep`);
  const isPlain = isAscii(bytes);
  const text = bytes.toString(isPlain ? "latin1" : "utf8");
  let json = text.charCodeAt(0) === 0xfeff ? text.slice(1) : text;
  let faults: WireFault[] | undefined = mends && !isPlain && !isUtf8(bytes) ? ["encoding"] : undefined;
  let value = parse(json, hasLongNumber);
  let hasBreakInString: boolean | undefined;
  if (value === undefined && mends) {
    ({ json, hasBreakInString } = toStrictJson(json));
    value = json === text ? undefined : parse(json, hasLongNumber);
    faults = [...(faults ?? []), "json"];
  }
  if (value === undefined) return unreadable(bytes, "is not valid JSON", { isMalformed: true });
  const received: unknown[] = Array.isArray(value) ? value : [value];
  if (received.length === 0 || !received.every(isMessage) || (mends && received.some(isLikelyLog)))
    return STRAY;
  const messages = mends ? mapShared(received, mendMembers) : received;
  if (messages !== received) faults = [...(faults ?? []), "members"];
  const misshapen = messages.find(hasWrongTypes);
  if (misshapen) return refused(misshapen);
  const isAsSent = isLine && json === text && !faults && !Array.isArray(value);
  const line = isAsSent ? withoutCarriageReturn(bytes) : undefined;
  return messages.map((message) => ({
    message: hasLongNumber ? withExactIds(message) : message,
    line,
    inexactJson: hasLongNumber ? json : undefined,
    faults,
    hasBreakInString,
  }));
}

function parse(json: string, hasLongNumber: boolean): unknown {
  try {
    return hasLongNumber ? parseExact(json) : JSON.parse(json);
  } catch {
    return undefined;
  }
}

function withoutCarriageReturn(line: Buffer): Buffer {
  if (line[line.length - 2] !== CARRIAGE_RETURN) return line;
  return Buffer.concat([line.subarray(0, -2), line.subarray(-1)]);
}

function unreadable(bytes: Buffer, fault: string, more?: Pick<Unreadable, "isMalformed">): Unreadable {
  const { id, kind } = new Outline({ readsMembers: true }).add(bytes);
  // A line of a log may quote a message.
  const isWhole = /^\s*\{/.test(bytes.toString("utf8", 0, 64));
  return isWhole && kind ? { fault, id, kind, ...more } : STRAY;
}

/** Servers log JSON too, so it takes more than being an object. */
function isMessage(value: unknown): value is Message {
  if (!isRecord(value)) return false;
  const isAnswer = "result" in value || "error" in value;
  return "jsonrpc" in value
    ? isAnswer || "method" in value || "id" in value
    : "id" in value && "result" in value;
}

/** The members that a message is routed by are used as keys and as text, which not every JSON value can be. */
function hasWrongTypes(message: Message): boolean {
  const { id, method = "" } = message;
  return !isId(id ?? "") || typeof method !== "string" || !isId(cancelledBy(message) ?? "");
}

function refused({ id, method }: Message): Unreadable {
  const fault = "has an id or a method of the wrong type";
  return { fault, ...(isId(id) && { id }), kind: method === undefined ? "response" : "request" };
}

/** Two large ids may round to one double, so they go by their digits. */
function withExactIds(message: Message): Message {
  // Only the ids are marked: a copy of the whole message would take as much memory again.
  const ids = {
    ...message,
    result: undefined,
    params: cancelledBy(message) === undefined ? undefined : message.params,
  };
  const { id, params } = markDigits(ids) as Message;
  if (id !== message.id) message.id = id;
  if (cancelledBy(message) !== undefined) message.params = params;
  return message;
}

/** A message's line: the bytes that came in, if it is still the message that they were. */
export function encode(message: Message, source: Source | undefined, log: Log): Buffer | string {
  if (source?.message === message && source.line) return source.line;
  return `${unmarkDigits(writeIfInexact(message, recallFrom(source, log)) ?? JSON.stringify(message))}\n`;
}

/** For numbers that a stage has copied out of their place. Few do, so the text is searched only then. */
function recallFrom(
  source: Source | undefined,
  log: Log,
): ((value: number) => string | undefined) | undefined {
  const json = source?.inexactJson;
  if (json === undefined) return undefined;
  let byValue: Map<number, string | undefined> | undefined;
  let hasWarned = false;
  return (value) => {
    byValue ??= literalsByValue(json);
    if (!hasWarned && byValue.has(value) && byValue.get(value) === undefined) {
      log("a stage moved integers past 2^53 that differ only in their last digits, and they were rounded");
      hasWarned = true;
    }
    return byValue.get(value);
  };
}

/** `undefined` for a value that several literals round to. */
function literalsByValue(json: string): Map<number, string | undefined> {
  const byValue = new Map<number, string | undefined>();
  for (const literal of new Set(inexactNumbers(json))) {
    byValue.set(Number(literal), byValue.has(Number(literal)) ? undefined : literal);
  }
  return byValue;
}
