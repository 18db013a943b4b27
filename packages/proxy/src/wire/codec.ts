// This folder converts between bytes and JSON-RPC messages, and reads the members that the proxy routes by. A
// valid message that no middleware changed is sent on as its original bytes, and large integers keep their
// digits. A server's invalid messages are fixed where possible, because the SDKs drop them silently and the
// request would never end.

import { isAscii, isUtf8 } from "node:buffer";
import { mapShared, writeIfInexact } from "@toolpipe/core/internal";
import { cancelledBy, type Id, type Message } from "@toolpipe/core/jsonrpc";
import { inexactNumbers, isRecord, parseExact } from "@toolpipe/core/kit";
import { MAX_DEPTH } from "../limits.js";
import type { Log } from "../log.js";
import type { WireFault } from "./faults.js";
import { toStrictJson } from "./loose-json.js";
import { markDigits, unmarkDigits } from "./marked-digits.js";
import { fixMembers, isLikelyLog } from "./members.js";
import { isId } from "./messages.js";
import { MessageOutline } from "./outline.js";
import type { MessageSource } from "./source.js";

/** The options that everything which reads or writes messages needs. */
export interface WireOptions {
  maxMessageBytes: number;
  log: Log;
  onWireFault?(event: { server: string; fault: WireFault }): void;
}

/**
 * Describes bytes that can't be relayed. If an `id` was found in them, they were meant as a message, and the
 * request with that id has to fail.
 */
export interface UnreadableMessage {
  /** What is wrong, as the rest of a sentence about the message: "is not valid JSON". */
  fault: string;
  id?: Id;
  kind?: MessageOutline["kind"];
  /** Set if the bytes are not valid JSON. */
  isMalformed?: boolean;
  isTooLarge?: boolean;
}

/** The result of decoding some bytes: their messages, or the reason why they can't be relayed. */
export type DecodedMessages = MessageSource[] | UnreadableMessage;

/** The result for bytes that were never meant as a message, such as a log line. */
export const NOT_A_MESSAGE: UnreadableMessage = { fault: "is not JSON-RPC" };

export function tooLarge(maxBytes: number, { id, kind }: Partial<MessageOutline> = {}): UnreadableMessage {
  const fault = `is over toolpipe's limit of ${maxBytes} bytes a message (--max-message-bytes)`;
  return { fault, id, kind, isTooLarge: true };
}

const CARRIAGE_RETURN = 0x0d;

/**
 * Parses one message, or a batch, whose messages are then relayed one at a time. With `keepsRawLine`, the
 * bytes must be a whole line, and are kept so that they can be sent on unchanged. With `fixesFaults`, which
 * is used for a server's output, invalid UTF-8, JSON and members are fixed, and listed in each message's
 * `faults`.
 */
export function decode(
  bytes: Buffer,
  { keepsRawLine, fixesFaults = false }: { keepsRawLine: boolean; fixesFaults?: boolean },
): DecodedMessages {
  const { deepest, hasLongNumber } = new MessageOutline({ readsMembers: false }).add(bytes);
  if (deepest > MAX_DEPTH) return unreadable(bytes, `is nested more than ${MAX_DEPTH} deep`);
  const isAllAscii = isAscii(bytes);
  // For ASCII, Latin-1 gives the same text, and is quicker to decode.
  const text = bytes.toString(isAllAscii ? "latin1" : "utf8");
  let json = text.charCodeAt(0) === 0xfeff ? text.slice(1) : text;
  let faults: WireFault[] | undefined =
    fixesFaults && !isAllAscii && !isUtf8(bytes) ? ["encoding"] : undefined;
  let value = parse(json, hasLongNumber);
  let hasBreakInString: boolean | undefined;
  if (value === undefined && fixesFaults) {
    ({ json, hasBreakInString } = toStrictJson(json));
    value = json === text ? undefined : parse(json, hasLongNumber);
    faults = [...(faults ?? []), "json"];
  }
  if (value === undefined) return unreadable(bytes, "is not valid JSON", { isMalformed: true });
  const received: unknown[] = Array.isArray(value) ? value : [value];
  if (received.length === 0 || !received.every(isMessage) || (fixesFaults && received.some(isLikelyLog)))
    return NOT_A_MESSAGE;
  const messages = fixesFaults ? mapShared(received, fixMembers) : received;
  if (messages !== received) faults = [...(faults ?? []), "members"];
  const invalid = messages.find(hasWrongTypes);
  if (invalid) return wrongTypesFault(invalid);
  const isAsSent = keepsRawLine && json === text && !faults && !Array.isArray(value);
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

/** Describes bytes that can't be parsed, with the id of the message if they appear to be one. */
function unreadable(
  bytes: Buffer,
  fault: string,
  more?: Pick<UnreadableMessage, "isMalformed">,
): UnreadableMessage {
  const { id, kind } = new MessageOutline({ readsMembers: true }).add(bytes);
  // A log line may quote a message, so only bytes that start with `{` count as one.
  const startsLikeMessage = /^\s*\{/.test(bytes.toString("utf8", 0, 64));
  return startsLikeMessage && kind ? { fault, id, kind, ...more } : NOT_A_MESSAGE;
}

/** Whether a JSON value is meant as a message. Being an object is not enough, since servers log JSON too. */
function isMessage(value: unknown): value is Message {
  if (!isRecord(value)) return false;
  const hasResultOrError = "result" in value || "error" in value;
  return "jsonrpc" in value
    ? hasResultOrError || "method" in value || "id" in value
    : "id" in value && "result" in value;
}

/**
 * Whether a member that the proxy routes by has the wrong type. Ids and methods are used as map keys and in
 * text, which doesn't work for every JSON value.
 */
function hasWrongTypes(message: Message): boolean {
  const { id, method = "" } = message;
  return !isId(id ?? "") || typeof method !== "string" || !isId(cancelledBy(message) ?? "");
}

function wrongTypesFault({ id, method }: Message): UnreadableMessage {
  const fault = "has an id or a method of the wrong type";
  return { fault, ...(isId(id) && { id }), kind: method === undefined ? "response" : "request" };
}

/**
 * Replaces a numeric id that a double can't hold with a marked string of its digits, since two such ids may
 * round to the same number. `encode` turns the string back into a number.
 */
function withExactIds(message: Message): Message {
  // Only the ids are marked, because a marked copy of the whole message would double its memory.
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

/**
 * Serialises a message as one line. If it is still the object that was parsed, the original bytes are
 * returned. Otherwise it is serialised anew, and integers past 2^53 keep their original digits.
 */
export function encode(message: Message, source: MessageSource | undefined, log: Log): Buffer | string {
  if (source?.message === message && source.line) return source.line;
  return `${unmarkDigits(writeIfInexact(message, digitLookupFor(source, log)) ?? JSON.stringify(message))}\n`;
}

/**
 * Returns a function that finds a rounded number's original digits by its value, for numbers that a
 * middleware has moved to another place in the message. That is rare, so the original JSON is searched only
 * on first use.
 */
function digitLookupFor(
  source: MessageSource | undefined,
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

/** Maps each rounded number to its literal in the JSON, or to `undefined` if several literals round to it. */
function literalsByValue(json: string): Map<number, string | undefined> {
  const byValue = new Map<number, string | undefined>();
  for (const literal of new Set(inexactNumbers(json))) {
    byValue.set(Number(literal), byValue.has(Number(literal)) ? undefined : literal);
  }
  return byValue;
}
