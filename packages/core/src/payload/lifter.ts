// A payload is base64 media. To "lift" one is to take it out of a string, leave a short placeholder there,
// and send it as a block of its own, so that a model never gets base64 as text.

import type { ContentBlock } from "../contract/mcp.js";
import { mapStrings } from "../json/values.js";
import { isForUserAlone } from "../protocol/audience.js";
import { toBase64 } from "./base64.js";
import { copiedIn, copyReplacer } from "./copies.js";
import { type Payload, payloadInString, payloadOf } from "./payload.js";
import { placeholderText } from "./placeholder.js";

/** The phrase in a placeholder for a payload that has a block in the same result. */
export const IN_A_BLOCK = "sent as a block of its own";

/** Matches a `data:` URL in the middle of a text, as Markdown and HTML have for images. */
const DATA_URL = /data:[\w.+/=;-]{0,200};base64,[A-Za-z0-9+/][A-Za-z0-9+/]*=*/g;

/**
 * A shorter payload in the middle of a text stays there. It costs a model little, and is usually an icon in
 * source code.
 */
export const MIN_INLINE_LENGTH = 4096;

export interface LifterOptions {
  /**
   * The phrase in a placeholder that says where to find a payload that has no block yet. The default is
   * `IN_A_BLOCK`, which assumes that `blocks()` is added to the result.
   */
  advice?: string;
  /** Selects the payloads to lift. All by default. */
  wanted?(payload: Payload): boolean;
  /**
   * The shortest `data:` URL that is lifted from the middle of a string, in characters. `MIN_INLINE_LENGTH`
   * by default.
   */
  minInline?: number;
}

/**
 * Replaces payloads with placeholders in values that are to become text. It collects the payloads that are
 * not already in one of the result's blocks (`content`), and `blocks()` returns new blocks for those.
 */
export class PayloadLifter {
  readonly #content: readonly unknown[];
  readonly #options: LifterOptions;
  /** The payloads that `content` already has as blocks. */
  readonly #inBlocks: Payload[];
  readonly #replaceCopiesOfBlocks: (text: string) => string;
  #dataInBlocks: Set<string> | undefined;
  /** The lifted payloads that have no block yet, by their base64. */
  #withoutBlock: Map<string, Payload> | undefined;

  constructor(content: readonly unknown[], options: LifterOptions = {}) {
    this.#content = content;
    this.#options = options;
    this.#inBlocks = content.map(payloadOf).filter((payload) => payload !== undefined);
    const wanted = this.#inBlocks.filter((payload) => options.wanted?.(payload) !== false);
    this.#replaceCopiesOfBlocks = copyReplacer(wanted, (payload) => describePayload(payload, IN_A_BLOCK));
  }

  /** Replaces the payloads in a JSON value. Returns the same value if it has none. */
  fromValue(value: unknown): unknown {
    return mapStrings(value, (text, parent, key) => this.fromString(text, parent, key));
  }

  /**
   * Replaces the payloads in one string. `parent` and `key` say where the string is in a JSON value, which
   * helps to recognise a payload.
   */
  fromString(text: string, parent?: Record<string, unknown>, key?: string): string {
    const whole = this.#lift(payloadInString(text, parent, key));
    if (whole) return whole;
    const { minInline = MIN_INLINE_LENGTH } = this.#options;
    const rest = text.includes(";base64,")
      ? text.replace(DATA_URL, (url) => (url.length >= minInline && this.#lift(payloadInString(url))) || url)
      : text;
    return this.#replaceCopiesOfBlocks(rest);
  }

  /**
   * Returns a new block for each lifted payload that had none. If a payload occurs only in user-only blocks
   * of `sources`, its block is for the user alone too.
   */
  blocks(sources = this.#content): ContentBlock[] {
    if (!this.#withoutBlock) return [];
    const payloads = [...this.#withoutBlock.values()];
    const users = userOnlyPayloads(payloads, sources);
    return payloads.map((payload, at) => {
      const block = blockFor(payload, at);
      return users.has(payload) ? { ...block, annotations: { audience: ["user"] } } : block;
    });
  }

  #lift(payload: Payload | undefined): string | undefined {
    if (!payload || this.#options.wanted?.(payload) === false) return undefined;
    this.#dataInBlocks ??= new Set(this.#inBlocks.map(({ data }) => data));
    if (this.#dataInBlocks.has(payload.data)) return describePayload(payload, IN_A_BLOCK);
    this.#withoutBlock ??= new Map();
    if (!this.#withoutBlock.has(payload.data)) this.#withoutBlock.set(payload.data, payload);
    return describePayload(payload, this.#options.advice ?? IN_A_BLOCK);
  }
}

/** The payloads that occur in user-only blocks and in no other block. */
function userOnlyPayloads(payloads: Payload[], blocks: readonly unknown[]): Set<Payload> {
  const users = copiedIn(blocks.filter(isForUserAlone), payloads);
  if (users.size === 0) return users;
  const models = blocks.filter((block) => !isForUserAlone(block));
  for (const payload of copiedIn(models, [...users])) users.delete(payload);
  return users;
}

function blockFor({ data, mimeType }: Payload, index: number): ContentBlock {
  const base64 = toBase64(data);
  // One block with invalid base64 would make the SDKs reject the whole result.
  if (base64 === undefined) return { type: "resource", resource: { uri: inlineUri(index), text: data } };
  return payloadBlock(base64, mimeType, inlineUri(index));
}

/** The block that suits a payload's type: an image, audio, or else an embedded blob with this URI. */
export function payloadBlock(data: string, mimeType: string | undefined, uri: string): ContentBlock {
  if (mimeType && /^image\//i.test(mimeType)) return { type: "image", data, mimeType };
  if (mimeType && /^audio\//i.test(mimeType)) return { type: "audio", data, mimeType };
  return { type: "resource", resource: { uri, ...(mimeType && { mimeType }), blob: data } };
}

/** A URI for an embedded resource that has no address of its own. */
export function inlineUri(index: number): string {
  return `toolpipe://inline/${index}`;
}

/** The placeholder for a payload. */
export function describePayload({ type, mimeType, data }: Payload, advice: string): string {
  return placeholderText({ type, mimeType, size: data.length }, advice);
}
