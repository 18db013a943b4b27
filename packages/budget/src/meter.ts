import type { ContentBlock, ToolResult } from "@toolpipe/core";
import { readText } from "@toolpipe/core/internal";
import { addedText, blocksOf, isWithinSize, jsonSize, stringifyExact } from "@toolpipe/core/kit";
import type { Settings } from "./options.js";

/** A size in both measures. One that has no limit is not measured, and is 0. */
export interface Cost {
  bytes: number;
  tokens: number;
}

export const NO_COST: Cost = { bytes: 0, tokens: 0 };

/** Gives a result in the form in which it reaches its reader, which may be in an envelope. */
export type AsSent = (result: ToolResult) => ToolResult;

/** Measures results as they are sent and shown. */
export class Meter {
  readonly limit: Cost;
  /** Whether results are sent as they are, in no envelope. */
  readonly isDirect: boolean;
  readonly #settings: Settings;
  readonly #asSent: AsSent;

  constructor(settings: Settings, asSent?: AsSent) {
    this.limit = { bytes: settings.maxBytes, tokens: settings.maxTokens };
    this.#settings = settings;
    this.#asSent = asSent ?? ((result) => result);
    this.isDirect = !asSent;
  }

  withLimit({ bytes = this.limit.bytes, tokens = this.limit.tokens }: Partial<Cost>): Meter {
    const settings = { ...this.#settings, maxBytes: bytes, maxTokens: tokens };
    return new Meter(settings, this.isDirect ? undefined : this.#asSent);
  }

  fits(result: ToolResult): boolean {
    if (this.limit.tokens === Infinity && this.limit.bytes === Infinity) return true;
    const sent = this.#asSent(result);
    return this.#tokens(sent) <= this.limit.tokens && isWithinSize(sent, this.limit.bytes);
  }

  fitsOneMessage(result: ToolResult): boolean {
    const { maxMessageBytes } = this.#settings;
    return maxMessageBytes === Infinity || isWithinSize(this.#asSent(result), maxMessageBytes);
  }

  bytes(result: ToolResult): number {
    return jsonSize(this.#asSent(result));
  }

  /** What is left of the limit beside a result; less than nothing if the result is over it. */
  roomBeside(result: ToolResult): Cost {
    return minus(this.limit, this.cost(result));
  }

  /** Gives the cost of adding one block, or structured content, to a result. An error may be shown otherwise. */
  addedCosts(isError: boolean | undefined): {
    block(block: ContentBlock): Cost;
    structured(value: unknown): Cost;
  } {
    const empty: ToolResult = { content: [], isError };
    const emptyCost = this.cost(empty);
    const comma = { bytes: this.limit.bytes === Infinity ? 0 : -1, tokens: 0 };
    return {
      block: (block) => minus(minus(this.cost({ ...empty, content: [block] }), emptyCost), comma),
      structured: (structuredContent) => minus(this.cost({ ...empty, structuredContent }), emptyCost),
    };
  }

  /** Whether the reader is shown structured content in place of the blocks, and so would never see a note. */
  hidesBlocks(isError: boolean | undefined): boolean {
    const sample = { content: [addedText("sample")], structuredContent: {}, isError };
    return !this.#texts(this.#asSent(sample)).some((text) => text.includes("sample"));
  }

  cost(result: ToolResult): Cost {
    const sent = this.#asSent(result);
    return { bytes: this.limit.bytes === Infinity ? 0 : jsonSize(sent), tokens: this.#tokens(sent) };
  }

  #tokens(sent: ToolResult): number {
    if (this.limit.tokens === Infinity) return 0;
    let sum = 0;
    for (const text of this.#texts(sent)) {
      const count = text ? this.#settings.countTokens(text) : 0;
      if (!Number.isFinite(count))
        throw new TypeError(`budget: countTokens must return a number, but gave ${count}`);
      sum += count;
    }
    return sum;
  }

  #texts(sent: ToolResult): string[] {
    if (this.#settings.shownTexts) return this.#settings.shownTexts(sent);
    const texts = (blocksOf(sent) ?? []).map((block) => readText(block) ?? "");
    return [...texts, stringifyExact(sent.structuredContent) ?? ""];
  }
}

export function minus(room: Cost, cost: Cost): Cost {
  return { bytes: room.bytes - cost.bytes, tokens: room.tokens - cost.tokens };
}

export function fitsIn(cost: Cost, room: Cost, share = 1): boolean {
  return cost.bytes <= room.bytes * share && cost.tokens <= room.tokens * share;
}
