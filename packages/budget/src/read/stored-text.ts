import type { RequestContext, Store, ToolResult } from "@toolpipe/core";
import { segmentsOf } from "@toolpipe/core/internal";
import { addedText } from "@toolpipe/core/kit";
import type { JobFailure } from "@toolpipe/core/worker";
import type { ResultText } from "../formats/part.js";
import { MAX_DATA_LENGTH, type SectionIndex } from "../query/jobs.js";
import type { PartsLayout } from "../query/layout.js";
import { runReading } from "../query/pool.js";
import { resultText } from "../segments.js";
import type { OffsetRange } from "../text/range.js";
import { untrustedRemark } from "../text/untrusted.js";
import { remarksOf, withRemarks } from "./remarks.js";

/**
 * The text of a stored result. It caches what queries find out about that text, so that each analysis runs
 * only once.
 */
export class StoredText implements ResultText {
  readonly text: string;
  readonly blocks: OffsetRange[];
  /** The warnings that go with every answer from this text. */
  readonly remarks: string[];
  /** The layout of the whole text (its lists, tables and other data), once it has been computed. */
  knownLayout: PartsLayout | undefined;
  /** Set once the text has been checked for sections. Its `sectionIndex` is absent if there are none. */
  knownSections: { sectionIndex?: SectionIndex } | undefined;
  #inner: { value: StoredText | undefined } | undefined;
  /** The warning that the result marks its data as untrusted, if it does. It is among the `remarks` too. */
  readonly warning: string | undefined;

  constructor(result: ToolResult, segments = segmentsOf(result)) {
    ({ text: this.text, blocks: this.blocks } = resultText(segments));
    this.warning = untrustedRemark(this.text);
    this.remarks = [...new Set([this.warning ?? [], remarksOf(result)].flat())];
  }

  /** Returns the layout of one page, or the cached layout of the whole text. */
  async layout(
    page: OffsetRange | undefined,
    context: RequestContext,
  ): Promise<{ value: PartsLayout } | JobFailure> {
    if (!page && this.knownLayout) return { value: this.knownLayout };
    const found = await runReading(
      { kind: "layout", text: this.text, blocks: this.blocks, within: page },
      context,
    );
    if (!page && "value" in found) this.knownLayout = found.value;
    return found;
  }

  /**
   * Returns the text's sections, for saying where a hit is. A hit is useful without its section, so a failure
   * here gives `undefined` and no error.
   */
  async sectionIndex(context: RequestContext): Promise<SectionIndex | undefined> {
    if (this.knownSections || this.text.length > MAX_DATA_LENGTH) return this.knownSections?.sectionIndex;
    const found = await runReading({ kind: "places", text: this.text, blocks: this.blocks }, context);
    this.knownSections = "value" in found ? found.value : {};
    return this.knownSections.sectionIndex;
  }

  /**
   * Returns the text inside this one that has its own id, such as the visible text of an HTML page, if there
   * is one. It inherits this text's remarks.
   */
  async inner(context: RequestContext): Promise<{ value: StoredText | undefined } | JobFailure> {
    if (this.#inner || this.text.length > MAX_DATA_LENGTH) return this.#inner ?? { value: undefined };
    const found = await runReading({ kind: "inner", text: this.text, blocks: this.blocks }, context);
    if (!("value" in found)) return found;
    const { text } = found.value;
    this.#inner = {
      value:
        text === undefined
          ? undefined
          : new StoredText(withRemarks({ content: [addedText(text)] }, this.remarks)),
    };
    return this.#inner;
  }
}

/** A shorter text is not cached for its first query, since it is cheap to load from the store again. */
const MIN_CACHED_LENGTH = 1_000_000;
const CACHE_MS = 60_000;

let lastMapped:
  | { store: Store; id: string; stored: StoredText; timer: ReturnType<typeof setTimeout> }
  | undefined;

/**
 * Caches the most recently mapped long text for a minute. Its first query would otherwise make three more
 * copies of it while loading it from the store.
 */
export function cacheForFirstQuery(store: Store, id: string, stored: StoredText): void {
  if (stored.text.length < MIN_CACHED_LENGTH) return;
  clearTimeout(lastMapped?.timer);
  const timer = setTimeout(() => {
    lastMapped = undefined;
  }, CACHE_MS);
  (timer as { unref?(): void }).unref?.();
  lastMapped = { store, id, stored, timer };
}

export function cachedForFirstQuery(store: Store, id: string): StoredText | undefined {
  return lastMapped?.store === store && lastMapped.id === id ? lastMapped.stored : undefined;
}
