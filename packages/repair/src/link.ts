import { mapShared } from "@toolpipe/core/internal";
import { isRecord } from "@toolpipe/core/kit";
import { asNumber, asString, type Draft, withoutNulls } from "./draft.js";
import { percentDecoded } from "./percent.js";

export function mendLink(draft: Draft): boolean {
  draft.rename("url", "uri");
  draft.rename("mime_type", "mimeType");
  const uri = asString(draft.fields.uri);
  if (uri === undefined) return false;
  draft.setType("resource_link");
  draft.set("uri", uri);
  for (const key of ["name", "title", "description", "mimeType"]) draft.optional(key, asString);
  draft.set("name", draft.fields.name ?? nameOf(uri));
  draft.optional("size", (value) => (Number.isInteger(asNumber(value)) ? asNumber(value) : undefined));
  draft.optional("icons", asIcons);
  return true;
}

/** The last part of a URI's path, or all of it. */
function nameOf(uri: string): string {
  if (/^data:/i.test(uri)) return "data";
  return percentDecoded(uri.split(/[?#]/, 1)[0]?.split("/").findLast(Boolean) ?? uri);
}

export function asIcons(icons: unknown): unknown[] | undefined {
  if (!Array.isArray(icons)) return undefined;
  const mended = mapShared<unknown>(icons, (icon) => (isRecord(icon) ? withoutNulls(icon) : icon));
  return mended.every(isIcon) ? mended : undefined;
}

function isIcon(icon: unknown): boolean {
  if (!isRecord(icon)) return false;
  const { src, mimeType = "", sizes = [], theme = "light" } = icon;
  const isStrings = (values: unknown): boolean =>
    Array.isArray(values) && values.every((value) => typeof value === "string");
  return isStrings([src, mimeType]) && isStrings(sizes) && (theme === "light" || theme === "dark");
}
