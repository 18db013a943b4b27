// Builds the three sides of a recorded call for `toolpipe view`: what the server sent, what the host was
// given, and what the model got. The proxy never sees the last, so it is worked out from the host's profile.

import { isComplete, type Tool, type ToolResult } from "@toolpipe/core";
import { toBase64 } from "@toolpipe/core/internal";
import { blocksOf, isRecord, mapStrings, payloadOf } from "@toolpipe/core/kit";
import { lossesOn, shownOn } from "@toolpipe/hosts";
import { profileNamed, type TitledProfile } from "../profiles.js";
import type { RecordedCall } from "../record/format.js";
import { truncatedCharacterCount, withoutTruncationMarkers } from "../record/shorten.js";
import type { DisplaySize } from "./page/data.js";
import { jsonPart, partOfBlock, partsOfResult, type SizedPart } from "./parts.js";

export interface FullSide {
  title: string;
  notes: string[];
  parts: SizedPart[];
  size: DisplaySize;
}

export interface CallSides {
  sent: FullSide;
  given: FullSide;
  /** Absent if no model read a result, or if the host is not known. */
  model?: FullSide;
}

const SENT = "The server sent";

/**
 * Returns the profile of the host that read the result: the host that was recognised, or else the one that
 * `--host` named.
 */
export function hostProfileOf({ host, profile, traits }: RecordedCall): TitledProfile | undefined {
  return profileNamed(host ?? profile ?? "", traits);
}

export function sidesOf(call: RecordedCall): CallSides {
  const given = givenSide(call);
  return { sent: sentSide(call, given), given, model: modelSide(call) };
}

/**
 * Whether the recording doesn't say where a failed call's error came from, because its line has no
 * `whyNoOriginal`.
 */
export function isOfUnknownSource({ outcome, sizes, whyNoOriginal }: RecordedCall): boolean {
  return outcome === "failed" && sizes.original === undefined && whyNoOriginal === undefined;
}

function sentSide(call: RecordedCall, given: FullSide): FullSide {
  const { original, sizes, shortened = [] } = call;
  // A "pending" call got a task or a request for input, and has no result yet.
  if (call.outcome === "pending") return { ...given, title: SENT, notes: [] };
  if (sizes.original === undefined) return withoutResult(call, given);
  const empty = call.isEmpty
    ? ["The result is empty: it has no text, no other block and no structured content."]
    : [];
  // The recorder leaves `original` out if no stage changed the result.
  if (original === undefined && !shortened.includes("original"))
    return { ...given, title: SENT, notes: empty };
  const host = hostProfileOf(call);
  const losses =
    host && !call.script && isRecord(original) ? lossesOn(host, withValidBase64(original).result) : [];
  const notes = [
    ...empty,
    ...(losses.length > 0 ? [`Without toolpipe, ${host?.title} ${losses.join("; ")}.`] : []),
  ];
  return { title: SENT, notes, ...resultIn(call, "original") };
}

/** Returns the server's side of a call for which the server gave no result, with a note that says why. */
function withoutResult(call: RecordedCall, given: FullSide): FullSide {
  const { whyNoOriginal, outcome, originalError, shortened } = call;
  const saying = (note: string, parts: SizedPart[] = []): FullSide => ({
    title: SENT,
    notes: [note],
    parts,
    size: sizeOf(whyNoOriginal === "error" ? parts : [], !!shortened),
  });
  const ownError = (): SizedPart[] => {
    if (originalError) return partsOfError(originalError.code, originalError.message, originalError.data);
    return shortened?.includes("originalError") ? [] : given.parts;
  };
  if (whyNoOriginal === "error") return saying("An error, in place of a result.", ownError());
  if (whyNoOriginal === "unreachable")
    return saying(
      "No answer: the server stopped or could not be reached. toolpipe made this error to say so.",
      ownError(),
    );
  if (outcome === "cancelled") return saying("No answer: the host gave up on the call first.");
  if (whyNoOriginal === "unanswered") return saying("No answer in time, so a stage gave one.");
  if (whyNoOriginal === "not-called")
    return saying("Nothing: the server was not called, and toolpipe gave the answer.");
  return saying(
    isOfUnknownSource(call)
      ? "No result. The toolpipe that recorded this call did not note where its error came from, nor the error's data."
      : "No result: a stage gave the answer.",
  );
}

function givenSide(call: RecordedCall): FullSide {
  const { outcome, error, errorType, errorData } = call;
  const title = "The host was given";
  if (outcome === "cancelled") {
    const parts: SizedPart[] = error
      ? [{ kind: "text", label: "why it was cancelled", body: error, isNotForModel: true }]
      : [];
    return { title, notes: ["Nothing: the host had cancelled the call."], parts, size: sizeOf(parts, false) };
  }
  if (outcome === "failed") {
    const parts = partsOfError(errorType, error, errorData);
    return { title, notes: [], parts, size: sizeOf(parts, !!call.shortened) };
  }
  const note =
    outcome === "pending"
      ? "A task or a request for input. The result comes later, as a call of its own."
      : call.script
        ? "A script read this result. The model got only what the script printed."
        : !hostProfileOf(call) &&
          "This client has no profile, so what it gave its model is not known. toolpipe probe measures it.";
  return { title, notes: note ? [note] : [], ...resultIn(call, "result") };
}

function modelSide(call: RecordedCall): FullSide | undefined {
  const host = hostProfileOf(call);
  if (!host || call.script || !isRecord(call.result) || !isComplete(call.result)) return undefined;
  const tool = { name: call.tool, ...call.definition } as Tool;
  const { result, asRecorded } = withValidBase64(call.result);
  const parts = asRecorded(shownOn(host, result, tool)).map(partOfBlock);
  const losses = lossesOn(host, result, tool);
  const isMeasured = Object.values(host.sources ?? {}).some(({ basis }) => basis === "measured");
  return {
    title: `The model got${result.isError ? " an error" : ""}, on ${host.title}`,
    notes: [
      ...(losses.length > 0 ? [`${host.title} ${losses.join("; ")}.`] : []),
      ...(parts.length === 0 ? ["Nothing of the result."] : []),
      ...(isMeasured || call.traits
        ? []
        : [`${host.title} has not been measured, and may lose more than is known.`]),
    ],
    parts,
    size: sizeOf(parts, !!call.shortened),
  };
}

/**
 * Replaces each payload that the recorder has truncated with valid base64, so that no host is wrongly said to
 * refuse it. `asRecorded` puts the truncated text back.
 */
function withValidBase64(recorded: ToolResult): { result: ToolResult; asRecorded<T>(value: T): T } {
  const starts = new Map<string, string>();
  for (const block of blocksOf(recorded) ?? []) {
    const data = payloadOf(block)?.data;
    if (data?.endsWith("]") && truncatedCharacterCount(data) > 0) {
      const start = withoutTruncationMarkers(data);
      starts.set(data, toBase64(start.slice(0, start.length - (start.length % 4))) ?? data);
    }
  }
  const swapped = <T>(value: T, pairs: Map<string, string>): T =>
    pairs.size === 0 ? value : (mapStrings(value, (text) => pairs.get(text) ?? text) as T);
  const back = new Map([...starts].map(([data, start]) => [start, data]));
  return { result: swapped(recorded, starts), asRecorded: (value) => swapped(value, back) };
}

function resultIn(call: RecordedCall, field: "original" | "result"): Pick<FullSide, "parts" | "size"> {
  const result = call[field];
  // If the recorder left the result out, only the size of its JSON is known.
  if (result === undefined) return { parts: [], size: { text: call.sizes[field] ?? 0, media: 0 } };
  const parts = partsOfResult(result as ToolResult);
  return { parts, size: sizeOf(parts, !!call.shortened) };
}

function partsOfError(type: string | number | undefined, message = "", data?: unknown): SizedPart[] {
  return [
    { kind: "text", label: `the error ${type ?? ""}`.trim(), body: message },
    ...(data === undefined ? [] : [jsonPart("the error's data", data)]),
  ];
}

/**
 * Adds up the parts' sizes. With `isShortened`, the characters that the recorder truncated are counted too.
 */
function sizeOf(parts: SizedPart[], isShortened: boolean): DisplaySize {
  const size = { text: 0, media: 0 };
  for (const { body = "", mediaBytes, isNotForModel } of parts) {
    if (mediaBytes !== undefined) size.media += mediaBytes;
    else if (!isNotForModel)
      size.text += isShortened
        ? Buffer.byteLength(withoutTruncationMarkers(body)) + truncatedCharacterCount(body)
        : Buffer.byteLength(body);
  }
  return size;
}
