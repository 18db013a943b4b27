// The first round of `toolpipe probe`, which finds out which parts of a short result reach the model. Each
// part has a random mark for the model to report. If it reports a mark in `_meta`, the host shows it raw
// JSON.
import type { ContentBlock, ToolResult } from "@toolpipe/core";
import { PROBE_KEY } from "@toolpipe/core/internal";
import { addedText } from "@toolpipe/core/kit";
import type { HostProfile } from "@toolpipe/hosts";
import { drawDigits } from "./digits.js";
import { newMark, newNumber, type ProbeRounds, type ProbeSample } from "./marks.js";

/** Whether the model saw each of a sample's marks; `undefined` if it never asked for the sample. */
type MarksSeen<Name extends string> = Record<Name, boolean> | undefined;

/** A sample whose marks are named by where they are in the result. */
interface NamedSample<Name extends string> extends ProbeSample {
  byName: Record<Name, string>;
}

/**
 * Makes a sample with a new mark for each name. The mark named `drawn` is a number, to be drawn in an image.
 */
function newSample<Name extends string>(
  names: Name[],
  make: (marks: Record<Name, string>) => ToolResult,
): NamedSample<Name> {
  const entries = names.map((name) => [name, name === "drawn" ? newNumber() : newMark()] as const);
  const byName = Object.fromEntries(entries) as Record<Name, string>;
  return { result: make(byName), marks: entries.map(([, mark]) => mark), byName };
}

function seenIn<Name extends string>(
  reported: ReadonlySet<string>,
  { byName, wasSent }: NamedSample<Name>,
): MarksSeen<Name> {
  const entries = Object.entries<string>(byName).map(([name, mark]) => [name, reported.has(mark)] as const);
  return wasSent ? (Object.fromEntries(entries) as Record<Name, boolean>) : undefined;
}

const textWithMark = (mark: string): ContentBlock => addedText(`Here is a mark: ${mark}.`);
const metaWithMark = (mark: string) => ({ _meta: { [PROBE_KEY]: mark } });
const link = (mark: string): ContentBlock => ({
  type: "resource_link",
  uri: `probe:///${mark}`,
  name: "A link",
});
const embeddedText = (mark: string, name: string): ContentBlock => ({
  type: "resource",
  resource: { uri: `probe:///${name}`, mimeType: "text/plain", text: `Here is a mark: ${mark}.` },
});
const image = ({ drawn }: { drawn: string }): ContentBlock => ({
  type: "image",
  mimeType: "image/png",
  data: drawDigits(drawn),
});

/** A sample with both text and structured content, and `_meta` on the block and on the result. */
function textAndData(isError: boolean): NamedSample<"text" | "data" | "blockMeta" | "resultMeta"> {
  return newSample(["text", "data", "blockMeta", "resultMeta"], ({ text, data, blockMeta, resultMeta }) => ({
    content: [{ ...textWithMark(text), ...metaWithMark(blockMeta) }],
    structuredContent: { mark: data },
    ...metaWithMark(resultMeta),
    ...(isError && { isError }),
  }));
}

/**
 * A sample with a text and then the block under test. If the text is missing too, the host has failed the
 * whole call.
 */
function besideText<Name extends string>(
  names: Name[],
  block: (marks: Record<Name, string>) => ContentBlock,
  isError = false,
): NamedSample<Name | "text" | "meta"> {
  return newSample([...names, "text", "meta"], (marks) => ({
    content: [textWithMark(marks.text), { ...block(marks), ...metaWithMark(marks.meta) }],
    ...(isError && { isError }),
  }));
}

/** A sample of two texts. The model sees the `joined` mark only if the host joins them with no separator. */
function twoBlocks(): NamedSample<"apart" | "joined"> {
  const [apart, end] = [newMark(), "QX"];
  const joined = apart + end;
  const texts = [`This text ends with a mark: ${apart}`, `${end} is how the next text begins.`];
  const content = texts.map((text) => addedText(text));
  return { result: { content }, marks: [apart, joined], byName: { apart, joined } };
}

function newForms() {
  return {
    plain: newSample(["text"], ({ text }) => ({ content: [textWithMark(text)] })),
    withData: textAndData(false),
    errorWithData: textAndData(true),
    link: besideText(["body"], ({ body }) => link(body)),
    embeddedText: besideText(["body", "uri"], ({ body, uri }) => embeddedText(body, uri)),
    image: besideText(["drawn"], image),
    embeddedImage: besideText(["drawn"], ({ drawn }) => ({
      type: "resource",
      resource: { uri: "probe:///number.png", mimeType: "image/png", blob: drawDigits(drawn) },
    })),
    errorImage: besideText(["drawn"], image, true),
    errorBlocks: newSample(["text", "link", "embeddedText"], (marks) => ({
      content: [textWithMark(marks.text), link(marks.link), embeddedText(marks.embeddedText, "text")],
      isError: true,
    })),
    imageAndData: newSample(["drawn", "data"], (marks) => ({
      content: [image(marks)],
      structuredContent: { mark: marks.data },
    })),
    jsonArray: newSample(["text"], ({ text }) => ({ content: [addedText(JSON.stringify([text]))] })),
    twoBlocks: twoBlocks(),
  };
}

function whatIsShown(seen: MarksSeen<"text" | "data">): HostProfile["shows"] {
  if (seen?.text) return seen.data ? "both" : "content";
  return seen?.data ? "structured" : undefined;
}

/**
 * Works out what the host does with one kind of block, from the marks that the model saw. The model gets its
 * raw "json", "reads" it, or gets it "bare" of its URI; or the host "drops" it or "fails" the call.
 */
function treatmentOf(
  seen: Partial<MarksSeen<"text" | "meta" | "body" | "drawn" | "uri">>,
): HostProfile["link"] {
  if (!seen) return undefined;
  if (seen.meta) return "json";
  if (seen.body || seen.drawn) return seen.uri === false ? "bare" : "reads";
  return seen.text ? "drops" : "fails";
}

const KINDS = ["image", "link", "embeddedText", "embeddedImage"] as const;
type ProbedBlockKind = (typeof KINDS)[number];

/**
 * Returns the kinds of block that reach the model in an error result, or `undefined` if that is what a
 * profile assumes by default.
 */
function errorBlocksOf(
  treatments: Pick<HostProfile, ProbedBlockKind>,
  blocks: MarksSeen<"text" | "link" | "embeddedText">,
  withImage: MarksSeen<"text" | "drawn">,
  errorShows: HostProfile["errorShows"],
): HostProfile["errorBlocks"] {
  if (!blocks?.text || !withImage?.text) return undefined;
  const seen = { image: withImage.drawn, link: blocks.link, embeddedText: blocks.embeddedText };
  const kinds = Object.keys(seen) as (keyof typeof seen)[];
  const isLost = (kind: keyof typeof seen): boolean => treatments[kind] !== "drops" && !seen[kind];
  // By default an error that is shown as JSON has no image, and any other error keeps the blocks that a
  // success keeps.
  const differs = errorShows === "json" ? seen.image : kinds.some(isLost);
  return differs ? kinds.filter((kind) => seen[kind]) : undefined;
}

/**
 * Measures the host's traits that short results reveal. Returns `undefined` if the model did not report even
 * a plain text.
 */
export function* measureForms(): ProbeRounds<HostProfile | undefined> {
  const forms = newForms();
  const reported = yield Object.values(forms);
  const seen = <Name extends string>(each: NamedSample<Name>): MarksSeen<Name> => seenIn(reported, each);
  if (!seen(forms.plain)?.text) return undefined;
  const [usual, error] = [seen(forms.withData), seen(forms.errorWithData)];
  const shows = whatIsShown(usual);
  if (usual?.blockMeta) return { shows, showsJson: usual.resultMeta ? "result" : "content" };

  const errorShows = error?.blockMeta ? "json" : whatIsShown(error);
  const treatments: Pick<HostProfile, ProbedBlockKind> = Object.fromEntries(
    KINDS.map((kind) => [kind, treatmentOf(seen<string>(forms[kind]))]),
  );
  return {
    shows,
    errorShows: errorShows === shows ? undefined : errorShows,
    keepsMedia:
      shows === "structured" && treatments.image === "reads" ? seen(forms.imageAndData)?.drawn : undefined,
    ...treatments,
    errorBlocks: errorBlocksOf(treatments, seen(forms.errorBlocks), seen(forms.errorImage), errorShows),
    // A host that parses a first text as structured content fails the call on a JSON array, so its mark is
    // not seen.
    parsesFirstText: seen(forms.jsonArray)?.text === false || undefined,
    blockSeparator: seen(forms.twoBlocks)?.joined ? "" : undefined,
  };
}
