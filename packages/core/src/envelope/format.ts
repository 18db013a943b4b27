// Serialises an envelope: a whole tool result as JSON text, as a gateway's `call_tool` returns it. The format
// comes from muster (https://github.com/giantswarm/muster), a gateway written in Go. So that muster's clients
// and other ports see no difference, the bytes match those of `json.Marshal` in Go 1.22: no white space, a
// struct's fields in their declared order, and a map's keys sorted.

import { literalAt } from "../json/digits.js";
import { withComma } from "../json/stringify.js";
import { isRecord, keysOf, serialisable } from "../json/values.js";
import { quote } from "./quote.js";

/** The name of the one tool through which a gateway's hidden tools are called. */
export const CALL_TOOL = "call_tool";

/** Arguments that a host adds to the calls of every tool. Gemini CLI adds `wait_for_previous`. */
export const HOST_ARGUMENTS = ["wait_for_previous"];

/**
 * The arguments of `call_tool` itself, as opposed to the hidden tool's. muster takes a `reason`, for its log.
 */
export const CALL_TOOL_ARGUMENTS = ["name", "arguments", "include_media", "reason", ...HOST_ARGUMENTS];

/** The most nested envelopes that a stage unpacks. Each level doubles the escapes of the one inside. */
export const MAX_ENVELOPES = 4;

/**
 * The fields that the envelope adds to an image or audio item: the length of its base64, the id of the outer
 * block that carries the data, and an object for any of the block's own fields that have these three names.
 */
export const MEDIA_ITEM_FIELDS = ["dataSize", "attachment", "shadowed"];

/**
 * The fields that come first in an object, in order, each with the field order for its value. Other fields
 * follow, sorted.
 */
type GoFieldOrder = { [field: string]: GoFieldOrder | ((value: unknown) => GoFieldOrder) };

/** No field comes first, so all are sorted, as in a Go map. It also stands for values that have no fields. */
const SORTED: GoFieldOrder = {};
const ANNOTATED: GoFieldOrder = {
  annotations: { audience: SORTED, priority: SORTED, lastModified: SORTED },
  _meta: SORTED,
  type: SORTED,
};
const LINK: GoFieldOrder = {
  ...ANNOTATED,
  uri: SORTED,
  name: SORTED,
  title: SORTED,
  description: SORTED,
  mimeType: SORTED,
  size: SORTED,
};
const RESOURCE: GoFieldOrder = {
  ...ANNOTATED,
  resource: { _meta: SORTED, uri: SORTED, mimeType: SORTED, text: SORTED, blob: SORTED },
};
const ENVELOPE: GoFieldOrder = { isError: SORTED, content: fieldOrderOfItem, structuredContent: SORTED };

function fieldOrderOfItem(item: unknown): GoFieldOrder {
  const type = isRecord(item) && item.type;
  return type === "resource_link" ? LINK : type === "resource" ? RESOURCE : SORTED;
}

/** Serialises an envelope as Go would. Numbers keep the digits that they were parsed with. */
export function marshal(envelope: Record<string, unknown>): string {
  return marshalValue(envelope, ENVELOPE);
}

function marshalValue(raw: unknown, layout: GoFieldOrder[string]): string {
  const value = serialisable(raw);
  if (typeof value === "string") return quote(value);
  if (Array.isArray(value)) {
    const items = Array.from(value, (item, index) => literalAt(value, index) ?? marshalValue(item, layout));
    return `[${items.reduce(withComma, "")}]`;
  }
  if (!isRecord(value)) return Object.is(value, -0) ? "-0" : (JSON.stringify(value) ?? "null");

  const fields = typeof layout === "function" ? layout(value) : layout;
  const first = Object.keys(fields).filter((key) => value[key] !== undefined);
  const rest = keysOf(value).filter((key) => !first.includes(key) && typeof value[key] !== "function");
  const members = [...first, ...rest.sort(byUtf8)].map(
    (key, index) =>
      `${quote(key)}:${literalAt(value, key) ?? marshalValue(value[key], (index < first.length && fields[key]) || SORTED)}`,
  );
  return `{${members.reduce(withComma, "")}}`;
}

/**
 * Compares strings by their UTF-8 bytes, as Go does. That differs from JavaScript's order for characters past
 * U+FFFF.
 */
function byUtf8(a: string, b: string): number {
  let index = 0;
  while (index < a.length && a[index] === b[index]) index++;
  return (a.codePointAt(index) ?? -1) - (b.codePointAt(index) ?? -1);
}
