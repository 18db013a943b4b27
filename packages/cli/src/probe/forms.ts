// Which parts of a short result reach the model. A mark in `_meta` tells whether the host shows JSON instead.
import type { ContentBlock, ToolResult } from "@toolpipe/core";
import { PROBE_KEY } from "@toolpipe/core/internal";
import { addedText } from "@toolpipe/core/kit";
import type { HostProfile } from "@toolpipe/hosts";
import { drawDigits } from "./digits.js";
import { newMark, newNumber, type Rounds, type Sample } from "./marks.js";

/** Whether the model saw each of a sample's marks; `undefined` if it never asked for the sample. */
type Seen<Name extends string> = Record<Name, boolean> | undefined;

interface Form<Name extends string> extends Sample {
  byName: Record<Name, string>;
}

/** Makes a sample with a new mark for each name. The one that is named `drawn` is a number, for an image. */
function form<Name extends string>(
  names: Name[],
  make: (marks: Record<Name, string>) => ToolResult,
): Form<Name> {
  const entries = names.map((name) => [name, name === "drawn" ? newNumber() : newMark()] as const);
  const byName = Object.fromEntries(entries) as Record<Name, string>;
  return { result: make(byName), marks: entries.map(([, mark]) => mark), byName };
}

function seenIn<Name extends string>(
  reported: ReadonlySet<string>,
  { byName, wasSent }: Form<Name>,
): Seen<Name> {
  const entries = Object.entries<string>(byName).map(([name, mark]) => [name, reported.has(mark)] as const);
  return wasSent ? (Object.fromEntries(entries) as Record<Name, boolean>) : undefined;
}

const say = (mark: string): ContentBlock => addedText(`Here is a mark: ${mark}.`);
const hidden = (mark: string) => ({ _meta: { [PROBE_KEY]: mark } });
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

function halves(isError: boolean): Form<"text" | "data" | "blockMeta" | "resultMeta"> {
  return form(["text", "data", "blockMeta", "resultMeta"], ({ text, data, blockMeta, resultMeta }) => ({
    content: [{ ...say(text), ...hidden(blockMeta) }],
    structuredContent: { mark: data },
    ...hidden(resultMeta),
    ...(isError && { isError }),
  }));
}

/** A block after a text, whose absence shows that the host has failed the whole call. */
function besideText<Name extends string>(
  names: Name[],
  block: (marks: Record<Name, string>) => ContentBlock,
  isError = false,
): Form<Name | "text" | "meta"> {
  return form([...names, "text", "meta"], (marks) => ({
    content: [say(marks.text), { ...block(marks), ...hidden(marks.meta) }],
    ...(isError && { isError }),
  }));
}

function twoBlocks(): Form<"apart" | "joined"> {
  const [apart, end] = [newMark(), "QX"];
  const joined = apart + end;
  const texts = [`This text ends with a mark: ${apart}`, `${end} is how the next text begins.`];
  const content = texts.map((text) => addedText(text));
  return { result: { content }, marks: [apart, joined], byName: { apart, joined } };
}

function newForms() {
  return {
    plain: form(["text"], ({ text }) => ({ content: [say(text)] })),
    halves: halves(false),
    errorHalves: halves(true),
    link: besideText(["body"], ({ body }) => link(body)),
    embeddedText: besideText(["body", "uri"], ({ body, uri }) => embeddedText(body, uri)),
    image: besideText(["drawn"], image),
    embeddedImage: besideText(["drawn"], ({ drawn }) => ({
      type: "resource",
      resource: { uri: "probe:///number.png", mimeType: "image/png", blob: drawDigits(drawn) },
    })),
    errorImage: besideText(["drawn"], image, true),
    errorBlocks: form(["text", "link", "embeddedText"], (marks) => ({
      content: [say(marks.text), link(marks.link), embeddedText(marks.embeddedText, "text")],
      isError: true,
    })),
    imageAndData: form(["drawn", "data"], (marks) => ({
      content: [image(marks)],
      structuredContent: { mark: marks.data },
    })),
    jsonArray: form(["text"], ({ text }) => ({ content: [addedText(JSON.stringify([text]))] })),
    twoBlocks: twoBlocks(),
  };
}

function halfShown(seen: Seen<"text" | "data">): HostProfile["shows"] {
  if (seen?.text) return seen.data ? "both" : "content";
  return seen?.data ? "structured" : undefined;
}

function fateOf(seen: Partial<Seen<"text" | "meta" | "body" | "drawn" | "uri">>): HostProfile["link"] {
  if (!seen) return undefined;
  if (seen.meta) return "json";
  if (seen.body || seen.drawn) return seen.uri === false ? "bare" : "reads";
  return seen.text ? "drops" : "fails";
}

const KINDS = ["image", "link", "embeddedText", "embeddedImage"] as const;
type Kind = (typeof KINDS)[number];

/** The kinds of block that came through in an error, if they are others than a profile would take for granted. */
function errorBlocksOf(
  fates: Pick<HostProfile, Kind>,
  blocks: Seen<"text" | "link" | "embeddedText">,
  withImage: Seen<"text" | "drawn">,
  errorShows: HostProfile["errorShows"],
): HostProfile["errorBlocks"] {
  if (!blocks?.text || !withImage?.text) return undefined;
  const seen = { image: withImage.drawn, link: blocks.link, embeddedText: blocks.embeddedText };
  const kinds = Object.keys(seen) as (keyof typeof seen)[];
  const isLost = (kind: keyof typeof seen): boolean => fates[kind] !== "drops" && !seen[kind];
  const differs = errorShows === "json" ? seen.image : kinds.some(isLost);
  return differs ? kinds.filter((kind) => seen[kind]) : undefined;
}

/** Finds the traits that short results show; `undefined` if the model has not reported even a plain text. */
export function* measureForms(): Rounds<HostProfile | undefined> {
  const forms = newForms();
  const reported = yield Object.values(forms);
  const seen = <Name extends string>(each: Form<Name>): Seen<Name> => seenIn(reported, each);
  if (!seen(forms.plain)?.text) return undefined;
  const [usual, error] = [seen(forms.halves), seen(forms.errorHalves)];
  const shows = halfShown(usual);
  if (usual?.blockMeta) return { shows, showsJson: usual.resultMeta ? "result" : "content" };

  const errorShows = error?.blockMeta ? "json" : halfShown(error);
  const fates: Pick<HostProfile, Kind> = Object.fromEntries(
    KINDS.map((kind) => [kind, fateOf(seen<string>(forms[kind]))]),
  );
  return {
    shows,
    errorShows: errorShows === shows ? undefined : errorShows,
    keepsMedia:
      shows === "structured" && fates.image === "reads" ? seen(forms.imageAndData)?.drawn : undefined,
    ...fates,
    errorBlocks: errorBlocksOf(fates, seen(forms.errorBlocks), seen(forms.errorImage), errorShows),
    parsesFirstText: seen(forms.jsonArray)?.text === false || undefined,
    blockSeparator: seen(forms.twoBlocks)?.joined ? "" : undefined,
  };
}
