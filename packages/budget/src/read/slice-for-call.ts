// Extracts the slice of a stored result that a reference such as `toolpipe://store/ID?jq=…` names, for the
// `references` middleware to pass to a tool. The tool gets it as data, so it has no notes. Output that a
// model would recognise as a mistake, such as `null`, is refused.

import { innerDepthOf, type Segment, type Slicer, segmentsOf, textAsSent } from "@toolpipe/core/internal";
import { addedText } from "@toolpipe/core/kit";
import type { CutContext } from "../cut/shorten.js";
import { jqAnswer } from "./jq-answer.js";
import { innerText } from "./open-stored.js";
import { readQuery } from "./query.js";
import { StoredText } from "./stored-text.js";
import { excerptFor } from "./text-answer.js";
import { type ParsedUriQuery, parseUriQuery } from "./uri-query.js";

const SLICES = ["jq", "lines", "page"];

export async function sliceForCall(
  { result, id, query: written }: Parameters<Slicer>[0],
  cutContext: Pick<CutContext, "settings" | "context">,
): ReturnType<Slicer> {
  const address: ParsedUriQuery = written === undefined ? { values: {} } : parseUriQuery(written);
  if (address.fault || Object.keys(address.values).some((name) => !SLICES.includes(name)))
    return { refusal: "A reference takes one of ?jq=, ?lines= and ?page=. An & in a value is written %26." };
  if (address.isGuess) return { refusal: "Its + may be a plus or a space. Write %2B or %20." };
  const query = readQuery({ ...address.values, id });
  if (typeof query === "string") return { refusal: query };
  // An empty value counts as absent, so the tool would get the whole result by mistake.
  if (Object.values(address.values).includes("")) return { refusal: "Its query is empty." };

  const outer = segmentsOf(result);
  const stored = await innerText(new StoredText(result, outer), id, cutContext.context);
  if ("refusal" in stored) return stored;
  const segments: Segment[] =
    innerDepthOf(id) > 0 ? segmentsOf({ content: [addedText(stored.text)] }) : outer;
  const excerpt = excerptFor(stored.text, query);
  if (typeof excerpt === "string") return { refusal: excerpt };
  if (query.jq === undefined)
    return { text: textAsSent(segments, excerpt?.start, excerpt?.end), remarks: [] };

  // `note` is set if the program reads a field that doesn't exist.
  const {
    text,
    note,
    isError,
    isEmpty,
    remarks = [],
  } = await jqAnswer([stored], excerpt, query.jq, cutContext);
  if (isError || isEmpty) return { refusal: text };
  if (note !== undefined || text === "null") return { refusal: note ?? "The query gave null." };
  // jq writes each output on one line. Strings are passed on without their quotes.
  const outputs = text.split("\n").map((line): string => (line.startsWith('"') ? JSON.parse(line) : line));
  return { text: outputs.join("\n"), remarks };
}
