// The interface through which compaction reads and rebuilds a framework's messages, and helpers for the
// implementations in messages/.

import { essenceOf, splitDataUrl } from "@toolpipe/core/internal";
import { isRecord, mimeTypeOf, stringifyExact } from "@toolpipe/core/kit";
import type { MediaLimits } from "@toolpipe/media-gate";

/** How to read and rebuild one framework's messages. */
export interface HistoryMessageFormat<Message> {
  /** The default limits on the media of one request. */
  limits: MediaLimits;
  /** System messages count as the user's. */
  authorOf(message: Message): "user" | "model" | "tool";
  /**
   * The fields that the model reads of a user's or a model's message. Their text counts toward `maxTokens`.
   */
  textFieldsOf(message: Message): unknown;
  /** The media in a user's or a model's message. */
  mediaOf(message: Message): HistoryItem[];
  resultsIn(toolMessage: Message): HistoryResult[];
  /**
   * Copies a tool message with new content for each result of `resultsIn`. `undefined` leaves a result
   * unchanged.
   */
  withResults(toolMessage: Message, shown: (CompactedContent | undefined)[]): Message;
  /** Moves the media of tool results into user messages, as the framework's `mediaInUserMessages` does. */
  moveMedia(messages: Message[]): Message[];
}

/** A tool result in a conversation's history. */
export interface HistoryResult {
  /** An object that lives as long as the history has this result. It is the key for cached values. */
  holder: object;
  tool: string | undefined;
  items: HistoryItem[];
}

/**
 * One item of a message: a text, or a framework's own `part`. Media has its base64 in `data`. A part without
 * `data`, such as an image's URL, can't be stored and always stays.
 */
export type HistoryItem =
  | { text: string; part?: undefined; data?: undefined }
  | { text?: undefined; part: object; data?: string; mimeType?: string };

/** The content of a compacted result: texts, and those of the framework's own parts that stay. */
export type CompactedContent = (string | object)[];

/**
 * Makes an item from a part that isn't text. `data` is the part's base64 or `data:` URL. Anything else there,
 * such as an ordinary URL, gives an item without `data`.
 */
export function toMediaItem(
  part: object,
  { data: given, mimeType: label }: { data: unknown; mimeType?: unknown },
): HistoryItem {
  if (typeof given !== "string") return { part };
  const { data, mimeType } = splitDataUrl(given) ?? { data: given, mimeType: label };
  const type = (typeof mimeType === "string" && essenceOf(mimeType)) || mimeTypeOf(data);
  // Base64 has no colon, so one near the start is that of a URL's scheme.
  return type && !data.slice(0, 16).includes(":") ? { part, data, mimeType: type } : { part };
}

/** The parts of a message's content that are media. */
export function mediaParts(content: unknown): Record<string, unknown>[] {
  return [content].flat().filter((part) => isRecord(part) && MEDIA_TYPE.test(String(part.type))) as Record<
    string,
    unknown
  >[];
}

const MEDIA_TYPE = /image|audio|video|file|media|document|screenshot/;
/** Fields that are for the provider, and that the model doesn't read as text. */
const UNREAD_FIELD = /^(?:type|role|status|signature|providerOptions|providerData|id|\w+(?:Id|_id))$/;
/** Fields that hold a tool call's arguments, which are counted as JSON. */
const ARGUMENTS_FIELD = /^(?:input|args)$/;

/**
 * Concatenates the text in a message's fields, for counting tokens. Media and provider-only fields are
 * skipped.
 */
export function textInFields(value: unknown): string {
  if (Array.isArray(value)) return value.map(textInFields).join("");
  if (!isRecord(value)) return String(value ?? "");
  if (typeof value.type === "string" && MEDIA_TYPE.test(value.type)) return "";
  return Object.entries(value)
    .map(([field, member]) =>
      UNREAD_FIELD.test(field)
        ? ""
        : ARGUMENTS_FIELD.test(field)
          ? stringifyExact(member)
          : textInFields(member),
    )
    .join("");
}
