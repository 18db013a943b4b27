import type { ContentBlock, ToolResult } from "@toolpipe/core";
import { isRecord, omit, payloadOf, stringifyExact, textOf, utf8Length } from "@toolpipe/core/kit";
import type { Settings } from "./options.js";

/** A size in both measures. One that has no limit is not measured, and is 0. */
export interface Cost {
  bytes: number;
  tokens: number;
}

/** Measures the parts of a result. Their costs add up to no less than the whole's. */
export class Meter {
  readonly limit: Cost;
  readonly #countTokens: Settings["countTokens"];

  constructor({ maxBytes, maxTokens, countTokens }: Settings) {
    this.limit = { bytes: maxBytes, tokens: maxTokens };
    this.#countTokens = countTokens;
  }

  /** What is left of the limit beside a result; less than nothing if the result is over it. */
  roomBeside(result: ToolResult, blocks: ContentBlock[]): Cost {
    const { structuredContent } = result;
    const texts = blocks.map(readText);
    const whole = this.#cost(result, () => [...texts, stringifyExact(structuredContent)]);
    return minus(this.limit, whole);
  }

  block(block: ContentBlock): Cost {
    return this.#cost(block, () => [readText(block)], ",".length);
  }

  structured(value: unknown): Cost {
    return this.#cost(value, () => [stringifyExact(value)], ',"structuredContent":'.length);
  }

  #cost(value: unknown, texts: () => (string | undefined)[], framing = 0): Cost {
    return {
      bytes: this.limit.bytes === Infinity ? 0 : utf8Length(stringifyExact(value) ?? "null") + framing,
      tokens: this.limit.tokens === Infinity ? 0 : texts().reduce((sum, text) => sum + this.#count(text), 0),
    };
  }

  #count(text: string | undefined): number {
    const count = text ? this.#countTokens(text) : 0;
    if (!Number.isFinite(count))
      throw new TypeError(`budget: countTokens must return a number, but gave ${count}`);
    return count;
  }
}

/** What a model reads of a block: its text, nothing of media, and the JSON of anything else. */
export function readText(block: ContentBlock): string | undefined {
  if (payloadOf(block)) return undefined;
  return textOf(block) ?? stringifyExact(isRecord(block) ? omit(omit(block, "_meta"), "annotations") : block);
}

export function minus(room: Cost, cost: Cost): Cost {
  return { bytes: room.bytes - cost.bytes, tokens: room.tokens - cost.tokens };
}

export function fits(cost: Cost, room: Cost, share = 1): boolean {
  return cost.bytes <= room.bytes * share && cost.tokens <= room.tokens * share;
}

export const FREE: Cost = { bytes: 0, tokens: 0 };
