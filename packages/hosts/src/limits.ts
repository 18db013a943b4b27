// A profile's limits, as options for the middleware that keeps them.
import type { BudgetOptions } from "@toolpipe/budget";
import type { MediaGateOptions } from "@toolpipe/media-gate";
import type { Traits } from "./profile.js";
import { fateOf, shownTexts } from "./reading.js";
import { textLimitsOf } from "./text-limits.js";

/** SDK clients hang up at 10 MiB, and count the start of the next message toward that. */
const MAX_MESSAGE_BYTES = 10 * 2 ** 20 - 128 * 1024;
/** For the protocol's own fields. */
const MARGIN = 200;
const FILE_TYPES = ["application/*", "text/*", "video/*", "font/*", "model/*", "message/*", "multipart/*"];

/** The most bytes of a whole result that reach the host. */
export function resultLimitOf({ maxBytes = Infinity }: Traits): number {
  return Math.min(maxBytes - MARGIN, MAX_MESSAGE_BYTES);
}

/** Cuts a result before the host would, so that the rest can be read. */
export function budgetOptions(host: Traits, isError = false, toolLimit?: number): BudgetOptions {
  const limits = textLimitsOf(host, isError, toolLimit).map(({ most, margin, count }) => ({
    room: most - margin,
    count,
  }));
  // Tokens are the units of the first limit. A text costs its share of the limit that it uses most of.
  const maxTokens = limits[0]?.room;
  return {
    maxMessageBytes: MAX_MESSAGE_BYTES,
    links: fateOf(host, "link", isError) === "reads",
    images: fateOf(host, "image") === "reads",
    ...((host.maxBytes ?? Infinity) < Infinity && { maxBytes: resultLimitOf(host) }),
    ...(maxTokens && {
      maxTokens,
      countTokens: (text) =>
        limits.reduce((most, { room, count }) => Math.max(most, (count(text) * maxTokens) / room), 0),
      shownTexts: (result) => shownTexts(host, result),
    }),
  };
}

/** Shrinks or offloads the payloads that a host refuses, drops, or would put into text. */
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
    (kind) => fateOf(host, kind, isError) === "reads",
  );
  if (image && audio && file && !host.imageTypes && !host.fileTypes) return undefined;
  return [
    ...(image ? (host.imageTypes ?? ["image/*"]) : []),
    ...(audio ? ["audio/*"] : []),
    ...(file ? (host.fileTypes ?? FILE_TYPES) : []),
  ];
}
