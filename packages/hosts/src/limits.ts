// A profile's limits, as options for the middleware that keeps them.
import type { BudgetOptions } from "@toolpipe/budget";
import type { MediaGateOptions } from "@toolpipe/media-gate";
import type { Traits } from "./profile.js";
import { fateOf, shownTexts } from "./reading.js";
import { type TextLimit, textLimitsOf } from "./text-limits.js";

/** SDK clients hang up at 10 MiB, and count the start of the next message toward that. */
const SDK_MESSAGE_BYTES = 10 * 2 ** 20;
const NEXT_MESSAGE_BYTES = 128 * 1024;
/** Where a host limits each text by itself, all of a result's texts together may have this many times as much. */
const TEXTS_AT_THE_LIMIT = 8;
/** For the protocol's own fields. */
const MARGIN = 200;
const FILE_TYPES = ["application/*", "text/*", "video/*", "font/*", "model/*", "message/*", "multipart/*"];

/** The most bytes of a result that don't make the host hang up. */
export function messageLimitOf({ maxMessageBytes }: Traits): number {
  // The margin is for a request's id, and for a line that is added after the cut.
  return maxMessageBytes ? maxMessageBytes - 4 * MARGIN : SDK_MESSAGE_BYTES - NEXT_MESSAGE_BYTES;
}

/** The most bytes of a whole result that reach the host. */
export function resultLimitOf(host: Traits): number {
  return Math.min((host.maxBytes ?? Infinity) - MARGIN, messageLimitOf(host));
}

/** Whether a model on this host is offered `read_result`, which it is wherever a result may have to be cut. */
export function offersReader(host: Traits): boolean {
  return (host.maxBytes ?? Infinity) < Infinity || textLimitsOf(host, true).length > 0;
}

/** Cuts a result before the host would, so that the rest can be read. */
export function budgetOptions(host: Traits, isError = false, toolLimit?: number): BudgetOptions {
  const limits = textLimitsOf(host, isError, toolLimit).map(({ most, margin, count, isPerText }) =>
    isPerText ? asTotal(most - margin, count) : { room: most - margin, count },
  );
  // Tokens are the units of the first limit. A text costs its share of the limit that it uses most of.
  const maxTokens = limits[0]?.room;
  return {
    maxMessageBytes: messageLimitOf(host),
    links: fateOf(host, "link", isError) === "reads" && !host.fetchesImageLinks,
    ...(keepsSchemasForScripts(host) && { outputSchemas: "keep" }),
    images: fateOf(host, "image") === "reads",
    readsResources: host.readsResources,
    ...((host.maxBytes ?? Infinity) < Infinity && { maxBytes: resultLimitOf(host) }),
    ...(maxTokens && {
      maxTokens,
      countTokens: (text) =>
        limits.reduce((most, { room, count }) => Math.max(most, (count(text) * maxTokens) / room), 0),
      shownTexts: (result) => shownTexts(host, result),
    }),
  };
}

/** A limit on each text, as one on their sum: a text that is too long by itself takes more than all the room. */
function asTotal(most: number, count: TextLimit["count"]): { room: number; count: TextLimit["count"] } {
  const room = most * TEXTS_AT_THE_LIMIT;
  return { room, count: (text) => count(text) + (count(text) > most ? room : 0) };
}

/** A script's return type is made from `outputSchema`, and a host that checks no result can do with it for any call. */
export function keepsSchemasForScripts({ reader, checksOutputSchema }: Traits): boolean {
  return reader === "either" && !checksOutputSchema;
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
