import { type Decoded, decode, tooLarge } from "../wire/codec.js";
import { Lines } from "../wire/lines.js";

/** Where a stream of events is taken up again, and after what pause. */
export interface Position {
  lastEventId?: string;
  retryMs?: number;
}

export interface EventHandlers {
  onMessages(decoded: Decoded): void;
  /** Where an SSE server takes its messages. */
  onEndpoint?(address: string): void;
}

const DATA = Buffer.from("data:");
/** The field's name, a space and a line break are not part of the message. */
const FRAME_BYTES = DATA.length + 3;
const MAX_FIELD_BYTES = 4096;

/**
 * Makes a function that takes the bytes of server-sent events. Libraries for that keep an event of any size as a
 * string, where this keeps to the limit on a message, and still finds whose a larger one is.
 */
export function eventReader(
  maxBytes: number,
  position: Position,
  handlers: EventHandlers,
): (chunk: Buffer) => void {
  let data: Buffer[] = [];
  let size = 0;
  let type = "";
  let id: string | undefined;

  function endEvent(): void {
    const bytes = data.length === 1 ? (data[0] as Buffer) : Buffer.concat(data);
    const isBlank = size < 64 && bytes.toString().trim() === "";
    if (id !== undefined) position.lastEventId = id || undefined;
    if (type === "endpoint") handlers.onEndpoint?.(bytes.toString().trim());
    else if (!isBlank && (type === "" || type === "message"))
      handlers.onMessages(
        size > maxBytes + 3 ? tooLarge(maxBytes) : decode(bytes, { isLine: false, mends: true }),
      );
    [data, size, type, id] = [[], 0, "", undefined];
  }

  const lines = new Lines(maxBytes + FRAME_BYTES, {
    onOversize: (outline) => handlers.onMessages(tooLarge(maxBytes, outline)),
    onLine(line) {
      if (line.subarray(0, DATA.length).equals(DATA)) {
        size += line.length - DATA.length;
        if (size <= maxBytes + 3) data.push(line.subarray(DATA.length));
        return;
      }
      const text = line.toString("utf8", 0, MAX_FIELD_BYTES).trim();
      const [, field, value = ""] = /^(event|id|retry): ?(.*)/.exec(text) ?? [];
      if (text === "") endEvent();
      else if (field === "event") type = value;
      else if (field === "id") id = value;
      else if (field === "retry" && /^\d+$/.test(value)) position.retryMs = Number(value);
    },
  });
  return (chunk) => lines.add(chunk);
}
