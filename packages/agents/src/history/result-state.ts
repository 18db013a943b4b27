import { parseCutNote } from "@toolpipe/budget/reader";
import { READ_RESULT } from "@toolpipe/core/internal";
import type { HistorySettings } from "../options.js";
import { announcementOf, ERROR_MARKER } from "../view.js";
import type { CompactedContent, HistoryItem, HistoryResult } from "./format.js";
import type { HistoryNotes } from "./notes.js";
import type { MediaItemLoad } from "./request-load.js";

/** An estimate of the tokens that a provider adds around each message, call and result. */
export const FRAME_TOKENS = 8;
/**
 * The tokens of the text that accompanies each media item: the line that announces it, and the labels that
 * are added when the function `mediaInUserMessages` moves it to a user message.
 */
const MEDIA_TOKENS = 70;
/** A text of up to this many tokens gets no note of its own, since that would be almost as long. */
const SHORT_TOKENS = 80;

/**
 * One tool result in a history, and how far it has been compacted: which of its media and text have been
 * replaced by notes, and how many tokens it takes. `Compaction` decides when to call the methods that reduce
 * it.
 */
export class ResultState {
  /** The framework's object for this result, which is the key for cached values. */
  readonly holder: object;
  readonly tool: string | undefined;
  readonly #items: HistoryItem[];
  readonly #notes: HistoryNotes;
  readonly #count: (text: string) => number;
  /** The indexes of the items that are media. */
  readonly #mediaIndexes: number[];
  /**
   * The indexes of the media items that came after an announcement ("[image/png attached; …]"). The
   * announcement is taken out of the text, and put back only while its item is shown.
   */
  readonly #announced = new Set<number>();
  /** The notes that have replaced media items, by index. Items are replaced in order, from the first. */
  readonly #mediaNotes = new Map<number, string>();
  #mediaNoteTokens = 0;
  /** All the result's text, without the error marker and the announcements. */
  readonly #text: string;
  readonly #isError: boolean;
  /** Produces what replaces the text. `undefined` while the text is shown whole. */
  #replacement: (() => Promise<string> | string) | undefined;
  #isTextRemovable: boolean;
  #isFolded = false;
  /** The tokens of the text, or of its replacement. */
  textTokens: number;

  constructor({ holder, tool, items }: HistoryResult, notes: HistoryNotes, { countTokens }: HistorySettings) {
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
  get mediaCount(): number {
    return this.#mediaIndexes.length - this.#mediaNotes.size;
  }

  /**
   * The bytes, images and PDF pages that each media item still shown adds to a request, for the first `most`
   * items.
   */
  loads(most = Infinity): MediaItemLoad[] {
    const first = this.#mediaNotes.size;
    return this.#mediaIndexes
      .slice(first, first + most)
      .map((index) => this.#notes.loadOf(this.holder, index, this.#items[index] as HistoryItem));
  }

  get tokens(): number {
    return this.textTokens + this.#mediaNoteTokens + this.mediaCount * MEDIA_TOKENS;
  }

  get removableTokens(): number {
    return (this.#isTextRemovable ? this.textTokens : 0) + this.mediaCount * MEDIA_TOKENS;
  }

  /** Replaces the first media item that is still shown with a note. */
  async hideOneMedia(): Promise<void> {
    const index = this.#mediaIndexes[this.#mediaNotes.size] as number;
    const { data = "", mimeType = "" } = this.#items[index] as HistoryItem & { mimeType?: string };
    const note = await this.#notes.forMedia(this.holder, index, { data, mimeType });
    this.#mediaNotes.set(index, note);
    this.#mediaNoteTokens += this.#count(`${note}\n`);
  }

  /** Replaces the text with a note, unless it is short or has been replaced by one already. */
  async hideText(): Promise<void> {
    if (!this.#isTextRemovable) return;
    const note = this.#withErrorMarker(await this.#notes.forText(this.holder, this.#text));
    [this.#replacement, this.textTokens, this.#isTextRemovable] = [() => note, this.#count(note), false];
  }

  /**
   * Cuts the text to its start and an outline, in this many tokens. It becomes a note instead if the model
   * has no `read_result`, or if it had already been cut: it is then only the start of a stored result, and an
   * outline of that start would mislead. A page from `read_result` is cut like any other text.
   */
  async shortenText(tokens: number): Promise<void> {
    if (!this.#isTextRemovable || this.textTokens <= tokens) return;
    if (!this.#notes.hasReadResult || (this.tool !== READ_RESULT && parseCutNote(this.#text)))
      return this.hideText();
    // The cut is made lazily: most shortened texts become notes later in the history, and never need it.
    this.#replacement = async () =>
      this.#withErrorMarker(await this.#notes.startOf(this.holder, this.#text, tokens));
    this.textTokens = tokens;
  }

  /**
   * Replaces the whole result with a short `mark`. When the notes themselves take too much room, the `line()`
   * of each old result is moved into one stored text, and the mark gives its line number there. The result
   * must have no media and no long text left.
   */
  fold(mark: string): void {
    [this.#replacement, this.textTokens, this.#mediaNoteTokens] = [() => mark, this.#count(mark), 0];
    this.#isFolded = true;
  }

  /** The result's content for the request, or `undefined` if it is unchanged. */
  async shown(): Promise<CompactedContent | undefined> {
    if (!this.#replacement && this.#mediaNotes.size === 0) return undefined;
    const replacement = await this.#replacement?.();
    const pieces = this.#items.flatMap((item, index): CompactedContent => {
      if (item.text !== undefined) return replacement === undefined && item.text ? [item.text] : [];
      const note = this.#mediaNotes.get(index);
      if (note !== undefined) return this.#isFolded ? [] : [note];
      return this.#announced.has(index) ? [announcementOf(item.mimeType ?? ""), item.part] : [item.part];
    });
    const shown: CompactedContent = replacement === undefined ? [] : [replacement];
    for (const piece of pieces) {
      const joins = typeof piece === "string" && typeof shown.at(-1) === "string";
      shown.push(joins ? `${shown.pop()}\n${piece}` : piece);
    }
    return shown;
  }

  /** The result's notes and short texts on one line, for the stored text of folded results. */
  async line(): Promise<string> {
    const shown = (await this.shown()) ?? this.#items.map(({ text }) => text);
    return shown
      .filter((each) => typeof each === "string")
      .join(" ")
      .replaceAll("\n", " ");
  }

  #withErrorMarker(text: string): string {
    return this.#isError ? `${ERROR_MARKER}\n${text}` : text;
  }
}
