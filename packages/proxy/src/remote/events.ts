import { type DecodedMessages, decode, tooLarge } from "../wire/codec.js";
import { LineSplitter } from "../wire/lines.js";

/** Where to resume an event stream, and how long the server has asked clients to wait before that. */
export interface EventStreamPosition {
  lastEventId?: string;
  retryMs?: number;
}

export interface EventHandlers {
  onMessages(decoded: DecodedMessages): void;
  /** Receives the `endpoint` event of the older SSE transport: the URL to POST messages to. */
  onEndpoint?(address: string): void;
}

const DATA = Buffer.from("data:");
/** The bytes of a `data:` line that are not part of the message: the field name, a space and a line break. */
const FRAME_BYTES = DATA.length + 3;
const MAX_FIELD_BYTES = 4096;

const [LINE_FEED, CARRIAGE_RETURN] = [0x0a, 0x0d];
const BYTE_ORDER_MARK = Buffer.from("\ufeff");

/**
 * Returns a function that parses chunks of a server-sent event stream, following
 * https://html.spec.whatwg.org/multipage/server-sent-events.html#event-stream-interpretation
 * Existing libraries buffer an event of any size as a string. This parser enforces the message size limit,
 * and still finds the request id in a larger message.
 */
export function eventReader(
  maxBytes: number,
  position: EventStreamPosition,
  handlers: EventHandlers,
): (chunk: Buffer) => void {
  let data: Buffer[] = [];
  // The bytes after `data:` so far. They include a space and a line break, hence the `+ 3` in the limits.
  let size = 0;
  let type = "";
  let id: string | undefined;
  let isFirstLine = true;

  function endEvent(): void {
    const bytes = data.length === 1 ? (data[0] as Buffer) : Buffer.concat(data);
    const isBlank = size < 64 && bytes.toString().trim() === "";
    if (id !== undefined) position.lastEventId = id || undefined;
    if (type === "endpoint") handlers.onEndpoint?.(bytes.toString().trim());
    else if (!isBlank && (type === "" || type === "message"))
      handlers.onMessages(
        size > maxBytes + 3 ? tooLarge(maxBytes) : decode(bytes, { keepsRawLine: false, fixesFaults: true }),
      );
    [data, size, type, id] = [[], 0, "", undefined];
  }

  const lines = new LineSplitter(maxBytes + FRAME_BYTES, {
    onOversize: (outline) => handlers.onMessages(tooLarge(maxBytes, outline)),
    onLine(given) {
      const hasMark = isFirstLine && given.subarray(0, BYTE_ORDER_MARK.length).equals(BYTE_ORDER_MARK);
      const line = hasMark ? given.subarray(BYTE_ORDER_MARK.length) : given;
      isFirstLine = false;
      if (line.subarray(0, DATA.length).equals(DATA)) {
        size += line.length - DATA.length;
        if (size <= maxBytes + 3) data.push(line.subarray(DATA.length));
        return;
      }
      const [, field, value = ""] =
        /^(event|id|retry)(?:: ?([^\n]*)|\n)/.exec(line.toString("utf8", 0, MAX_FIELD_BYTES)) ?? [];
      // An empty line, which has only its line feed, ends the event.
      if (line.length === 1) endEvent();
      else if (field === "event") type = value.trim();
      else if (field === "id" && !value.includes("\0")) id = value;
      else if (field === "retry" && /^\d+$/.test(value)) position.retryMs = Number(value);
    },
  });
  let endedInReturn = false;
  return (chunk) => {
    const rest = endedInReturn && chunk[0] === LINE_FEED ? chunk.subarray(1) : chunk;
    if (chunk.length > 0) endedInReturn = chunk.at(-1) === CARRIAGE_RETURN;
    lines.add(withLineFeeds(rest));
  };
}

/** Normalises line ends to LF. In an event stream, a line may end in CR, LF or CRLF. */
function withLineFeeds(bytes: Buffer): Buffer {
  if (!bytes.includes(CARRIAGE_RETURN)) return bytes;
  return Buffer.from(bytes.toString("latin1").replace(/\r\n?/g, "\n"), "latin1");
}
