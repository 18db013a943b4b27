// Repairs one content block of a tool result: text, image, audio, resource link or embedded resource.
// https://modelcontextprotocol.io/specification/2025-11-25/server/tools

import { hasBlockType, inlineUri } from "@toolpipe/core/internal";
import { isRecord, omit } from "@toolpipe/core/kit";
import { repairAnnotations } from "./annotations.js";
import type { BlockRepairContext } from "./block-context.js";
import { asString, Draft, type RawFields } from "./draft.js";
import { repairLink } from "./link.js";
import { repairBlob, repairMedia } from "./media.js";

/**
 * Repairs one type of block. Returns `false` if the block turns out not to be of that type, and the draft is
 * then discarded.
 */
type BlockRepairer = (draft: Draft, context: BlockRepairContext) => boolean;

const BY_TYPE = new Map<unknown, BlockRepairer>([
  ["text", repairText],
  ["image", repairMedia],
  ["audio", repairMedia],
  ["resource_link", repairLink],
  ["resource", repairResource],
]);

/**
 * Returns a valid block for any item of `content`. An item that is already valid is returned as the same
 * object.
 */
export function repairBlock(item: unknown, context: BlockRepairContext): RawFields {
  if (!isRecord(item)) return { type: "text", text: context.asText(item) };
  let draft = new Draft(item);
  if (!repairerFor(item)?.(draft, context)) {
    // An unrecognised block becomes a text block with its JSON, so that nothing is lost.
    const { annotations, _meta, ...rest } = item;
    draft = new Draft({ type: "text", text: context.asText(rest) });
    draft.set("annotations", annotations);
    draft.set("_meta", _meta);
  }
  adaptToProtocolVersion(draft, context);
  repairAnnotations(draft);
  return draft.finish();
}

/**
 * Picks the repairer for the type that a block was meant to have. It goes by `type`, or by the block's fields
 * if the type is missing or unknown.
 */
export function repairerFor(item: RawFields): BlockRepairer | undefined {
  const known = BY_TYPE.get(item.type);
  if (known) return known;
  const type = typeof item.type === "string" ? item.type.toLowerCase().replace(/[^a-z]/g, "") : "";
  if (/^(?:resource)?link$/.test(type)) return repairLink;
  if (/^(?:embedded)?resource$/.test(type) || isRecord(item.resource)) return repairResource;
  if (/^(?:input|output)?(?:image|audio)(?:url|content)?$/.test(type)) return repairMedia;
  // The SDKs strip a block's unknown fields. So a block is recognised by its fields only if it has no others;
  // otherwise all of it is sent as JSON text.
  // Whether the first of these fields is a string, and the block has no fields but these and the common ones.
  const has = (...fields: string[]): boolean =>
    typeof item[fields[0] as string] === "string" &&
    Object.keys(item).every((key) => fields.includes(key) || ["type", "annotations", "_meta"].includes(key));
  if (/^(?:input|output)?text(?:content)?$/.test(type) || has("text")) return repairText;
  const labelled = typeof (item.mimeType ?? item.mime_type) === "string";
  if (labelled && has("data", "mimeType", "mime_type")) return repairMedia;
  return has("blob", "uri", "mimeType", "mime_type") ? repairResource : undefined;
}

function repairText(draft: Draft, context: BlockRepairContext): boolean {
  const { text } = draft.fields;
  const isMissing = text === undefined || text === null;
  // The text may be in a field with another name, so such a block is left to be sent as JSON.
  if (
    isMissing &&
    Object.keys(draft.fields).some((key) => !["type", "text", "annotations", "_meta"].includes(key))
  )
    return false;
  draft.setType("text");
  draft.set("text", isMissing ? "" : context.asText(text));
  return true;
}

const CONTENTS_FIELDS = ["uri", "mimeType", "mime_type", "text", "blob"];

function repairResource(draft: Draft, context: BlockRepairContext): boolean {
  let { resource } = draft.fields;
  if (resource === undefined || resource === null) {
    // The server has put the resource's fields directly on the block.
    resource = Object.fromEntries(
      Object.entries(draft.fields).filter(([key]) => CONTENTS_FIELDS.includes(key)),
    );
    draft.fields = CONTENTS_FIELDS.reduce(omit, draft.fields);
  }
  if (!isRecord(resource)) return false;
  const contents = new Draft(resource);
  const outcome = repairContents(contents, inlineUri(context.index), context.asText);
  if (outcome === "unreadable") return false;
  if (outcome === "empty") {
    // A resource with neither text nor blob is treated as a link.
    draft.fields = { ...contents.fields, ...omit(draft.fields, "resource") };
    return repairLink(draft);
  }
  draft.setType("resource");
  draft.set("resource", contents.finish());
  return true;
}

/**
 * Repairs the contents of a resource, which has a `text` or a `blob`. Contents without a URI get `uri`.
 * Returns `"empty"` if there is neither text nor blob, and `"unreadable"` if the blob is neither bytes nor a
 * string.
 */
export function repairContents(
  contents: Draft,
  uri: string,
  asText: BlockRepairContext["asText"],
): "repaired" | "empty" | "unreadable" {
  contents.rename("mime_type", "mimeType");
  if (contents.fields.blob === null) contents.set("blob", undefined);
  if (contents.fields.text === null) contents.set("text", undefined);
  const { text, blob } = contents.fields;
  if (text === undefined && blob === undefined) return "empty";
  contents.repairOptional("uri", asString);
  contents.repairOptional("mimeType", asString);
  contents.set("uri", contents.fields.uri ?? uri);
  if (text !== undefined) contents.set("text", asText(text));
  return text !== undefined || repairBlob(contents) ? "repaired" : "unreadable";
}

/**
 * Replaces a block whose type the client's protocol version lacks. Audio (added in 2025-03-26) becomes an
 * embedded resource, and a link (added in 2025-06-18) becomes JSON text.
 */
function adaptToProtocolVersion(draft: Draft, { index, protocolVersion }: BlockRepairContext): void {
  const { type } = draft.fields;
  if (type === "audio" && !hasBlockType(protocolVersion, type)) {
    const { data, mimeType, ...rest } = draft.fields;
    draft.fields = { ...rest, type: "resource", resource: { uri: inlineUri(index), mimeType, blob: data } };
  } else if (type === "resource_link" && !hasBlockType(protocolVersion, type)) {
    const { annotations, _meta, icons, ...link } = draft.fields;
    draft.fields = { type: "text", text: JSON.stringify(link) };
    draft.set("annotations", annotations);
    draft.set("_meta", _meta);
    if (icons !== undefined) draft.keepInvalid("icons", icons);
  }
}
