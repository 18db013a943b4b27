// Repairs the result of `resources/read`, in the same way as a tool result.
// https://modelcontextprotocol.io/specification/2025-11-25/server/resources

import { type Incomplete, isComplete, type Outcome, type ReadResourceResult } from "@toolpipe/core";
import { mapShared } from "@toolpipe/core/internal";
import { isRecord, omit } from "@toolpipe/core/kit";
import { repairContents } from "./block.js";
import { repairCaching } from "./caching.js";
import { toJson } from "./content.js";
import { Draft, type RawFields } from "./draft.js";

const READ_FIELDS = ["contents", "content", "_meta", "meta", "ttlMs", "cacheScope"];

/**
 * Returns a valid result for whatever the server sent for `uri`. A valid result, or an incomplete one such as
 * a request for input, is returned as the same object.
 */
export function repairRead(received: unknown, uri: string): ReadResourceResult | Incomplete {
  if (isRecord(received) && !isComplete(received as Outcome)) return received as Incomplete;
  const draft = new Draft(asReadResult(received));
  draft.rename("content", "contents");
  const { contents } = draft.fields;
  const items = Array.isArray(contents) ? contents : [contents];
  const isPresent = (item: unknown): boolean => item !== undefined && item !== null;
  draft.set(
    "contents",
    mapShared(items.every(isPresent) ? items : items.filter(isPresent), (item) => repairItem(item, uri)),
  );
  repairCaching(draft);
  return draft.finish() as ReadResourceResult;
}

/**
 * Wraps the value in `contents` if the handler has returned only the resource or its data, and not a whole
 * result.
 */
function asReadResult(received: unknown): RawFields {
  if (!isRecord(received)) return { contents: received };
  const isRead =
    (received.contents ?? received.content) !== undefined ||
    Object.keys(received).every((key) => READ_FIELDS.includes(key));
  return isRead ? received : { contents: received };
}

function repairItem(item: unknown, uri: string): RawFields {
  const asText = (value: unknown): string =>
    typeof value === "string" ? value.toWellFormed() : toJson(value);
  if (isRecord(item)) {
    // The item may have the shape of a tool result's content block.
    const draft = new Draft(isRecord(item.resource) ? { ...omit(item, "resource"), ...item.resource } : item);
    const isMedia = item.type !== undefined || (item.mimeType ?? item.mime_type) !== undefined;
    if (isMedia && !isRecord(item.data) && (item.text ?? undefined) === undefined)
      draft.rename("data", "blob");
    if ((draft.fields.blob ?? undefined) === undefined) draft.rename("content", "text");
    if (repairContents(draft, uri, asText) === "repaired") return draft.finish();
  }
  return { uri, text: asText(item) };
}
