// Decides which backend results belong to a served call (a tool call that this process is handling), so that
// only their `_meta` is forwarded to its caller. While several callers overlap, async context can't be
// trusted for that. The evidence is then that the served call's result contains the backend result's content.

import type { Meta, ToolCall, ToolResult } from "@toolpipe/core";
import { blocksOf, bodyOf, isRecord, jsonEqual, mapBlocks, stringifyExact } from "@toolpipe/core/kit";
import {
  type BackendResult,
  type BlockFingerprint,
  logicalTime,
  oldestOpenCall,
  type ServedCall,
} from "./served-call.js";

/** A text with fewer characters than this, such as "ok", may be in a result by chance. */
const MIN_DISTINCTIVE_LENGTH = 16;
/** The most entries that `recentContents` holds. */
const MAX_REMEMBERED = 100_000;
/** How many characters from each end of a block go into its fingerprint. */
const END_LENGTH = 128;

/**
 * The content of recent backend results, for all callers, oldest first. An entry has the `_meta` that the
 * content last came with, the time of that (`at`), and the last time that it came with a different `_meta`
 * (`differedAt`). Times are those of `logicalTime`.
 */
const recentContents = new Map<string, { meta: Meta | undefined; at: number; differedAt: number }>();
/** The time of the newest entry evicted from `recentContents`. Any content may have been seen up to then. */
let evictedAt = 0;
/** For each block object made by `withTrackedBlocks`: the `_meta` and the time of its backend result. */
const blockOrigins = new WeakMap<object, { meta: Meta; at: number }>();

/**
 * Returns the fingerprints of a result's blocks, or of its structured content if no block has text or data.
 */
function fingerprintsOf(result: ToolResult): BlockFingerprint[] {
  const bodies = (blocksOf(result) ?? []).flatMap((block) => bodyOf(block) || []);
  if (bodies.length === 0 && result.structuredContent !== undefined)
    bodies.push(stringifyExact(result.structuredContent) ?? "");
  return bodies.map((body) => ({
    length: body.length,
    key: JSON.stringify([body.length, body.slice(0, END_LENGTH), body.slice(END_LENGTH).slice(-END_LENGTH)]),
  }));
}

/** A key for a whole result: its number of fingerprints, and the first and last of them. */
const keyOf = (content: BlockFingerprint[]): string =>
  `${content.length}${content[0]?.key}${content.at(-1)?.key}`;

const lengthOf = (content: BlockFingerprint[]): number =>
  content.reduce((sum, { length }) => sum + length, 0);

/**
 * Records a backend result in `recentContents`, and returns its fingerprints. Every caller's results are
 * recorded, since content that has come with two different `_meta` values is no evidence for either. Entries
 * from before the oldest open call are evicted.
 */
export function recordBackendResult(result: ToolResult, meta: Meta | undefined): BlockFingerprint[] {
  const content = fingerprintsOf(result);
  const key = keyOf(content);
  const last = recentContents.get(key);
  // Content with no entry may have had one that was evicted, so it is assumed to have differed then.
  const differedAt = !last ? evictedAt : jsonEqual(last.meta, meta) ? last.differedAt : last.at;
  recentContents.delete(key);
  const neededSince = oldestOpenCall()?.startedAt ?? Infinity;
  for (const [oldKey, { at }] of recentContents) {
    if (at >= neededSince && recentContents.size < MAX_REMEMBERED) break;
    recentContents.delete(oldKey);
    evictedAt = at;
  }
  recentContents.set(key, { meta, at: logicalTime(), differedAt });
  return content;
}

/**
 * Whether a backend result has a short text that contains one of its call's arguments and something more, as
 * "for ann" does. Such a text is unlikely to be repeated by chance, whereas any handler may return a fixed
 * word or a bare argument.
 */
export function quotesArgument({ arguments: given }: ToolCall, result: ToolResult): boolean {
  const values = Object.values(isRecord(given) ? given : {})
    .filter((value) => typeof value === "number" || (typeof value === "string" && value !== ""))
    .map(String);
  return (blocksOf(result) ?? []).some((block) => {
    const text = bodyOf(block) ?? "";
    return (
      text.length < MIN_DISTINCTIVE_LENGTH && values.some((value) => text !== value && text.includes(value))
    );
  });
}

/**
 * Copies a backend result's blocks and remembers the copies. If one of these objects turns up in a served
 * call's result, that proves that the handler built its result from this backend result.
 */
export function withTrackedBlocks(result: ToolResult, meta: Meta): ToolResult {
  const origin = { meta, at: logicalTime() };
  return mapBlocks(result, (block) => {
    if (!isRecord(block)) return block;
    const copy = { ...block };
    blockOrigins.set(copy, origin);
    return copy;
  });
}

/**
 * Sorts the `_meta` of a served call's backend results. `own` has those that are known to belong to the call.
 * `leftOff` has those that arrived in its async context, with no evidence that they belong to it. `result` is
 * what the call's handler returned.
 */
export function backendMetaFor(
  served: ServedCall,
  result: ToolResult | undefined,
): { own: Meta[]; leftOff: Meta[] } {
  const byIdentity = (blocksOf(result as ToolResult) ?? []).flatMap((block) => {
    const origin = blockOrigins.get(block);
    return origin && origin.at >= served.startedAt ? [origin.meta] : [];
  });
  // If no `_meta` is in doubt, all of it is the call's own, and the evidence needn't be gathered.
  const isOwn = served.backendResults.some(({ meta, doubt }) => meta && doubt) && evidenceIn(result, served);
  const own: Meta[] = [];
  const leftOff: Meta[] = [];
  for (const backendResult of served.backendResults) {
    if (backendResult.meta) (!isOwn || isOwn(backendResult) ? own : leftOff).push(backendResult.meta);
  }
  return { own: [...own, ...byIdentity], leftOff };
}

/**
 * Returns a function that says whether the handler's `result` shows that a backend result belongs to
 * `served`.
 */
function evidenceIn(
  result: ToolResult | undefined,
  served: ServedCall,
): (backendResult: BackendResult) => boolean {
  const inResult = new Set((isRecord(result) ? fingerprintsOf(result) : []).map(({ key }) => key));
  const isUsed = ({ doubt }: BackendResult): boolean =>
    !doubt || (doubt.content.length > 0 && doubt.content.every(({ key }) => inResult.has(key)));
  // A backend result that the handler did not use may be another caller's, and then so may any of the others.
  // Short texts therefore count as evidence only if the handler used them all.
  const areAllUsed = served.backendResults.every(isUsed);
  return (backendResult) => {
    if (!backendResult.doubt) return true;
    const { content, hadServedArguments, hasQuotedArgument } = backendResult.doubt;
    if (!isUsed(backendResult)) return false;
    if (hadServedArguments) return true;
    // The same content with a different `_meta`, while this call was open, can't show which of the two was
    // used.
    const isAmbiguous = (recentContents.get(keyOf(content))?.differedAt ?? Infinity) >= served.startedAt;
    return !isAmbiguous && ((areAllUsed && hasQuotedArgument) || lengthOf(content) >= MIN_DISTINCTIVE_LENGTH);
  };
}
