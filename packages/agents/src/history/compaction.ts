import { READ_RESULT } from "@toolpipe/core/internal";
import type { MediaLimits } from "@toolpipe/media-gate";
import type { HistorySettings } from "../options.js";
import type { Notes } from "./notes.js";
import { type Load, RequestLoad } from "./request-load.js";
import { FRAME_TOKENS, type ResultState } from "./result-state.js";

/** A batch leaves room for this many more steps like the last, which then find the provider's cache whole. */
const STEPS_BETWEEN_BATCHES = 4;
/** Notes are folded once they and the other messages take this share of the limit. */
const FOLDING_SHARE = 0.75;
/** A result of which less than this could be shown becomes a note. */
const LEAST_START_TOKENS = 300;

/** Decides, request by request, which results of a history are compacted. */
export class Compaction {
  readonly #settings: HistorySettings;
  readonly #notes: Notes;
  readonly #results: ResultState[] = [];
  /** How many results the model has answered, and how many of the first have no media, no long text, and are folded. */
  readonly #done = { answered: 0, media: 0, text: 0, folded: 0 };
  #media = 0;
  #tokens = 0;
  /** Of `#tokens`, those of long texts and media that are still shown. */
  #removable = 0;
  /** Of `#tokens`, those that nothing can take out. */
  #fixed = 0;
  /** The media that is shown of results, and that of the other messages. */
  readonly #load: RequestLoad;
  readonly #fixedLoad: RequestLoad;

  constructor(settings: HistorySettings, notes: Notes, limits: MediaLimits) {
    [this.#load, this.#fixedLoad] = [new RequestLoad(limits), new RequestLoad(limits)];
    this.#settings = settings;
    this.#notes = notes;
  }

  get isOver(): boolean {
    return this.#tokens > this.#settings.maxTokens;
  }

  addMessage(text: string, media: Load[]): void {
    for (const load of media) this.#fixedLoad.count(load, 1);
    this.#addFixed(this.#settings.countTokens(text));
  }

  addResult(result: ResultState): void {
    this.#results.push(result);
    this.#addFixed(0);
    for (const load of result.loads()) this.#load.count(load, 1);
    this.#count(result, 1);
  }

  /** Compacts the messages so far, as they are about to be sent. */
  async endRequest(): Promise<void> {
    const newest = this.#results.slice(this.#done.answered);
    const { keepImages } = this.#settings;
    // An image that the model has asked for is shown once, even where none are kept.
    const mostMedia = newest.some(({ tool }) => tool === READ_RESULT) ? Math.max(keepImages, 1) : keepImages;
    const room = this.#limit - (this.#tokens - this.#removable);
    for (const result of newest) {
      if (result.textTokens > room) await this.#shorten(result);
      while (result.media > mostMedia) await this.#hideOneMedia(result);
    }
    if (this.#media > mostMedia || this.#tokens > this.#limit || this.#isRefused())
      await this.#compactOlder(newest);

    // What is left is the newest results' alone.
    for (const result of newest.toSorted((a, b) => b.textTokens - a.textTokens)) {
      if (this.#tokens > this.#limit) await this.#shorten(result);
    }
    for (const result of newest) {
      if (this.#tokens > this.#limit) await this.#change(result, () => result.hideText());
    }
    for (const result of newest) {
      while (result.media > 0 && (this.#media > mostMedia || this.#tokens > this.#limit || this.#isRefused()))
        await this.#hideOneMedia(result);
    }
    this.#done.answered = this.#results.length;
  }

  /** Where the other messages leave next to no room, the limit can't be kept, and results get half of it beside them. */
  get #limit(): number {
    const { maxTokens } = this.#settings;
    return this.#fixed > maxTokens * 0.9 ? this.#fixed + maxTokens / 2 : maxTokens;
  }

  /**
   * Whether the media is over this share of the provider's limits. One item always stays, or `read_result` could never
   * show it. The user's own media counts too, unless it is over those limits by itself: then they are not this provider's.
   */
  #isRefused(share = 1): boolean {
    return (
      this.#load.items > 1 &&
      this.#load.isOver(share, this.#fixedLoad.isOver(1) ? undefined : this.#fixedLoad)
    );
  }

  #hideOneMedia(result: ResultState): Promise<void> {
    for (const load of result.loads(1)) this.#load.count(load, -1);
    return this.#change(result, () => result.hideOneMedia());
  }

  /** One batch. All limits are brought well down, since the provider's cache is lost anyway. */
  async #compactOlder(newest: ResultState[]): Promise<void> {
    const { keepImages } = this.#settings;
    const limit = this.#limit;
    const perStep = (measure: (result: ResultState) => number): number =>
      STEPS_BETWEEN_BATCHES * newest.reduce((sum, result) => sum + measure(result), 0);
    const mediaGoal = Math.min(keepImages / 2, keepImages - perStep(({ media }) => media));
    const tokenGoal = Math.min(
      (limit + this.#tokens - this.#removable) / 2,
      limit - perStep(({ tokens }) => tokens + 3 * FRAME_TOKENS),
    );
    await this.#hideMediaWhile(() => this.#media > mediaGoal || this.#isRefused(1 / 2));
    const done = this.#done;
    for (; done.text < done.answered && this.#tokens > tokenGoal; done.text++) {
      const result = this.#results[done.text] as ResultState;
      await this.#change(result, () => result.hideText());
    }
    await this.#hideMediaWhile(() => this.#tokens > limit);
    const staying = this.#tokens - this.#removable;
    if (this.#tokens > limit || (staying > limit * FOLDING_SHARE && staying - this.#fixed > limit / 10))
      await this.#fold();
  }

  async #hideMediaWhile(isNeeded: () => boolean): Promise<void> {
    const done = this.#done;
    while (done.media < done.answered && isNeeded()) {
      const result = this.#results[done.media] as ResultState;
      if (result.media === 0) done.media++;
      else await this.#hideOneMedia(result);
    }
  }

  /** Notes add up too. Those of the oldest results go into one stored text, and leave the number of their line. */
  async #fold(): Promise<void> {
    const older = this.#results.slice(this.#done.folded, this.#done.text);
    const end = older.findIndex(({ media }) => media > 0);
    const results = end < 0 ? older : older.slice(0, end);
    const marks = await this.#notes.forFolded(results);
    if (!marks) return;
    for (const [index, result] of results.entries()) {
      await this.#change(result, () => result.fold(marks[index] as string));
      this.#fixed += result.tokens;
    }
    this.#done.folded += results.length;
  }

  #shorten(result: ResultState): Promise<void> {
    const tokens = Math.floor(this.#settings.maxTokens / (STEPS_BETWEEN_BATCHES + 2));
    return this.#change(result, () =>
      tokens < LEAST_START_TOKENS ? result.hideText() : result.shortenText(tokens),
    );
  }

  async #change(result: ResultState, change: () => unknown): Promise<void> {
    this.#count(result, -1);
    await change();
    this.#count(result, 1);
  }

  #count({ media, tokens, removableTokens }: ResultState, sign: 1 | -1): void {
    this.#media += sign * media;
    this.#tokens += sign * tokens;
    this.#removable += sign * removableTokens;
  }

  #addFixed(tokens: number): void {
    this.#fixed += tokens + FRAME_TOKENS;
    this.#tokens += tokens + FRAME_TOKENS;
  }
}
