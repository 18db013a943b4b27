// `read_result` is the tool of `budget`. This is all that other middleware knows of it.
import type { IMAGE_LIMITS_HOOK, PAGE_HOOK, READER_HOOK, REFERENCES_HOOK, SLICER_HOOK } from "./marks.js";
import type { ToolResult } from "./mcp.js";
import type { Context, Middleware, RequestContext } from "./middleware.js";
import type { Store, StoreEntry, StoreFailure } from "./store.js";

/** A tool that reads on in a store, and whose caller can be shown an image. */
export interface Reader {
  tool: string;
  store: Store;
  /** The most bytes of one of its answers. */
  maxBytes: number;
  /** Stores an entry that the tool is to be asked about. */
  keep(entry: StoreEntry, context: RequestContext): Promise<{ id: string } | StoreFailure>;
  /** How a note names a call of the tool. */
  call(id: string, args: Record<string, string | number>): string;
}

/** Answers the reader's question on an entry that is no result; `undefined` if the entry is not for this stage. */
export type PageServer = (
  request: { reader: Reader; entry: StoreEntry; id: string; page: number | undefined },
  context: Context,
) => Promise<ToolResult> | undefined;

/** What an image that a stage makes has to fit. The reader's answers pass no gate, so their maker has to ask. */
export interface ImageLimits {
  /** In bytes of the file, not of its base64. */
  maxBytes: number;
  maxDimension: number;
  /** Which of the types PNG, JPEG and WebP are accepted. */
  mimeTypes: string[];
}

/**
 * Gives the part of a stored result that an address asks for, as data for a tool. `id` is as a note has given it, and
 * `query` is what follows the `?`. The `remarks` say where the part may not be what it seems.
 */
export type Slicer = (
  request: { result: ToolResult; id: string; query: string | undefined },
  context: Context,
) => Promise<{ text: string; remarks: string[] } | { refusal: string }>;

/** A middleware with the hooks that only toolpipe's own packages use. */
export interface OwnMiddleware extends Middleware {
  [READER_HOOK]?(context: Context): Reader | undefined;
  [PAGE_HOOK]?: PageServer;
  [IMAGE_LIMITS_HOOK]?(context: Context): ImageLimits | undefined;
  [SLICER_HOOK]?(context: Context): Slicer | undefined;
  [REFERENCES_HOOK]?(context: Context): Store | undefined;
}
