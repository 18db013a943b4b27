// A recorded call, as the page shows it when it is opened.

import type { RecordedCall } from "../record/format.js";
import { callerInWords, durationInWords, sizeInWords } from "../record/words.js";
import type { CallDetails, Side, Size } from "./page/data.js";
import { jsonPart } from "./parts.js";
import { type FullSide, isOfUnknownSource, type Sides } from "./sides.js";

const FIELDS: Record<string, string> = {
  arguments: "The arguments were",
  original: "What the server sent was",
  originalError: "The server's error was",
  result: "What the host was given was",
  error: "The error was",
  errorData: "The error's data was",
  changes: "The list of changes was",
};

export function detailsOf(call: RecordedCall, { sent, given, model }: Sides): CallDetails {
  const { server, shortened = [], moreChanges } = call;
  // An image is on both sides as a rule, and is in the page once.
  const bodies = new Map<string, number>();
  const indexOf = (body: string): number => bodies.get(body) ?? bodies.set(body, bodies.size).size - 1;
  const packed = ({ title, notes, parts }: Omit<FullSide, "size">): Side => ({
    title,
    notes,
    parts: parts.map(({ kind, label, body, mimeType, uri }) => ({
      kind,
      label,
      body: body === undefined ? body : indexOf(body),
      mimeType,
      uri,
    })),
  });
  return {
    facts: [
      ["Took", durationInWords(call.durationMs)],
      ...(server === undefined ? [] : [["Server", server] as [string, string]]),
      ["Client", callerInWords(call)],
      ...sizeAsFact("From the server", sent.size),
      ...sizeAsFact(model ? "To the model" : "To the host", (model ?? given).size),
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
    sent: packed(sent),
    got: packed(model ?? given),
    given: model && packed(given),
    stages: stagesOf(call),
    noChanges: isOfUnknownSource(call)
      ? "Changes to an error were not recorded."
      : `No stage changed the ${call.outcome === "failed" ? "error" : "result"}.`,
    bodies: [...bodies.keys()],
  };
}

function sizeAsFact(name: string, { text, media }: Size): [string, string][] {
  const kinds = [text > 0 && `${sizeInWords(text)} of text`, media > 0 && `${sizeInWords(media)} of media`];
  return text + media > 0 ? [[name, kinds.filter(Boolean).join(", ")]] : [];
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
