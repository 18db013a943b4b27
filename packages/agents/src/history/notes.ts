// Stores what `compactHistory` takes out of a request, and writes the notes that take its place. Throughout,
// a `holder` is the framework's object for a message or a result, under which computed values are cached.

import { parseCutNote } from "@toolpipe/budget/reader";
import { pipeline, type Store, type StoreEntry } from "@toolpipe/core";
import {
  decodeBase64,
  encodeBase64,
  READ_RESULT,
  RecentMap,
  readerCall,
  resultEntry,
  withChangesMarked,
} from "@toolpipe/core/internal";
import { isRecord } from "@toolpipe/core/kit";
import { mediaLoad } from "@toolpipe/media-gate/verdicts";
import type { HistorySettings } from "../options.js";
import { cutPieces, viewBudget } from "../reading/cut-view.js";
import { type HistoryEntryFactory, historyEntries, MAX_IDS } from "../reading/registry.js";
import { joinTexts, textOfView } from "../view.js";
import type { HistoryItem } from "./format.js";
import type { MediaItemLoad } from "./request-load.js";

/**
 * Values computed for each result in a history, so that a request costs little more than its new results do.
 */
const memos = new WeakMap<object, Map<string, { inputs: unknown[]; value: unknown }>>();

/**
 * Caches a value under `holder` and `name`, and computes it again only if one of the `inputs` has changed.
 */
function memoised<Value>(holder: object, name: string, inputs: unknown[], compute: () => Value): Value {
  const known = memos.get(holder) ?? new Map();
  memos.set(holder, known);
  if (!inputs.every((input, index) => input === known.get(name)?.inputs[index]))
    known.set(name, { inputs, value: compute() });
  return known.get(name).value;
}

/**
 * The ids of the entries in each store, by content hash. A store gives a new id on every `put`, but the same
 * content has to get the same note in every request.
 */
const idsByStore = new WeakMap<Store, RecentMap<string, Promise<string>>>();

/**
 * A stored entry's id, and the function that rebuilds the entry. `historyEntries` holds that function weakly,
 * so this object keeps it alive.
 */
interface StoredHistoryEntry {
  id: string;
  rebuild: HistoryEntryFactory;
}

/** What compacting one request needs, apart from its messages. */
export interface CompactionContext {
  settings: HistorySettings;
  /** Without that tool, nothing is stored, and a note says that the content is lost. */
  hasReadResult: boolean;
  warn(warning: string, cause?: unknown): void;
}

/** The notes for one request, and the store behind them. */
export class HistoryNotes {
  readonly hasReadResult: boolean;
  readonly #store: Store;
  readonly #settings: HistorySettings;
  readonly #warn: CompactionContext["warn"];

  constructor(store: Store, options: CompactionContext) {
    [this.#store, this.#settings, this.hasReadResult, this.#warn] = [
      store,
      options.settings,
      options.hasReadResult,
      options.warn,
    ];
  }

  tokensOf(holder: object, text: string): number {
    const { countTokens } = this.#settings;
    return memoised(holder, "tokens", [countTokens, text], () => countTokens(text));
  }

  /** What a media item adds to a request. An image given only by URL counts as one image of zero size. */
  loadOf(
    holder: object,
    index: number,
    { part, data, mimeType }: HistoryItem & { mimeType?: string },
  ): MediaItemLoad {
    if (data !== undefined)
      return memoised(holder, `load ${index}`, [data], () => mediaLoad({ type: "resource", data, mimeType }));
    const images = Number(isRecord(part) && String(part.type).includes("image"));
    return { bytes: 0, images, pdfPages: 0, longestSide: 0 };
  }

  /** Stores a media item, and returns the note that replaces it. */
  async forMedia(
    holder: object,
    index: number,
    { data, mimeType }: { data: string; mimeType: string },
  ): Promise<string> {
    if (!this.hasReadResult) return unreadable(mimeType);
    const rebuild = (): StoreEntry => ({
      data: decodeBase64(data) ?? new TextEncoder().encode(data),
      mimeType,
    });
    return note(mimeType, READ_RESULT, await this.#idFor(holder, `media ${index}`, data, rebuild));
  }

  /**
   * Stores a text, and returns the note that replaces it. If the text had already been cut, the note has two
   * ids. The first leads to the tool's whole result. The second leads to the text as the history has it,
   * because the application may have added words of its own, which can't be told apart from the rest.
   */
  async forText(holder: object, text: string): Promise<string> {
    const cut = memoised(holder, "cut", [text], () => parseCutNote(text));
    // The earlier cut is of use only if the model can call the tool that its note names.
    const whole = cut && (this.hasReadResult || cut.tool !== READ_RESULT) ? cut : undefined;
    const id = this.hasReadResult
      ? await this.#idFor(holder, "text", text, () => textEntry(text))
      : undefined;
    if (!whole)
      return id
        ? note(`${text.length} characters`, READ_RESULT, id)
        : unreadable(`${text.length} characters`);
    const shown = id
      ? `as it stood here, ${readerCall(READ_RESULT, id, {})}`
      : "no tool here has it as it stood here";
    return note(`${whole.total} characters`, whole.tool, whole.id, `; ${shown}`);
  }

  /** Stores a text, and cuts it to `maxTokens`: its start, an outline, and a note on how to read the rest. */
  async startOf(holder: object, text: string, maxTokens: number): Promise<string> {
    const id = await this.#idFor(holder, "text", text, () => textEntry(text));
    const { countTokens } = this.#settings;
    return memoised(holder, "start", [id, maxTokens, countTokens], async () => {
      const pipe = pipeline([
        // The text is stored already, so the budget gets a stub store that returns that id.
        viewBudget({ maxTokens, countTokens }, { put: async () => id, get: async () => undefined }),
      ]);
      return textOfView(joinTexts(await cutPieces([{ type: "text", text }], pipe)));
    });
  }

  /**
   * Stores the notes of these results as the lines of one text, and returns a short marker for each result.
   * The first marker says how to read that text. Returns `undefined` if the model has no `read_result`, or if
   * this would save less than half of the tokens.
   */
  async forFolded(
    results: { holder: object; tool?: string; tokens: number; line(): Promise<string> }[],
  ): Promise<string[] | undefined> {
    const [first] = results;
    if (!first || !this.hasReadResult) return undefined;
    const opening = (id: string): string =>
      `[This result and the next ${results.length - 1} are withheld. Each is a line of one text, as in ${readerCall(READ_RESULT, id, { lines: "1" })}]`;
    const others = results.slice(1).map((_, index) => `[withheld: line ${index + 2}]`);
    const before = results.reduce((sum, { tokens }) => sum + tokens, 0);
    if (this.#settings.countTokens([opening(crypto.randomUUID()), ...others].join("")) * 2 > before)
      return undefined;
    const text = (
      await Promise.all(results.map(async (each) => `${each.tool ?? "tool"}: ${await each.line()}`))
    ).join("\n");
    return [opening(await this.#idFor(first.holder, "folded", text, () => textEntry(text))), ...others];
  }

  /** Stores an entry, unless `body` is already cached under `holder` and `name`, and returns its id. */
  async #idFor(holder: object, name: string, body: string, rebuild: HistoryEntryFactory): Promise<string> {
    const kept = await memoised(
      holder,
      name,
      [this.#store, body],
      async (): Promise<StoredHistoryEntry> => ({ id: await this.#put(rebuild()), rebuild }),
    );
    historyEntries.set(kept.id, kept.rebuild);
    return kept.id;
  }

  async #put(entry: StoreEntry): Promise<string> {
    const hash = `${entry.mimeType} ${encodeBase64(new Uint8Array(await crypto.subtle.digest("SHA-256", entry.data as BufferSource)))}`;
    const ids = idsByStore.get(this.#store) ?? new RecentMap(MAX_IDS);
    idsByStore.set(this.#store, ids);
    const id = ids.get(hash) ?? this.#newId(entry);
    ids.set(hash, id);
    return id;
  }

  async #newId(entry: StoreEntry): Promise<string> {
    try {
      return await this.#store.put(entry);
    } catch (error) {
      this.#warn(
        "the store failed, so the results that were removed from the request can be read only in this process",
        error,
      );
      return crypto.randomUUID();
    }
  }
}

/**
 * Makes the store entry for a text. It is marked as changed, because a history has what the model was shown,
 * which may differ from what the tool sent.
 */
const textEntry = (text: string): StoreEntry =>
  resultEntry(withChangesMarked({ content: [{ type: "text", text }] }, undefined));

// A request has one or two notes for each step, so their wording is as short as possible.
const note = (what: string, tool: string, id: string, more = ""): string =>
  `[${what} withheld: see ${readerCall(tool, id, {})}${more}]`;
const unreadable = (what: string): string => `[${what} withheld: no tool here can bring it back]`;
