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
import type { Settings } from "./options.js";
import { pictureReader } from "./page-pictures.js";
import { readFile } from "./read-file.js";
import type { Page, Reading } from "./reading.js";
import { WITHHELD, withoutSecrets } from "./secrets.js";

/** Whether a file's text is wanted, or the file is to stay unless that text has a secret. */
export type Purpose = "read" | "check";

/** The call in which each file was found to have no secret, so that a second stage need not read it again. */
const checkedIn = new WeakMap<ContentBlock, unknown>();

/** Puts a note, a link and the text in the place of each of these blocks that is a document. */
export async function replaceFiles(
  result: ToolResult,
  files: Map<ContentBlock, Purpose>,
  settings: Settings,
  context: Context,
): Promise<ToolResult> {
  const { store, links, timeoutMs } = settings;
  const time = { leftMs: timeoutMs };
  const content: ContentBlock[] = [];
  const replacements: Replacement[] = [];
  const write = pageWriter(content);
  let marked = result;
  for (const block of result.content) {
    const isWanted = files.get(block) === "read";
    const isDue = isWanted || (files.has(block) && checkedIn.get(block) !== context.call);
    const payload = isDue ? (payloadOf(block) as Payload) : undefined;
    // A stage that takes secrets out sees into a file of text by itself, and into no other.
    const reading = payload && (await readFile(payload, settings, time, context, { readsText: isWanted }));
    const hasSecret = !!reading && withoutSecrets(reading, context) !== undefined;
    if (!payload || !reading || !(isWanted || hasSecret)) {
      if (payload) checkedIn.set(block, context.call);
      content.push(block);
      continue;
    }
    explain(
      context,
      hasSecret ? "a file holds a secret" : "the model is to get a document's text, in place of the file",
    );
    const annotations = annotationsOf(block);
    const isUsers = isForUserAlone(block);
    const added = (text: string): ContentBlock =>
      Object.assign(addedText(text), annotations && { annotations });
    const { data, uri } = payload;
    const { pageToShow } = reading;
    // A remark may quote the file.
    const outcome = concealed(context, outcomeOf(reading));
    const mimeType = pageToShow ? "application/pdf" : mimeTypeOf(data, payload.mimeType);
    const bytes = !hasSecret && store && decodeBase64(data);
    if (bytes || hasSecret) {
      const entry = bytes && { data: bytes, mimeType: mimeType ?? "application/octet-stream" };
      const kept =
        store && entry
          ? await offloadWithLink(store, entry, { name: "original file", annotations, links }, context)
          : { whereabouts: WITHHELD, blocks: [], id: undefined };
      const told = (offer = ""): string =>
        placeholderText(
          { type: "resource", mimeType, size: data.length, uri },
          `${outcome}; ${offer}${kept.whereabouts}`,
        );
      const reader = pageToShow && !isUsers && pictureReader(settings, context);
      let offer: string | undefined;
      if (reader && kept.id !== undefined) {
        offer = `to see a page as a picture, call ${reader.call(kept.id, { page: pageToShow })}; `;
        marked = withReaderCall(marked, reader.tool, kept.id);
      }
      content.push(placeholder(block, told(offer)), ...kept.blocks);
      // A copy may stand in a JSON string, where the quotes of a call can't.
      replacements.push({ data, text: isUsers ? FOR_THE_USER : told() });
    } else content.push(block, added(describeResource("resource", { uri, mimeType, description: outcome })));
    // The tool's own result goes into recordings.
    if (hasSecret && context.original)
      replaceOriginal(
        context,
        mapStrings(context.original, (text) => text.replaceAll(data, "")) as ToolResult,
      );
    if (!("text" in reading) || reading.text === "") continue;
    const text =
      typeof reading.text === "string" ? reading.text : (isUsers ? pageWriter([]) : write)(reading.text);
    content.push(added(hasSecret ? concealed(context, text) : text));
  }
  const isSame =
    content.length === result.content.length &&
    content.every((block, index) => block === result.content[index]);
  return isSame ? result : replaceCopies({ ...marked, content }, replacements, context);
}

function outcomeOf(reading: NonNullable<Reading>): string {
  if ("failure" in reading) return `no text could be read, as ${reading.failure}`;
  return [reading.text === "" ? "it has no text" : "its text follows", ...reading.remarks].join("; ");
}

/**
 * Gives the function that writes a document's pages, to follow the blocks that `content` has by then. A form feed parts
 * pages, and `read_result` numbers them through all of the result that is for the model.
 */
function pageWriter(content: ContentBlock[]): (pages: Page[]) => string {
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
