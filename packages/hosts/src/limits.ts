// Converts a profile's limits into options for the middleware that enforces them: `budget` and `mediaGate`.

import type { BudgetOptions } from "@toolpipe/budget";
import type { MediaGateOptions } from "@toolpipe/media-gate";
import { handlingOf, shownTexts } from "./host-behaviour.js";
import type { Traits } from "./profile.js";
import { type TextLimit, textLimitsOf } from "./text-limits.js";

/** SDK clients hang up at 10 MiB, and count the start of the next message toward that. */
const SDK_MESSAGE_BYTES = 10 * 2 ** 20;
const NEXT_MESSAGE_BYTES = 128 * 1024;
/**
 * If a host limits each text block, all of a result's text blocks together may be this many times that limit.
 */
const TOTAL_TO_BLOCK_RATIO = 8;
/** Room for the JSON-RPC fields around a result. */
const MARGIN_BYTES = 200;
/**
 * The MIME types of embedded files for a profile that has no `fileTypes`: everything but images and audio.
 */
const FILE_TYPES = ["application/*", "text/*", "video/*", "font/*", "model/*", "message/*", "multipart/*"];

/** The size of the largest result that doesn't make the host hang up, in bytes. */
export function messageLimitOf({ maxMessageBytes }: Traits): number {
  // The margin is for a request's id, and for a line that is added after the cut.
  return maxMessageBytes ? maxMessageBytes - 4 * MARGIN_BYTES : SDK_MESSAGE_BYTES - NEXT_MESSAGE_BYTES;
}

/**
 * The size of the largest result that the host accepts, in bytes. This takes its limit on messages into
 * account.
 */
export function resultLimitOf(host: Traits): number {
  return Math.min((host.maxBytes ?? Infinity) - MARGIN_BYTES, messageLimitOf(host));
}

/**
 * Whether the model on this host gets the tool `read_result`. It does if the profile limits the size of
 * results or their text, even if only for errors.
 */
export function offersReadResult(host: Traits): boolean {
  return (host.maxBytes ?? Infinity) < Infinity || textLimitsOf(host, true).length > 0;
}

/**
 * The options that make `budget` cut a result before the host would, so that the model can read the rest.
 * `toolLimit` is a limit in characters that the called tool has set for its own results.
 */
export function budgetOptions(host: Traits, isError = false, toolLimit?: number): BudgetOptions {
  const limits = textLimitsOf(host, isError, toolLimit).map(({ max, margin, count, isPerText }) =>
    isPerText ? asTotalLimit(max - margin, count) : { room: max - margin, count },
  );
  // `budget` takes a single limit, in tokens, and a host may have several. So the first limit's unit serves
  // as the token, and a text costs the largest share that it uses of any limit, scaled to that unit.
  const maxTokens = limits[0]?.room;
  return {
    maxMessageBytes: messageLimitOf(host),
    links: handlingOf(host, "link", isError) === "reads" && !host.fetchesImageLinks,
    ...(keepsSchemasForScripts(host) && { outputSchemas: "keep" }),
    images: handlingOf(host, "image") === "reads",
    readsResources: host.readsResources,
    ...((host.maxBytes ?? Infinity) < Infinity && { maxBytes: resultLimitOf(host) }),
    ...(maxTokens && {
      maxTokens,
      countTokens: (text) =>
        limits.reduce((max, { room, count }) => Math.max(max, (count(text) * maxTokens) / room), 0),
      shownTexts: (result) => shownTexts(host, result),
    }),
  };
}

/**
 * Expresses a limit on each text block as a limit on their sum: a block that is too long costs more than the
 * total.
 */
function asTotalLimit(max: number, count: TextLimit["count"]): { room: number; count: TextLimit["count"] } {
  const room = max * TOTAL_TO_BLOCK_RATIO;
  return { room, count: (text) => count(text) + (count(text) > max ? room : 0) };
}

/**
 * Whether `outputSchema` stays listed for the sake of scripts (code that a model writes to call tools), whose
 * return types the host derives from it. `reader: "either"` is a host that has both scripts and direct calls.
 * That is safe for the model's direct calls too, as long as the host doesn't validate results against the
 * schema.
 */
export function keepsSchemasForScripts({ reader, checksOutputSchema }: Traits): boolean {
  return reader === "either" && !checksOutputSchema;
}

/**
 * The options that make `mediaGate` shrink or offload media that the host would refuse, drop or show as
 * base64.
 */
export function mediaOptions(host: Traits, isError = false): MediaGateOptions {
  return {
    mimeTypes: acceptedTypes(host, isError),
    maxDimension: host.maxDimension,
    maxResultBytes: resultLimitOf(host),
  };
}

/** The MIME types that the host passes on, or `undefined` if it takes all. */
function acceptedTypes(host: Traits, isError: boolean): string[] | undefined {
  const [image, audio, file] = (["image", "audio", "embeddedFile"] as const).map(
    (kind) => handlingOf(host, kind, isError) === "reads",
  );
  if (image && audio && file && !host.imageTypes && !host.fileTypes) return undefined;
  return [
    ...(image ? (host.imageTypes ?? ["image/*"]) : []),
    ...(audio ? ["audio/*"] : []),
    ...(file ? (host.fileTypes ?? FILE_TYPES) : []),
  ];
}
