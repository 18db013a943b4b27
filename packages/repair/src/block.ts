import { hasBlockType, inlineUri } from "@toolpipe/core/internal";
import { isRecord, omit } from "@toolpipe/core/kit";
import { mendAnnotations } from "./annotations.js";
import { asString, Draft, type Fields } from "./draft.js";
import { mendLink } from "./link.js";
import { mendBlob, mendMedia } from "./media.js";
import type { Place } from "./place.js";

/** Mends one kind of block. Gives `false`, having changed nothing that matters, if the block isn't of that kind after all. */
type Mender = (draft: Draft, place: Place) => boolean;

const BY_TYPE = new Map<unknown, Mender>([
  ["text", mendText],
  ["image", mendMedia],
  ["audio", mendMedia],
  ["resource_link", mendLink],
  ["resource", mendResource],
]);

/** A sound block for any item of `content`: the item itself if it is one. */
export function mendBlock(item: unknown, place: Place): Fields {
  if (!isRecord(item)) return { type: "text", text: place.asText(item) };
  let draft = new Draft(item);
  if (!menderFor(item)?.(draft, place)) {
    // What nobody knows is still said, as JSON.
    const { annotations, _meta, ...rest } = item;
    draft = new Draft({ type: "text", text: place.asText(rest) });
    draft.set("annotations", annotations);
    draft.set("_meta", _meta);
  }
  forRevision(draft, place);
  mendAnnotations(draft);
  return draft.finish();
}

/** The mender for what a block is meant to be: by its type, or where that is missing or unknown, by its fields. */
export function menderFor(item: Fields): Mender | undefined {
  const known = BY_TYPE.get(item.type);
  if (known) return known;
  const type = typeof item.type === "string" ? item.type.toLowerCase().replace(/[^a-z]/g, "") : "";
  if (/^(?:resource)?link$/.test(type)) return mendLink;
  if (/^(?:embedded)?resource$/.test(type) || isRecord(item.resource)) return mendResource;
  if (/^(?:input|output)?(?:image|audio)(?:url|content)?$/.test(type)) return mendMedia;
  // The SDKs strip a block's unknown fields, so one with more to say than this is said whole, as JSON.
  const has = (...fields: string[]): boolean =>
    typeof item[fields[0] as string] === "string" &&
    Object.keys(item).every((key) => fields.includes(key) || ["type", "annotations", "_meta"].includes(key));
  if (/^(?:input|output)?text(?:content)?$/.test(type) || has("text")) return mendText;
  const labelled = typeof (item.mimeType ?? item.mime_type) === "string";
  if (labelled && has("data", "mimeType", "mime_type")) return mendMedia;
  return has("blob", "uri", "mimeType", "mime_type") ? mendResource : undefined;
}

function mendText(draft: Draft, place: Place): boolean {
  const { text } = draft.fields;
  const isMissing = text === undefined || text === null;
  // The text may be there under another name.
  if (
    isMissing &&
    Object.keys(draft.fields).some((key) => !["type", "text", "annotations", "_meta"].includes(key))
  )
    return false;
  draft.setType("text");
  draft.set("text", isMissing ? "" : place.asText(text));
  return true;
}

const CONTENTS_FIELDS = ["uri", "mimeType", "mime_type", "text", "blob"];

function mendResource(draft: Draft, place: Place): boolean {
  let { resource } = draft.fields;
  if (resource === undefined || resource === null) {
    // Its fields are on the block.
    resource = Object.fromEntries(
      Object.entries(draft.fields).filter(([key]) => CONTENTS_FIELDS.includes(key)),
    );
    draft.fields = CONTENTS_FIELDS.reduce(omit, draft.fields);
  }
  if (!isRecord(resource)) return false;
  const contents = new Draft(resource);
  const outcome = mendContents(contents, inlineUri(place.index), place.asText);
  if (outcome === "unreadable") return false;
  if (outcome === "empty") {
    // With nothing in it, it is a link.
    draft.fields = { ...contents.fields, ...omit(draft.fields, "resource") };
    return mendLink(draft);
  }
  draft.setType("resource");
  draft.set("resource", contents.finish());
  return true;
}

/** Mends the text or blob of a resource. One that has no URI gets `uri`. */
export function mendContents(
  contents: Draft,
  uri: string,
  asText: Place["asText"],
): "mended" | "empty" | "unreadable" {
  contents.rename("mime_type", "mimeType");
  if (contents.fields.blob === null) contents.set("blob", undefined);
  if (contents.fields.text === null) contents.set("text", undefined);
  const { text, blob } = contents.fields;
  if (text === undefined && blob === undefined) return "empty";
  contents.optional("uri", asString);
  contents.optional("mimeType", asString);
  contents.set("uri", contents.fields.uri ?? uri);
  if (text !== undefined) contents.set("text", asText(text));
  return text !== undefined || mendBlob(contents) ? "mended" : "unreadable";
}

/** Turns a block of a type that the peer's revision lacks into one that it has. */
function forRevision(draft: Draft, { index, protocolVersion }: Place): void {
  const { type } = draft.fields;
  if (type === "audio" && !hasBlockType(protocolVersion, type)) {
    const { data, mimeType, ...rest } = draft.fields;
    draft.fields = { ...rest, type: "resource", resource: { uri: inlineUri(index), mimeType, blob: data } };
  } else if (type === "resource_link" && !hasBlockType(protocolVersion, type)) {
    const { annotations, _meta, icons, ...link } = draft.fields;
    draft.fields = { type: "text", text: JSON.stringify(link) };
    draft.set("annotations", annotations);
    draft.set("_meta", _meta);
    if (icons !== undefined) draft.keep("icons", icons);
  }
}
