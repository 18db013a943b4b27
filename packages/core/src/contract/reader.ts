// `read_result` is the tool of `budget`. This is all that other middleware knows of it.
import type { IMAGE_LIMITS_HOOK, PAGE_HOOK, READER_HOOK } from "./marks.js";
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

/** A middleware with the hooks that only toolpipe's own packages use. */
export interface OwnMiddleware extends Middleware {
  [READER_HOOK]?(context: Context): Reader | undefined;
  [PAGE_HOOK]?: PageServer;
  [IMAGE_LIMITS_HOOK]?(context: Context): ImageLimits | undefined;
}
