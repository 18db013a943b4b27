// Builds the data that the page of `toolpipe view` shows when a call is opened.

import type { RecordedCall } from "../record/format.js";
import { callerInWords, durationInWords, sizeInWords } from "../record/words.js";
import type { CallDetails, CallSide, DisplaySize } from "./page/data.js";
import { jsonPart } from "./parts.js";
import { type CallSides, type FullSide, isOfUnknownSource } from "./sides.js";

/** For each field that the recorder may shorten, the start of the sentence that says so. */
const FIELDS: Record<string, string> = {
  arguments: "The arguments were",
  original: "What the server sent was",
  originalError: "The server's error was",
  result: "What the host was given was",
  error: "The error was",
  errorData: "The error's data was",
  changes: "The list of changes was",
};

export function detailsOf(call: RecordedCall, { sent, given, model }: CallSides): CallDetails {
  const { server, shortened = [], moreChanges } = call;
  // Each distinct body is stored once, since an image is usually both in what was sent and in what the model
  // got.
  const bodies = new Map<string, number>();
  const indexOf = (body: string): number => bodies.get(body) ?? bodies.set(body, bodies.size).size - 1;
  const packed = ({ title, notes, parts }: Omit<FullSide, "size">): CallSide => ({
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
    noChangesText: isOfUnknownSource(call)
      ? "Changes to an error were not recorded."
      : `No stage changed the ${call.outcome === "failed" ? "error" : "result"}.`,
    bodies: [...bodies.keys()],
  };
}

function sizeAsFact(name: string, { text, media }: DisplaySize): [string, string][] {
  const kinds = [text > 0 && `${sizeInWords(text)} of text`, media > 0 && `${sizeInWords(media)} of media`];
  return text + media > 0 ? [[name, kinds.filter(Boolean).join(", ")]] : [];
}

/** Groups the changes by the stage that made them and its reason, in the order in which they were made. */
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
