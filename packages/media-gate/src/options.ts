import type { MiddlewareDescription, Store } from "@toolpipe/core";
import { checkOptions, isRecord, oneOf, rules, storeRule } from "@toolpipe/core/kit";
import type { Resizer } from "./resizer.js";

/**
 * The options of `mediaGate`. A payload is the base64 of an image, audio block or blob. Its size in bytes is
 * the length of that base64, which is what hosts and model providers count.
 */
export interface MediaGateOptions {
  /**
   * `"pass"` lets payloads through if they are within the limits. `"summary"` replaces every payload with a
   * description. Default: `"pass"`.
   */
  mode?: "pass" | "summary";
  /** The largest size of one payload, in bytes of base64. Default: no limit. */
  maxBytes?: number;
  /**
   * The largest total size of one result's payloads, in bytes of base64. Earlier blocks have priority.
   * Default: no limit.
   */
  maxTotalBytes?: number;
  /**
   * The largest size of the whole result as JSON, in bytes, including copies of payloads. Media is reduced to
   * leave room for the rest of the result, but not below about three quarters of this size. Text is never
   * shortened; use `budget` for that. Default: no limit.
   */
  maxResultBytes?: number;
  /** The longest side of a PNG, JPEG, GIF, WebP, AVIF or HEIC image, in pixels. Default: no limit. */
  maxDimension?: number;
  /** The most patches of 32 by 32 pixels that it may take to cover an image. Default: no limit. */
  maxPatches?: number;
  /** The most images in one result. Default: no limit. */
  maxImages?: number;
  /**
   * In a result with more images than this, no image may have a side longer than `maxDimensionOfMany`.
   * Without `resize`, either the small images pass or the first `manyImages` do, whichever are more. Default:
   * no limit.
   */
  manyImages?: number;
  /**
   * The longest side of an image, in pixels, in a result with more than `manyImages` images. Default: no
   * limit.
   */
  maxDimensionOfMany?: number;
  /**
   * The most pages of all the PDFs in one result. A PDF whose pages can't be counted passes. Default: no
   * limit.
   */
  maxPdfPages?: number;
  /** `false` refuses a GIF that has several frames. Default: `true`. */
  animatedGifs?: boolean;
  /**
   * `false` refuses a PDF that has a password, even one that only restricts its permissions. Default: `true`.
   */
  encryptedPdfs?: boolean;
  /**
   * The MIME types that may pass, as globs such as `"image/*"`. Both the declared type and the type that the
   * first bytes show must match. With this option, a PNG, JPEG, GIF, WebP or PDF that is empty, truncated or
   * really other data is refused too. Default: all types.
   */
  mimeTypes?: string | readonly string[];
  /**
   * The name of a boolean argument, such as `"include_media"`, to add to each tool's input. A call sets it to
   * `true` for `"pass"` mode or `false` for `"summary"` mode; it never lifts a limit. A tool that has an
   * argument of that name keeps its own. Default: none.
   */
  argument?: string;
  /**
   * Saves the original of each withheld or resized payload, and adds a link to it. `resources/read` serves
   * the link, even on a server that has no resources, if the pipeline is used with `attach` or
   * `wrapTransport`. Default: none, and originals are discarded.
   */
  store?: Store;
  /**
   * Shrinks or converts an image that doesn't fit. Pass `resize` from `@toolpipe/media-gate/sharp`, the
   * result of `resize({…})`, or a `Resizer` of your own. Default: none, and such an image is withheld.
   */
  resize?: Resizer | (() => Resizer);
  /**
   * Moves images that a server has put into text, as base64 or as `data:` URLs, into image blocks, which the
   * gate then checks. A truncated image stays text. `"large"` also leaves an image of under 4,096 characters
   * in place if it is a `data:` URL or in the middle of a text, like an icon in source code. Default:
   * `false`.
   */
  extract?: boolean | "large";
  /**
   * The most images that `extract` moves out of one result's text. The others stay there. Default: no limit.
   */
  maxExtracted?: number;
}

/** The MIME type of a store entry that describes how a shrunk image is divided into tiles. See tiles.ts. */
export const TILE_PLAN_TYPE = "application/vnd.toolpipe.tiles+json";

/**
 * Every limit that a model provider may put on media, set to the value that disables it. Use it as the base
 * for a provider's own limits.
 */
export const NO_LIMITS = {
  maxBytes: Infinity,
  maxTotalBytes: Infinity,
  maxDimension: Infinity,
  maxPatches: Infinity,
  maxImages: Infinity,
  manyImages: Infinity,
  maxDimensionOfMany: Infinity,
  maxPdfPages: Infinity,
  animatedGifs: true as boolean,
  encryptedPdfs: true as boolean,
} satisfies MediaGateOptions;

const defaults = {
  ...NO_LIMITS,
  mode: "pass",
  maxResultBytes: Infinity,
  maxExtracted: Infinity,
} satisfies MediaGateOptions;

export type MediaGateSettings = MediaGateOptions & Required<Pick<MediaGateOptions, keyof typeof defaults>>;

const optionRules = {
  mode: oneOf("pass", "summary"),
  maxBytes: rules.limit,
  maxTotalBytes: rules.limit,
  maxResultBytes: rules.limit,
  maxDimension: rules.limit,
  maxPatches: rules.limit,
  maxImages: rules.limit,
  manyImages: rules.limit,
  maxDimensionOfMany: rules.limit,
  maxPdfPages: rules.limit,
  animatedGifs: rules.boolean,
  encryptedPdfs: rules.boolean,
  mimeTypes: rules.globs,
  argument: rules.name,
  store: storeRule,
  resize: {
    takes: "resize from @toolpipe/media-gate/sharp",
    test: (value: unknown) =>
      typeof value === "function" || (isRecord(value) && typeof value.fit === "function"),
  },
  extract: {
    takes: 'true, false or "large"',
    test: (value: unknown) => typeof value === "boolean" || value === "large",
    schema: { anyOf: [{ type: "boolean" }, { const: "large" }] },
  },
  maxExtracted: rules.limit,
};

/** The middleware's name and option rules, which the `toolpipe` command uses for `--use` and config files. */
export const description: MiddlewareDescription = { name: "media-gate", options: optionRules };

export function readOptions(options: MediaGateOptions): MediaGateSettings {
  return { ...defaults, ...checkOptions("mediaGate", options, optionRules) };
}
