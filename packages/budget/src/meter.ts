import type { ContentBlock, ToolResult } from "@toolpipe/core";
import { readText } from "@toolpipe/core/internal";
import { addedText, blocksOf, isWithinSize, jsonSize, stringifyExact } from "@toolpipe/core/kit";
import type { BudgetSettings } from "./options.js";

/** A size in bytes and in tokens. A measure for which no limit is set is not measured, and is 0. */
export interface BudgetCost {
  bytes: number;
  tokens: number;
}

export const NO_COST: BudgetCost = { bytes: 0, tokens: 0 };

/**
 * Converts a result to the form in which it reaches the client. That may be an envelope: the whole result,
 * serialised as JSON text by a gateway.
 */
export type ResultWrapper = (result: ToolResult) => ToolResult;

/**
 * Measures tool results against the budget's limits: bytes as the result is sent, and tokens as it is shown
 * to the model.
 */
export class BudgetMeter {
  readonly limit: BudgetCost;
  /** Whether results are sent as they are, without an envelope. */
  readonly isDirect: boolean;
  readonly #settings: BudgetSettings;
  readonly #asSent: ResultWrapper;

  constructor(settings: BudgetSettings, asSent?: ResultWrapper) {
    this.limit = { bytes: settings.maxBytes, tokens: settings.maxTokens };
    this.#settings = settings;
    this.#asSent = asSent ?? ((result) => result);
    this.isDirect = !asSent;
  }

  withLimit({ bytes = this.limit.bytes, tokens = this.limit.tokens }: Partial<BudgetCost>): BudgetMeter {
    const settings = { ...this.#settings, maxBytes: bytes, maxTokens: tokens };
    return new BudgetMeter(settings, this.isDirect ? undefined : this.#asSent);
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

  /** How much of the limit is left after this result. It is negative if the result is over the limit. */
  roomLeftBy(result: ToolResult): BudgetCost {
    return minus(this.limit, this.cost(result));
  }

  /**
   * Returns functions that give the cost of adding one block, or structured content, to a result. They depend
   * on `isError`, because a host may show an error result differently.
   */
  addedCosts(isError: boolean | undefined): {
    block(block: ContentBlock): BudgetCost;
    structured(value: unknown): BudgetCost;
  } {
    const empty: ToolResult = { content: [], isError };
    const emptyCost = this.cost(empty);
    // A block also costs the comma before it in the JSON. This is subtracted, so it is negative.
    const comma = { bytes: this.limit.bytes === Infinity ? 0 : -1, tokens: 0 };
    return {
      block: (block) => minus(minus(this.cost({ ...empty, content: [block] }), emptyCost), comma),
      structured: (structuredContent) => minus(this.cost({ ...empty, structuredContent }), emptyCost),
    };
  }

  /**
   * Whether the host shows its model the structured content in place of the blocks. Such a model would never
   * see the note that ends a cut result.
   */
  hidesBlocks(isError: boolean | undefined): boolean {
    const sample = { content: [addedText("sample")], structuredContent: {}, isError };
    return !this.#texts(this.#asSent(sample)).some((text) => text.includes("sample"));
  }

  cost(result: ToolResult): BudgetCost {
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

export function minus(room: BudgetCost, cost: BudgetCost): BudgetCost {
  return { bytes: room.bytes - cost.bytes, tokens: room.tokens - cost.tokens };
}

/** Whether a cost takes at most this share of the room, in both measures. */
export function fitsIn(cost: BudgetCost, room: BudgetCost, share = 1): boolean {
  return cost.bytes <= room.bytes * share && cost.tokens <= room.tokens * share;
}
