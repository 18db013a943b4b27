// The policy of `compactHistory`. Changing an earlier message invalidates the provider's prompt cache, so
// older results are compacted in batches that free much more than is needed. A result is reduced in up to
// three ways: its media becomes notes, its long text becomes a note, and finally its notes are folded, which
// means that they move into one stored text and leave only a line number.

import { READ_RESULT } from "@toolpipe/core/internal";
import type { MediaLimits } from "@toolpipe/media-gate";
import type { HistorySettings } from "../options.js";
import type { HistoryNotes } from "./notes.js";
import { type MediaItemLoad, RequestLoad } from "./request-load.js";
import { FRAME_TOKENS, type ResultState } from "./result-state.js";

/**
 * A batch leaves room for this many more steps like the latest, during which the provider's cache stays
 * valid.
 */
const STEPS_BETWEEN_BATCHES = 4;
/** Notes are folded once they and the messages that can't be changed take this share of the token limit. */
const FOLDING_SHARE = 0.75;
/** If fewer tokens than this could be shown of a long text's start, the whole text becomes a note. */
const MIN_START_TOKENS = 300;

/** Decides, request by request, which results of a history are compacted. */
export class Compaction {
  readonly #settings: HistorySettings;
  readonly #notes: HistoryNotes;
  readonly #results: ResultState[] = [];
  /**
   * How many of the first `#results` the model has `seen` in an earlier request, how many have had their
   * `media` removed, how many have had their long `text` removed, and how many have been `folded`.
   */
  readonly #done = { seen: 0, media: 0, text: 0, folded: 0 };
  /** The number of media items of tool results that are still shown. */
  #mediaCount = 0;
  /** The tokens of the request so far. */
  #tokens = 0;
  /** The part of `#tokens` that is long texts and media, which could still become notes. */
  #removableTokens = 0;
  /** The part of `#tokens` that can't be removed. The rest is notes and short texts, which can be folded. */
  #fixedTokens = 0;
  /** The media still shown in tool results. `#fixedLoad` is the media in all other messages. */
  readonly #load: RequestLoad;
  readonly #fixedLoad: RequestLoad;

  constructor(settings: HistorySettings, notes: HistoryNotes, limits: MediaLimits) {
    [this.#load, this.#fixedLoad] = [new RequestLoad(limits), new RequestLoad(limits)];
    this.#settings = settings;
    this.#notes = notes;
  }

  get isOver(): boolean {
    return this.#tokens > this.#settings.maxTokens;
  }

  /** Counts a message of the user or the model, which is never changed. */
  addMessage(text: string, media: MediaItemLoad[]): void {
    for (const load of media) this.#fixedLoad.count(load, 1);
    this.#addFixed(this.#settings.countTokens(text));
  }

  addResult(result: ResultState): void {
    this.#results.push(result);
    this.#addFixed(0); // Only the frame around the result.
    for (const load of result.loads()) this.#load.count(load, 1);
    this.#count(result, 1);
  }

  /** Compacts the messages added so far, as one request that is about to be sent. */
  async endRequest(): Promise<void> {
    const newest = this.#results.slice(this.#done.seen);
    const { keepImages } = this.#settings;
    // An image that the model has asked for with `read_result` is shown once, even if `keepImages` is 0.
    const maxMedia = newest.some(({ tool }) => tool === READ_RESULT) ? Math.max(keepImages, 1) : keepImages;
    // The tokens that would be left if every long text and media item were removed.
    const room = this.#limit - (this.#tokens - this.#removableTokens);
    // First reduce each new result that is over a limit by itself, since compacting older results can't make
    // it fit.
    for (const result of newest) {
      if (result.textTokens > room) await this.#shorten(result);
      while (result.mediaCount > maxMedia) await this.#hideOneMedia(result);
    }
    if (this.#mediaCount > maxMedia || this.#tokens > this.#limit || this.#isOverMediaLimits())
      await this.#compactOlder(newest);

    // Older results can't shrink any further, so any remaining excess has to come out of the newest results.
    for (const result of newest.toSorted((a, b) => b.textTokens - a.textTokens)) {
      if (this.#tokens > this.#limit) await this.#shorten(result);
    }
    for (const result of newest) {
      if (this.#tokens > this.#limit) await this.#change(result, () => result.hideText());
    }
    for (const result of newest) {
      while (
        result.mediaCount > 0 &&
        (this.#mediaCount > maxMedia || this.#tokens > this.#limit || this.#isOverMediaLimits())
      )
        await this.#hideOneMedia(result);
    }
    this.#done.seen = this.#results.length;
  }

  /**
   * The token limit in effect. If the messages that can't be changed leave almost no room, `maxTokens` can't
   * be met, and results are allowed half of `maxTokens` on top of those messages.
   */
  get #limit(): number {
    const { maxTokens } = this.#settings;
    return this.#fixedTokens > maxTokens * 0.9 ? this.#fixedTokens + maxTokens / 2 : maxTokens;
  }

  /**
   * Whether the media exceeds this share of the provider's limits. A single item never does, or `read_result`
   * could never show it. The user's own media counts too, unless it exceeds the limits by itself: in that
   * case they can't be the limits of the provider in use.
   */
  #isOverMediaLimits(share = 1): boolean {
    return (
      this.#load.items > 1 &&
      this.#load.isOver(share, this.#fixedLoad.isOver(1) ? undefined : this.#fixedLoad)
    );
  }

  #hideOneMedia(result: ResultState): Promise<void> {
    for (const load of result.loads(1)) this.#load.count(load, -1);
    return this.#change(result, () => result.hideOneMedia());
  }

  /**
   * Compacts one batch of older results, oldest first. It goes well below all limits, since the provider's
   * cache is lost anyway: until half of the room is free, or enough for `STEPS_BETWEEN_BATCHES` more steps if
   * that is more.
   */
  async #compactOlder(newest: ResultState[]): Promise<void> {
    const { keepImages } = this.#settings;
    const limit = this.#limit;
    // How much that many more steps would add. A step has three frames: message, call and result.
    const ofNextSteps = (measure: (result: ResultState) => number): number =>
      STEPS_BETWEEN_BATCHES * newest.reduce((sum, result) => sum + measure(result), 0);
    const mediaGoal = Math.min(keepImages / 2, keepImages - ofNextSteps(({ mediaCount }) => mediaCount));
    const tokenGoal = Math.min(
      (limit + this.#tokens - this.#removableTokens) / 2,
      limit - ofNextSteps(({ tokens }) => tokens + 3 * FRAME_TOKENS),
    );
    await this.#hideMediaWhile(() => this.#mediaCount > mediaGoal || this.#isOverMediaLimits(1 / 2));
    const done = this.#done;
    for (; done.text < done.seen && this.#tokens > tokenGoal; done.text++) {
      const result = this.#results[done.text] as ResultState;
      await this.#change(result, () => result.hideText());
    }
    await this.#hideMediaWhile(() => this.#tokens > limit);
    const staying = this.#tokens - this.#removableTokens;
    // Short of the limit, folding is worthwhile only if the notes take over a tenth of it.
    if (this.#tokens > limit || (staying > limit * FOLDING_SHARE && staying - this.#fixedTokens > limit / 10))
      await this.#fold();
  }

  async #hideMediaWhile(isNeeded: () => boolean): Promise<void> {
    const done = this.#done;
    while (done.media < done.seen && isNeeded()) {
      const result = this.#results[done.media] as ResultState;
      if (result.mediaCount === 0) done.media++;
      else await this.#hideOneMedia(result);
    }
  }

  /**
   * Folds the oldest results, because notes add up too, by about 70 tokens a step. Their notes move into one
   * stored text, and each result keeps only the number of its line.
   */
  async #fold(): Promise<void> {
    const older = this.#results.slice(this.#done.folded, this.#done.text);
    // A result that still shows media can't be folded, so the batch ends before it.
    const end = older.findIndex(({ mediaCount }) => mediaCount > 0);
    const results = end < 0 ? older : older.slice(0, end);
    const marks = await this.#notes.forFolded(results);
    if (!marks) return;
    for (const [index, result] of results.entries()) {
      await this.#change(result, () => result.fold(marks[index] as string));
      this.#fixedTokens += result.tokens;
    }
    this.#done.folded += results.length;
  }

  /** Cuts a long text to a size at which several such results fit in one request. */
  #shorten(result: ResultState): Promise<void> {
    const tokens = Math.floor(this.#settings.maxTokens / (STEPS_BETWEEN_BATCHES + 2));
    return this.#change(result, () =>
      tokens < MIN_START_TOKENS ? result.hideText() : result.shortenText(tokens),
    );
  }

  /** Applies a change to a result, and updates the totals. */
  async #change(result: ResultState, change: () => unknown): Promise<void> {
    this.#count(result, -1);
    await change();
    this.#count(result, 1);
  }

  /** Adds a result to the totals, or with a `sign` of -1 removes it. */
  #count({ mediaCount, tokens, removableTokens }: ResultState, sign: 1 | -1): void {
    this.#mediaCount += sign * mediaCount;
    this.#tokens += sign * tokens;
    this.#removableTokens += sign * removableTokens;
  }

  /** Counts tokens that can't be removed, and the frame that the provider puts around them. */
  #addFixed(tokens: number): void {
    this.#fixedTokens += tokens + FRAME_TOKENS;
    this.#tokens += tokens + FRAME_TOKENS;
  }
}
