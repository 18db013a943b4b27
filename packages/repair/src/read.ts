import { type Incomplete, isComplete, type Outcome, type ReadResourceResult } from "@toolpipe/core";
import { mapShared } from "@toolpipe/core/internal";
import { isRecord, omit } from "@toolpipe/core/kit";
import { mendContents } from "./block.js";
import { mendCaching } from "./caching.js";
import { toJson } from "./content.js";
import { Draft, type Fields } from "./draft.js";

const READ_FIELDS = ["contents", "content", "_meta", "meta", "ttlMs", "cacheScope"];

/** The answer to `resources/read` as the peer accepts it: that very object if it is one. */
export function mendRead(received: unknown, uri: string): ReadResourceResult | Incomplete {
  if (isRecord(received) && !isComplete(received as Outcome)) return received as Incomplete;
  const draft = new Draft(asRead(received));
  draft.rename("content", "contents");
  const { contents } = draft.fields;
  const items = Array.isArray(contents) ? contents : [contents];
  const isPresent = (item: unknown): boolean => item !== undefined && item !== null;
  draft.set(
    "contents",
    mapShared(items.every(isPresent) ? items : items.filter(isPresent), (item) => mendItem(item, uri)),
  );
  mendCaching(draft);
  return draft.finish() as ReadResourceResult;
}

/** A handler may return just the resource, or its data. */
function asRead(received: unknown): Fields {
  if (!isRecord(received)) return { contents: received };
  const isRead =
    (received.contents ?? received.content) !== undefined ||
    Object.keys(received).every((key) => READ_FIELDS.includes(key));
  return isRead ? received : { contents: received };
}

function mendItem(item: unknown, uri: string): Fields {
  const asText = (value: unknown): string =>
    typeof value === "string" ? value.toWellFormed() : toJson(value);
  if (isRecord(item)) {
    // It may be a block of a tool's result.
    const draft = new Draft(isRecord(item.resource) ? { ...omit(item, "resource"), ...item.resource } : item);
    const isMedia = item.type !== undefined || (item.mimeType ?? item.mime_type) !== undefined;
    if (isMedia && !isRecord(item.data) && (item.text ?? undefined) === undefined)
      draft.rename("data", "blob");
    if ((draft.fields.blob ?? undefined) === undefined) draft.rename("content", "text");
    if (mendContents(draft, uri, asText) === "mended") return draft.finish();
  }
  return { uri, text: asText(item) };
}
