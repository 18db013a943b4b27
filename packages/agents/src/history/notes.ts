import { noteIn } from "@toolpipe/budget/reader";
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
import { MAX_IDS, type Original, originals } from "../reading/registry.js";
import { joinTexts, textOfView } from "../view.js";
import type { HeldItem } from "./format.js";
import type { Load } from "./request-load.js";

/** What has been worked out for each result of a history, so that a request costs little more than its new results. */
const worked = new WeakMap<object, Map<string, { inputs: unknown[]; value: unknown }>>();

function once<Value>(holder: object, name: string, inputs: unknown[], work: () => Value): Value {
  const known = worked.get(holder) ?? new Map();
  worked.set(holder, known);
  if (!inputs.every((input, index) => input === known.get(name)?.inputs[index]))
    known.set(name, { inputs, value: work() });
  return known.get(name).value;
}

/** By the hash of an entry. A store gives each entry a new id, and a note has to stay as it is. */
const idsIn = new WeakMap<Store, RecentMap<string, Promise<string>>>();

/** An entry that is kept, and the way to make it anew, which lives as long as this object does. */
interface Kept {
  id: string;
  original: Original;
}

/** What it takes to compact one request. */
export interface Compacting {
  settings: HistorySettings;
  /** Whether the model has `read_result`. */
  canRead: boolean;
  warn(warning: string, cause?: unknown): void;
}

/** Stores what leaves a request, and writes the notes that stand for it. */
export class Notes {
  readonly canRead: boolean;
  readonly #store: Store;
  readonly #settings: HistorySettings;
  readonly #warn: Compacting["warn"];

  constructor(store: Store, options: Compacting) {
    [this.#store, this.#settings, this.canRead, this.#warn] = [
      store,
      options.settings,
      options.canRead,
      options.warn,
    ];
  }

  tokensOf(holder: object, text: string): number {
    const { countTokens } = this.#settings;
    return once(holder, "tokens", [countTokens, text], () => countTokens(text));
  }

  /** What a media item adds to a request. An image that is only an address counts as one, of no size. */
  loadOf(holder: object, index: number, { part, data, mimeType }: HeldItem & { mimeType?: string }): Load {
    if (data !== undefined)
      return once(holder, `load ${index}`, [data], () => mediaLoad({ type: "resource", data, mimeType }));
    const images = Number(isRecord(part) && String(part.type).includes("image"));
    return { bytes: 0, images, pdfPages: 0, longestSide: 0 };
  }

  async forMedia(
    holder: object,
    index: number,
    { data, mimeType }: { data: string; mimeType: string },
  ): Promise<string> {
    if (!this.canRead) return unreadable(mimeType);
    const original = (): StoreEntry => ({
      data: decodeBase64(data) ?? new TextEncoder().encode(data),
      mimeType,
    });
    return note(mimeType, READ_RESULT, await this.#idFor(holder, `media ${index}`, data, original));
  }

  /**
   * The note of a text that was cut leads to the whole. An application may have put words of its own round that text,
   * which nothing tells from the cut's, so the note leads to what the history has as well.
   */
  async forText(holder: object, text: string): Promise<string> {
    const cut = once(holder, "cut", [text], () => noteIn(text));
    const whole = cut && (this.canRead || cut.tool !== READ_RESULT) ? cut : undefined;
    const id = this.canRead ? await this.#idFor(holder, "text", text, () => textEntry(text)) : undefined;
    if (!whole)
      return id
        ? note(`${text.length} characters`, READ_RESULT, id)
        : unreadable(`${text.length} characters`);
    const shown = id
      ? `as it stood here, ${readerCall(READ_RESULT, id, {})}`
      : "no tool here has it as it stood here";
    return note(`${whole.total} characters`, whole.tool, whole.id, `; ${shown}`);
  }

  /** The start of a text, its map and a note, in this many tokens. */
  async startOf(holder: object, text: string, maxTokens: number): Promise<string> {
    const id = await this.#idFor(holder, "text", text, () => textEntry(text));
    const { countTokens } = this.#settings;
    return once(holder, "start", [id, maxTokens, countTokens], async () => {
      const pipe = pipeline([
        viewBudget({ maxTokens, countTokens }, { put: async () => id, get: async () => undefined }),
      ]);
      return textOfView(joinTexts(await cutPieces([{ type: "text", text }], pipe)));
    });
  }

  /** A mark for each of these results, of which the first says where their notes are; `undefined` if that saves nothing. */
  async forFolded(
    results: { holder: object; tool?: string; tokens: number; line(): Promise<string> }[],
  ): Promise<string[] | undefined> {
    const [first] = results;
    if (!first || !this.canRead) return undefined;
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

  async #idFor(holder: object, name: string, body: string, original: Original): Promise<string> {
    const kept = await once(
      holder,
      name,
      [this.#store, body],
      async (): Promise<Kept> => ({ id: await this.#put(original()), original }),
    );
    originals.set(kept.id, kept.original);
    return kept.id;
  }

  async #put(entry: StoreEntry): Promise<string> {
    const hash = `${entry.mimeType} ${encodeBase64(new Uint8Array(await crypto.subtle.digest("SHA-256", entry.data as BufferSource)))}`;
    const ids = idsIn.get(this.#store) ?? new RecentMap(MAX_IDS);
    idsIn.set(this.#store, ids);
    const id = ids.get(hash) ?? this.#newId(entry);
    ids.set(hash, id);
    return id;
  }

  async #newId(entry: StoreEntry): Promise<string> {
    try {
      return await this.#store.put(entry);
    } catch (error) {
      this.#warn("the store failed, so only this process can read what is taken out", error);
      return crypto.randomUUID();
    }
  }
}

/** A history has what a model was shown, and nothing tells whether a tool sent just that. */
const textEntry = (text: string): StoreEntry =>
  resultEntry(withChangesMarked({ content: [{ type: "text", text }] }, undefined));

// A request has one or two notes for each step, so they are as short as they can be.
const note = (what: string, tool: string, id: string, more = ""): string =>
  `[${what} withheld: see ${readerCall(tool, id, {})}${more}]`;
const unreadable = (what: string): string => `[${what} withheld: no tool here can bring it back]`;
