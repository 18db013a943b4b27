import type { RequestContext, Store, ToolResult } from "@toolpipe/core";
import { segmentsOf } from "@toolpipe/core/internal";
import { addedText } from "@toolpipe/core/kit";
import type { JobFailure } from "@toolpipe/core/worker";
import type { ResultText } from "../formats/part.js";
import { MAX_DATA_LENGTH, type Places } from "../query/jobs.js";
import type { Layout } from "../query/layout.js";
import { runReading } from "../query/pool.js";
import { resultText } from "../segments.js";
import type { Stretch } from "../text/stretch.js";
import { untrustedRemark } from "../text/untrusted.js";
import { remarksOf, withRemarks } from "./remarks.js";

/** The text of a result that is being read. */
export class StoredText implements ResultText {
  readonly text: string;
  readonly blocks: Stretch[];
  /** What is said with every answer from it. */
  readonly remarks: string[];
  /** The layout of the whole text, once it is known. */
  knownLayout: Layout | undefined;
  /** The text's sections, once it is known whether it has any. */
  knownPlaces: { places?: Places } | undefined;
  #inner: { value: StoredText | undefined } | undefined;
  /** `undefined` unless the result marks its data as untrusted. It is among the `remarks` too. */
  readonly warning: string | undefined;

  constructor(result: ToolResult, segments = segmentsOf(result)) {
    ({ text: this.text, blocks: this.blocks } = resultText(segments));
    this.warning = untrustedRemark(this.text);
    this.remarks = [...new Set([this.warning ?? [], remarksOf(result)].flat())];
  }

  /** The layout of the whole text, which is found once, or of one page. */
  async layout(page: Stretch | undefined, context: RequestContext): Promise<{ value: Layout } | JobFailure> {
    if (!page && this.knownLayout) return { value: this.knownLayout };
    const found = await runReading(
      { kind: "layout", text: this.text, blocks: this.blocks, within: page },
      context,
    );
    if (!page && "value" in found) this.knownLayout = found.value;
    return found;
  }

  /** The sections that a hit may be in. A hit is of use without its section, so a failure to find them gives none. */
  async places(context: RequestContext): Promise<Places | undefined> {
    if (this.knownPlaces || this.text.length > MAX_DATA_LENGTH) return this.knownPlaces?.places;
    const found = await runReading({ kind: "places", text: this.text, blocks: this.blocks }, context);
    this.knownPlaces = "value" in found ? found.value : {};
    return this.knownPlaces.places;
  }

  /** The text inside this one that has an id of its own, if there is one. What is said of this one holds for that too. */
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

/** A shorter text costs little to get from the store again. */
const MIN_AHEAD_LENGTH = 1_000_000;
const AHEAD_MS = 60_000;

let ahead: { store: Store; id: string; stored: StoredText; timer: ReturnType<typeof setTimeout> } | undefined;

/** Keeps the long text that was mapped last for its first query, which would otherwise make three more copies of it. */
export function keepAhead(store: Store, id: string, stored: StoredText): void {
  if (stored.text.length < MIN_AHEAD_LENGTH) return;
  clearTimeout(ahead?.timer);
  const timer = setTimeout(() => {
    ahead = undefined;
  }, AHEAD_MS);
  (timer as { unref?(): void }).unref?.();
  ahead = { store, id, stored, timer };
}

export function aheadIn(store: Store, id: string): StoredText | undefined {
  return ahead?.store === store && ahead.id === id ? ahead.stored : undefined;
}
