// The "reader" is `read_result`, the tool that `budget` adds so that a model can read what was moved to a
// store. Middleware packages don't import each other, so `budget`, `mediaGate`, `documentText` and
// `references` work together through the hooks defined here.

import type { IMAGE_LIMITS_HOOK, PAGE_HOOK, READER_HOOK, REFERENCES_HOOK, SLICER_HOOK } from "./marks.js";
import type { ToolResult } from "./mcp.js";
import type { Context, Middleware, RequestContext } from "./middleware.js";
import type { Store, StoreEntry, StoreFailure } from "./store.js";

/**
 * Describes the tool that reads a store's entries. It is offered only if the tool's caller can be shown an
 * image.
 */
export interface StoredResultReader {
  /** The tool's name. */
  tool: string;
  store: Store;
  /** The size limit for one result of the tool, in bytes. */
  maxBytes: number;
  /** Stores an entry so that the tool can be called with its id. */
  keep(entry: StoreEntry, context: RequestContext): Promise<{ id: string } | StoreFailure>;
  /** Formats a call of the tool, for a note that tells a model how to read an entry. */
  call(id: string, args: Record<string, string | number>): string;
}

/**
 * Handles a `read_result` call for an entry that is not a stored result, such as a page of a PDF or a tile of
 * an image. Returns `undefined` if the entry is not of this stage's kind.
 */
export type EntryPageHandler = (
  request: { reader: StoredResultReader; entry: StoreEntry; id: string; page: number | undefined },
  context: Context,
) => Promise<ToolResult> | undefined;

/**
 * The limits for an image that a stage generates. Results of `read_result` don't pass through `mediaGate`, so
 * the stage has to ask for the limits and apply them itself.
 */
export interface ImageLimits {
  /** In bytes of the file, not of its base64. */
  maxBytes: number;
  /** The limit for the width and the height, in pixels. */
  maxDimension: number;
  /** Which of the types PNG, JPEG and WebP are accepted. */
  mimeTypes: string[];
}

/**
 * Returns the slice of a stored result that a `toolpipe://store/ID?QUERY` reference asks for, for use as a
 * tool's argument. `id` is as a note gave it, and `query` is the text after the `?`. `remarks` warn of ways
 * in which the slice may be misleading.
 */
export type Slicer = (
  request: { result: ToolResult; id: string; query: string | undefined },
  context: Context,
) => Promise<{ text: string; remarks: string[] } | { refusal: string }>;

/** A middleware with the hooks that only toolpipe's own packages use. */
export interface MiddlewareWithInternalHooks extends Middleware {
  [READER_HOOK]?(context: Context): StoredResultReader | undefined;
  [PAGE_HOOK]?: EntryPageHandler;
  [IMAGE_LIMITS_HOOK]?(context: Context): ImageLimits | undefined;
  [SLICER_HOOK]?(context: Context): Slicer | undefined;
  [REFERENCES_HOOK]?(context: Context): Store | undefined;
}
