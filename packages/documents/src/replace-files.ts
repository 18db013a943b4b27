// Rewrites a tool result that contains files: extracts the text of each, stores the original, and builds the
// blocks that the model gets. `documentText` loads this file when it first meets such a result.

import type { ContentBlock, Context, ToolResult } from "@toolpipe/core";
import {
  annotationsOf,
  decodeBase64,
  describeResource,
  FOR_THE_USER,
  isForUserAlone,
  type Payload,
  type Replacement,
  replaceOriginal,
  withReaderCall,
} from "@toolpipe/core/internal";
import {
  addedText,
  concealed,
  explain,
  mapStrings,
  mimeTypeOf,
  offloadWithLink,
  payloadOf,
  placeholder,
  placeholderText,
  replaceCopies,
  textOf,
} from "@toolpipe/core/kit";
import type { DocumentPage, ExtractionResult } from "./jobs.js";
import type { DocumentTextSettings } from "./options.js";
import { pictureReader } from "./page-pictures.js";
import { readFile } from "./read-file.js";
import { redactedTextIfSecret, WITHHELD_FOR_SECRET } from "./secrets.js";

/**
 * Why a file is opened: `"read"` to give the model its text, or `"check"` only to look for secrets. A checked
 * file stays unchanged unless it has one.
 */
export type FilePurpose = "read" | "check";

/**
 * For each file that was checked and left unchanged, the tool call in which that happened. A second
 * `documentText` in the pipeline then need not read it again.
 */
const checkedIn = new WeakMap<ContentBlock, unknown>();

/**
 * Replaces each block in `files` that is a document with a note, a link to the stored original, and the text.
 * Without a store, the block stays and the note and the text follow it. A file that contains a secret is
 * neither kept nor stored, and its text is redacted.
 */
export async function replaceFiles(
  result: ToolResult,
  files: Map<ContentBlock, FilePurpose>,
  settings: DocumentTextSettings,
  context: Context,
): Promise<ToolResult> {
  const { store, links, timeoutMs } = settings;
  const time = { leftMs: timeoutMs };
  const content: ContentBlock[] = [];
  const replacements: Replacement[] = [];
  const write = pageWriter(content);
  let withCalls = result;
  for (const block of result.content) {
    const isWanted = files.get(block) === "read";
    const needsReading = isWanted || (files.has(block) && checkedIn.get(block) !== context.call);
    const payload = needsReading ? (payloadOf(block) as Payload) : undefined;
    // A text file is not read just to check it, because `redact` decodes text files itself. It can't decode
    // the other formats.
    const extracted = payload && (await readFile(payload, settings, time, context, { readsText: isWanted }));
    const hasSecret = !!extracted && redactedTextIfSecret(extracted, context) !== undefined;
    if (!payload || !extracted || !(isWanted || hasSecret)) {
      if (payload) checkedIn.set(block, context.call);
      content.push(block);
      continue;
    }
    explain(
      context,
      hasSecret ? "a file holds a secret" : "the model is to get a document's text, in place of the file",
    );
    const annotations = annotationsOf(block);
    const isUserOnly = isForUserAlone(block);
    const addedBlock = (text: string): ContentBlock =>
      Object.assign(addedText(text), annotations && { annotations });
    const { data, uri } = payload;
    const { pageToShow } = extracted;
    // A remark may quote the file, so it is redacted too.
    const outcome = concealed(context, describeOutcome(extracted));
    // Only a PDF has a `pageToShow`.
    const mimeType = pageToShow ? "application/pdf" : mimeTypeOf(data, payload.mimeType);
    const bytes = !hasSecret && store && decodeBase64(data);
    // The file leaves the result if it can be stored or has a secret. Otherwise it stays, beside its text.
    if (bytes || hasSecret) {
      const entry = bytes && { data: bytes, mimeType: mimeType ?? "application/octet-stream" };
      const kept =
        store && entry
          ? await offloadWithLink(store, entry, { name: "original file", annotations, links }, context)
          : { whereabouts: WITHHELD_FOR_SECRET, blocks: [], id: undefined };
      const noteText = (offer = ""): string =>
        placeholderText(
          { type: "resource", mimeType, size: data.length, uri },
          `${outcome}; ${offer}${kept.whereabouts}`,
        );
      const reader = pageToShow && !isUserOnly && pictureReader(settings, context);
      let offer: string | undefined;
      if (reader && kept.id !== undefined) {
        offer = `to see a page as a picture, call ${reader.call(kept.id, { page: pageToShow })}; `;
        withCalls = withReaderCall(withCalls, reader.tool, kept.id);
      }
      content.push(placeholder(block, noteText(offer)), ...kept.blocks);
      // The text for copies of the file omits the `read_result` call. A copy may be inside a JSON string,
      // which the call's quotes would break.
      replacements.push({ data, text: isUserOnly ? FOR_THE_USER : noteText() });
    } else
      content.push(block, addedBlock(describeResource("resource", { uri, mimeType, description: outcome })));
    // Recordings contain the tool's original result, so the file with the secret is removed from that too.
    if (hasSecret && context.original)
      replaceOriginal(
        context,
        mapStrings(context.original, (text) => text.replaceAll(data, "")) as ToolResult,
      );
    if (!("text" in extracted) || extracted.text === "") continue;
    // Pages that are only for the user get a writer of their own, since `read_result` doesn't count them.
    const text =
      typeof extracted.text === "string"
        ? extracted.text
        : (isUserOnly ? pageWriter([]) : write)(extracted.text);
    content.push(addedBlock(hasSecret ? concealed(context, text) : text));
  }
  const isSame =
    content.length === result.content.length &&
    content.every((block, index) => block === result.content[index]);
  return isSame ? result : replaceCopies({ ...withCalls, content }, replacements, context);
}

function describeOutcome(extracted: NonNullable<ExtractionResult>): string {
  if ("failure" in extracted) return `no text could be read, as ${extracted.failure}`;
  return [extracted.text === "" ? "it has no text" : "its text follows", ...extracted.remarks].join("; ");
}

/**
 * Returns a function that joins a document's pages into one text, to be appended to `content` next. Pages are
 * separated by form feeds. `read_result` (the tool that `budget` adds) numbers pages by counting form feeds
 * through all the blocks that are for the model, so a heading also gives that number if earlier pages precede
 * the document.
 */
function pageWriter(content: ContentBlock[]): (pages: DocumentPage[]) => string {
  let [breaks, counted, isFirst] = [0, 0, true];
  return (pages) => {
    for (; counted < content.length; counted++) {
      const block = content[counted];
      if (!isForUserAlone(block)) breaks += (textOf(block) ?? "").split("\f").length - 1;
    }
    const before = isFirst ? breaks : breaks + 1;
    const written = pages.map(({ heading, text }, index) => {
      const place = before === 0 ? "" : `; page ${before + index + 1} of the result`;
      return `[${heading}${place}]\n${text}`.replaceAll("\f", "\n");
    });
    const opening = isFirst ? "" : "\f";
    isFirst = false;
    return opening + written.join("\n\f");
  };
}
