// A recorded call, as the page shows it.

import { isComplete, type Tool, type ToolResult } from "@toolpipe/core";
import { isRecord } from "@toolpipe/core/kit";
import { lossesOn, shownOn } from "@toolpipe/hosts";
import { profileNamed, type TitledProfile } from "../profiles.js";
import type { RecordedCall } from "../record/format.js";
import { callerInWords, durationInWords, outcomeInWords, sizeInWords } from "../record/words.js";
import type { CallDetails, CallSummary, Part, Side } from "./page/data.js";
import { jsonPart, partOfBlock, partsOfResult } from "./parts.js";

const FIELDS: Record<string, string> = {
  arguments: "The arguments were",
  original: "What the server sent was",
  result: "What the host was given was",
  error: "The error was",
  changes: "The list of changes was",
};

/** The host that read the result: the one that was recognised, or else the one that `--host` named. */
function readerOf({ host, profile, traits }: RecordedCall): TitledProfile | undefined {
  return profileNamed(host ?? profile ?? "", traits);
}

export function summaryOf(call: RecordedCall): CallSummary {
  return {
    tool: String(call.tool),
    time: call.time,
    caller: readerOf(call)?.title ?? String(call.caller.client ?? "no name"),
    outcome: outcomeInWords(call),
    duration: durationInWords(call.durationMs),
    isUsual: call.outcome === "ok" && !call.isEmpty,
    isError: call.outcome === "error" || call.outcome === "failed",
    // A stage that answers by itself has changed nothing of a server's.
    isChanged: call.sizes.original !== undefined && call.changes?.length !== 0,
  };
}

export function detailsOf(call: RecordedCall): CallDetails {
  const { server, sizes, shortened = [], moreChanges } = call;
  // An image is on both sides as a rule, and is in the page once.
  const bodies = new Map<string, number>();
  const indexOf = (body: string): number => bodies.get(body) ?? bodies.set(body, bodies.size).size - 1;
  const packed = ({ parts, ...side }: Side<string>): Side => ({
    ...side,
    parts: parts.map(({ body, ...part }) => ({ ...part, body: body === undefined ? body : indexOf(body) })),
  });
  const size = (name: string, bytes?: number): [string, string][] =>
    bytes === undefined ? [] : [[name, sizeInWords(bytes)]];
  const given = givenSide(call);
  const got = modelSide(call);
  return {
    facts: [
      ["Took", durationInWords(call.durationMs)],
      ...(server === undefined ? [] : [["Server", server] as [string, string]]),
      ["Client", callerInWords(call)],
      ...size("From the server", sizes.original),
      ...size("To the host", sizes.result),
    ],
    notes: [
      ...shortened.map(
        (field) => `${FIELDS[field]} too large to be recorded whole; --max-file-bytes allows more.`,
      ),
      ...(moreChanges ? [`The stages made ${moreChanges} more changes than are listed.`] : []),
    ],
    arguments: packed({
      title: "Arguments",
      notes: [],
      parts: [jsonPart("arguments", call.arguments ?? {})],
    }),
    sent: packed(sentSide(call)),
    got: packed(got ?? given),
    given: got && packed(given),
    stages: stagesOf(call),
    bodies: [...bodies.keys()],
  };
}

function sentSide(call: RecordedCall): Side<string> {
  const title = "The server sent";
  if (call.outcome === "pending") return { title, notes: [], parts: partsOf(call.result) };
  if (call.sizes.original === undefined) {
    const isAnswered = call.outcome === "ok" || call.outcome === "error";
    return { title, notes: [isAnswered ? "No result: a stage gave the answer." : "No result."], parts: [] };
  }
  const hasOwn = call.original !== undefined || call.shortened?.includes("original");
  const original = hasOwn ? call.original : (call.result as ToolResult | undefined);
  const host = readerOf(call);
  const losses = host && !call.script && hasOwn && isRecord(original) ? lossesOn(host, original) : [];
  return {
    title,
    notes: [
      ...(call.isEmpty
        ? ["The result is empty: it has no text, no other block and no structured content."]
        : []),
      ...(losses.length > 0 ? [`Without toolpipe, ${host?.title} ${losses.join("; ")}.`] : []),
    ],
    parts: partsOf(original),
  };
}

function givenSide(call: RecordedCall): Side<string> {
  const { outcome, error, errorType, result } = call;
  const title = "The host was given";
  if (outcome === "cancelled")
    return { title, notes: ["Nothing: the host had cancelled the call."], parts: [] };
  if (outcome === "failed")
    return {
      title,
      notes: [],
      parts: [{ kind: "text", label: `the error ${errorType}`, body: error ?? "" }],
    };
  const note =
    outcome === "pending"
      ? "A task or a request for input. The result comes later, as a call of its own."
      : call.script
        ? "A script read this result. The model got only what the script printed."
        : !readerOf(call) &&
          "This client has no profile, so what it gave its model is not known. toolpipe probe measures it.";
  return { title, notes: note ? [note] : [], parts: partsOf(result) };
}

/** Gives `undefined` if there was no result for a model. */
function modelSide(call: RecordedCall): Side<string> | undefined {
  const { result, definition } = call;
  if (!isRecord(result) || !isComplete(result)) return undefined;
  const host = readerOf(call);
  if (!host || call.script) return undefined;
  const tool = { name: call.tool, ...definition } as Tool;
  const [parts, losses] = [shownOn(host, result, tool).map(partOfBlock), lossesOn(host, result, tool)];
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
  };
}

function partsOf(result: unknown): Part[] {
  return result === undefined ? [] : partsOfResult(result as ToolResult);
}

/** The changes in the order in which they were made, with those of one stage together. */
function stagesOf({ changes = [] }: RecordedCall): CallDetails["stages"] {
  const stages: CallDetails["stages"] = [];
  for (const { middleware = "", reason, kind, path } of changes) {
    const last = stages.at(-1);
    if (last?.name !== middleware || last.reason !== reason)
      stages.push({ name: middleware, reason, changes: [] });
    stages.at(-1)?.changes.push(`${kind} ${path || "the whole result"}`);
  }
  return stages;
}
