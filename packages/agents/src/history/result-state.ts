import { noteIn } from "@toolpipe/budget/reader";
import { READ_RESULT } from "@toolpipe/core/internal";
import type { HistorySettings } from "../options.js";
import { announcementOf, ERROR_MARKER } from "../view.js";
import type { HeldItem, HeldResult, Shown } from "./format.js";
import type { Notes } from "./notes.js";
import type { Load } from "./request-load.js";

/** What a provider puts round each message, call and result. */
export const FRAME_TOKENS = 8;
/** The lines that go with each image: its announcement, and those of `mediaInUserMessages`. */
const MEDIA_TOKENS = 70;
/** A text of no more tokens is hardly longer than its note. */
const SHORT_TOKENS = 80;

/** One result of a history, and how much of it a request is to have. */
export class ResultState {
  readonly holder: object;
  readonly tool: string | undefined;
  readonly #items: HeldItem[];
  readonly #notes: Notes;
  readonly #count: (text: string) => number;
  /** The indexes of the items that are media, and of those that were announced. */
  readonly #mediaIndexes: number[];
  readonly #announced = new Set<number>();
  /** The notes of the first media items, by index. */
  readonly #mediaNotes = new Map<number, string>();
  #mediaNoteTokens = 0;
  /** All its text, without toolpipe's labels. */
  readonly #text: string;
  readonly #isError: boolean;
  /** What stands for the text, unless that is shown whole. */
  #standIn: (() => Promise<string> | string) | undefined;
  #isTextRemovable: boolean;
  #isFolded = false;
  /** The tokens of the text, or of what stands for it. */
  textTokens: number;

  constructor({ holder, tool, items }: HeldResult, notes: Notes, { countTokens }: HistorySettings) {
    [this.holder, this.tool, this.#notes, this.#count] = [holder, tool, notes, countTokens];
    this.#mediaIndexes = items.flatMap(({ data }, index) => (data === undefined ? [] : index));
    this.#items = items.map((item, index) => {
      const next = items[index + 1];
      const announcement = next?.data !== undefined && announcementOf(next.mimeType ?? "");
      if (!announcement || !item.text?.endsWith(announcement)) return item;
      this.#announced.add(index + 1);
      return { text: item.text.slice(0, -announcement.length).replace(/\n$/, "") };
    });
    const text = this.#items.flatMap((item) => item.text || []).join("\n");
    this.#isError = text.startsWith(ERROR_MARKER);
    this.#text = this.#isError ? text.slice(ERROR_MARKER.length + 1) : text;
    this.textTokens = notes.tokensOf(holder, text);
    this.#isTextRemovable = this.textTokens > SHORT_TOKENS;
  }

  /** How many media items are shown. */
  get media(): number {
    return this.#mediaIndexes.length - this.#mediaNotes.size;
  }

  /** What each media item adds to a request, from the first that is shown. */
  loads(most = Infinity): Load[] {
    const first = this.#mediaNotes.size;
    return this.#mediaIndexes
      .slice(first, first + most)
      .map((index) => this.#notes.loadOf(this.holder, index, this.#items[index] as HeldItem));
  }

  get tokens(): number {
    return this.textTokens + this.#mediaNoteTokens + this.media * MEDIA_TOKENS;
  }

  get removableTokens(): number {
    return (this.#isTextRemovable ? this.textTokens : 0) + this.media * MEDIA_TOKENS;
  }

  async hideOneMedia(): Promise<void> {
    const index = this.#mediaIndexes[this.#mediaNotes.size] as number;
    const { data = "", mimeType = "" } = this.#items[index] as HeldItem & { mimeType?: string };
    const note = await this.#notes.forMedia(this.holder, index, { data, mimeType });
    this.#mediaNotes.set(index, note);
    this.#mediaNoteTokens += this.#count(`${note}\n`);
  }

  async hideText(): Promise<void> {
    if (!this.#isTextRemovable) return;
    const note = this.#marked(await this.#notes.forText(this.holder, this.#text));
    [this.#standIn, this.textTokens, this.#isTextRemovable] = [() => note, this.#count(note), false];
  }

  /** Leaves the start of the text and a map. A tool's text that was cut before has both in the store, and becomes a note. */
  async shortenText(tokens: number): Promise<void> {
    if (!this.#isTextRemovable || this.textTokens <= tokens) return;
    if (!this.#notes.canRead || (this.tool !== READ_RESULT && noteIn(this.#text))) return this.hideText();
    // Most are notes by the end of a history, and are never cut.
    this.#standIn = async () => this.#marked(await this.#notes.startOf(this.holder, this.#text, tokens));
    this.textTokens = tokens;
  }

  /** Leaves only this mark, for a result that has no media and no long text any more. */
  fold(mark: string): void {
    [this.#standIn, this.textTokens, this.#mediaNoteTokens] = [() => mark, this.#count(mark), 0];
    this.#isFolded = true;
  }

  /** What the request has of it; `undefined` if that is all of it. */
  async shown(): Promise<Shown | undefined> {
    if (!this.#standIn && this.#mediaNotes.size === 0) return undefined;
    const standIn = await this.#standIn?.();
    const pieces = this.#items.flatMap((item, index): Shown => {
      if (item.text !== undefined) return standIn === undefined && item.text ? [item.text] : [];
      const note = this.#mediaNotes.get(index);
      if (note !== undefined) return this.#isFolded ? [] : [note];
      return this.#announced.has(index) ? [announcementOf(item.mimeType ?? ""), item.part] : [item.part];
    });
    const shown: Shown = standIn === undefined ? [] : [standIn];
    for (const piece of pieces) {
      const joins = typeof piece === "string" && typeof shown.at(-1) === "string";
      shown.push(joins ? `${shown.pop()}\n${piece}` : piece);
    }
    return shown;
  }

  /** Its notes and short texts, on one line. */
  async line(): Promise<string> {
    const shown = (await this.shown()) ?? this.#items.map(({ text }) => text);
    return shown
      .filter((each) => typeof each === "string")
      .join(" ")
      .replaceAll("\n", " ");
  }

  #marked(text: string): string {
    return this.#isError ? `${ERROR_MARKER}\n${text}` : text;
  }
}
