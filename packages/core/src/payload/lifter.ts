import type { ContentBlock } from "../contract/mcp.js";
import { mapStrings } from "../json/values.js";
import { isForUserAlone } from "../protocol/audience.js";
import { toBase64 } from "./base64.js";
import { copiedIn, copyReplacer } from "./copies.js";
import { buriedPayload, type Payload, payloadOf } from "./payload.js";
import { placeholderText } from "./placeholder.js";

export const IN_A_BLOCK = "sent as a block of its own";

/** Markdown and HTML hold images in the middle of their text. */
const DATA_URL = /data:[\w.+/=;-]{0,200};base64,[A-Za-z0-9+/][A-Za-z0-9+/]*=*/g;

/** A smaller payload in the middle of a text costs a model little, and is most often an icon in source code. */
export const MIN_INLINE_LENGTH = 4096;

export interface LifterOptions {
  /** Where a reader finds a payload that no block carries. By default, in one of `blocks()`. */
  advice?: string;
  /** Which payloads to take out. All by default. */
  wanted?(payload: Payload): boolean;
  /** The shortest `data:` URL that is taken out of the middle of a string. `MIN_INLINE_LENGTH` by default. */
  minInline?: number;
}

/** Takes payloads out of what is to become text, leaving placeholders, and keeps those that no block carries. */
export class Lifter {
  readonly #content: readonly unknown[];
  readonly #options: LifterOptions;
  readonly #carried: Payload[];
  readonly #replaceCarried: (text: string) => string;
  #carriedData: Set<string> | undefined;
  /** The payloads that were taken out and have no block, by their base64. */
  #buried: Map<string, Payload> | undefined;

  constructor(content: readonly unknown[], options: LifterOptions = {}) {
    this.#content = content;
    this.#options = options;
    this.#carried = content.map(payloadOf).filter((payload) => payload !== undefined);
    const wanted = this.#carried.filter((payload) => options.wanted?.(payload) !== false);
    this.#replaceCarried = copyReplacer(wanted, (payload) => describePayload(payload, IN_A_BLOCK));
  }

  /** A JSON value without its payloads: the value itself if it has none. */
  fromValue(value: unknown): unknown {
    return mapStrings(value, (text, parent, key) => this.fromString(text, parent, key));
  }

  fromString(text: string, parent?: Record<string, unknown>, key?: string): string {
    const whole = this.#lift(buriedPayload(text, parent, key));
    if (whole) return whole;
    const { minInline = MIN_INLINE_LENGTH } = this.#options;
    const rest = text.includes(";base64,")
      ? text.replace(DATA_URL, (url) => (url.length >= minInline && this.#lift(buriedPayload(url))) || url)
      : text;
    return this.#replaceCarried(rest);
  }

  /**
   * A block for each payload that was taken out and had none. A payload that stands in one of the user's `sources`,
   * and in none of the model's, gets a block for the user alone.
   */
  blocks(sources = this.#content): ContentBlock[] {
    if (!this.#buried) return [];
    const payloads = [...this.#buried.values()];
    const users = usersAmong(payloads, sources);
    return payloads.map((payload, at) => {
      const block = blockFor(payload, at);
      return users.has(payload) ? { ...block, annotations: { audience: ["user"] } } : block;
    });
  }

  #lift(payload: Payload | undefined): string | undefined {
    if (!payload || this.#options.wanted?.(payload) === false) return undefined;
    this.#carriedData ??= new Set(this.#carried.map(({ data }) => data));
    if (this.#carriedData.has(payload.data)) return describePayload(payload, IN_A_BLOCK);
    this.#buried ??= new Map();
    if (!this.#buried.has(payload.data)) this.#buried.set(payload.data, payload);
    return describePayload(payload, this.#options.advice ?? IN_A_BLOCK);
  }
}

/** The payloads that only the user's blocks have a copy of. */
function usersAmong(payloads: Payload[], blocks: readonly unknown[]): Set<Payload> {
  const users = copiedIn(blocks.filter(isForUserAlone), payloads);
  if (users.size === 0) return users;
  const models = blocks.filter((block) => !isForUserAlone(block));
  for (const payload of copiedIn(models, [...users])) users.delete(payload);
  return users;
}

function blockFor({ data, mimeType }: Payload, index: number): ContentBlock {
  const base64 = toBase64(data);
  // One block that isn't base64 would make the SDKs reject the whole result.
  if (base64 === undefined) return { type: "resource", resource: { uri: inlineUri(index), text: data } };
  return payloadBlock(base64, mimeType, inlineUri(index));
}

/** The block that suits a payload's type: an image, audio, or else an embedded blob with this URI. */
export function payloadBlock(data: string, mimeType: string | undefined, uri: string): ContentBlock {
  if (mimeType && /^image\//i.test(mimeType)) return { type: "image", data, mimeType };
  if (mimeType && /^audio\//i.test(mimeType)) return { type: "audio", data, mimeType };
  return { type: "resource", resource: { uri, ...(mimeType && { mimeType }), blob: data } };
}

/** A name for an embedded resource that exists nowhere else. */
export function inlineUri(index: number): string {
  return `toolpipe://inline/${index}`;
}

/** The placeholder for a payload. */
export function describePayload({ type, mimeType, data }: Payload, advice: string): string {
  return placeholderText({ type, mimeType, size: data.length }, advice);
}
