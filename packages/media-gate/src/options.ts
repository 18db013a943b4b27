import { checkOptions, oneOf, rules } from "@toolpipe/core/kit";

/** Sizes are as sent: the length of the base64, which is what hosts and providers count. */
export interface MediaGateOptions {
  /** `"pass"` (default) lets through what is within the limits; `"summary"` describes every payload instead. */
  mode?: "pass" | "summary";
  /** The largest single payload. */
  maxBytes?: number;
  /** The most that one result's payloads may add up to. Earlier blocks are served first. */
  maxTotalBytes?: number;
  /** The longest side of an image, in pixels. */
  maxDimension?: number;
  /** The types that may pass, as globs. All by default. */
  mimeTypes?: string | readonly string[];
  /** The name of a boolean to add to each tool's input, by which a call chooses pass or summary. */
  argument?: string;
}

const defaults = {
  mode: "pass",
  maxBytes: Infinity,
  maxTotalBytes: Infinity,
  maxDimension: Infinity,
} satisfies MediaGateOptions;

export type Settings = MediaGateOptions & Required<Pick<MediaGateOptions, keyof typeof defaults>>;

export function readOptions(options: MediaGateOptions): Settings {
  return {
    ...defaults,
    ...checkOptions("mediaGate", options, {
      mode: oneOf("pass", "summary"),
      maxBytes: rules.limit,
      maxTotalBytes: rules.limit,
      maxDimension: rules.limit,
      mimeTypes: rules.globs,
      argument: rules.name,
    }),
  };
}
