// Repairs `resource_link` blocks, and the `icons` that both links and tools may have.

import { mapShared } from "@toolpipe/core/internal";
import { isRecord } from "@toolpipe/core/kit";
import { asNumber, asString, type Draft, withoutNulls } from "./draft.js";
import { percentDecoded } from "./percent.js";

/**
 * Makes a block a valid `resource_link`. A link without a name is named after the end of its URI. Returns
 * `false` if the block has no URI.
 */
export function repairLink(draft: Draft): boolean {
  draft.rename("url", "uri");
  draft.rename("mime_type", "mimeType");
  const uri = asString(draft.fields.uri);
  if (uri === undefined) return false;
  draft.setType("resource_link");
  draft.set("uri", uri);
  for (const key of ["name", "title", "description", "mimeType"]) draft.repairOptional(key, asString);
  draft.set("name", draft.fields.name ?? nameOf(uri));
  draft.repairOptional("size", (value) => (Number.isInteger(asNumber(value)) ? asNumber(value) : undefined));
  draft.repairOptional("icons", asIcons);
  return true;
}

/** A name for a link: the last segment of the URI's path, or the whole URI if it has none. */
function nameOf(uri: string): string {
  if (/^data:/i.test(uri)) return "data";
  return percentDecoded(uri.split(/[?#]/, 1)[0]?.split("/").findLast(Boolean) ?? uri);
}

/** Returns the icons without their `null` fields, or `undefined` if any icon is still invalid. */
export function asIcons(icons: unknown): unknown[] | undefined {
  if (!Array.isArray(icons)) return undefined;
  const repaired = mapShared<unknown>(icons, (icon) => (isRecord(icon) ? withoutNulls(icon) : icon));
  return repaired.every(isIcon) ? repaired : undefined;
}

function isIcon(icon: unknown): boolean {
  if (!isRecord(icon)) return false;
  const { src, mimeType = "", sizes = [], theme = "light" } = icon;
  const isStrings = (values: unknown): boolean =>
    Array.isArray(values) && values.every((value) => typeof value === "string");
  return isStrings([src, mimeType]) && isStrings(sizes) && (theme === "light" || theme === "dark");
}
