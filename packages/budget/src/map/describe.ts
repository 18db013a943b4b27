// Writes the line that describes one jq path in the map of a cut result, as in `.items[].state: string;
// "open" (2000), "closed" (1000)`.

import { isRecord } from "@toolpipe/core/kit";
import { clip } from "../slice.js";
import { lineCount } from "../text/lines.js";
import { isNamingKey, memberPath } from "../text/path.js";
import { jsonOf, rangeOf, type ShapeScalar, tally } from "./scalars.js";
import type { PathShape, ShapeValueType } from "./shape.js";

export interface PathDescription {
  line: string;
  /**
   * What the line adds to the path's name and type, which decides its priority when room is short: a list's
   * length, the single value, all of a few values, how often the field is present, a range or the commonest
   * values, a sample, or little of use.
   */
  detailKind: "list" | "value" | "values" | "presence" | "range" | "sample" | "little";
  /** The field's values if it has few, or else its commonest ones. The commonest comes first. */
  values?: ShapeScalar[];
}

/** A field that occurs once is shown in full up to this length, because a truncated cursor is useless. */
const MAX_VALUE_LENGTH = 700;
const MAX_SAMPLE_LENGTH = 48;
/** All of a field's values are listed if they repeat, and there are at most this many distinct ones. */
const FEW = { strings: 24, numbers: 12 };
const MAX_VALUES_LENGTH = 480;
/** A field's values are not counted if it has more distinct ones than this. */
const MAX_DISTINCT = 256;
const COMMONEST = 4;
const MAX_TOP_NAMES = 40;
/** A field that occurs at most this often has its values listed even if they don't repeat. */
const MAX_FULLY_LISTED = 4;
const NUMBER = /^-?(?:0|[1-9]\d*)(?:\.\d+)?$/;
const ISO_DATE = /^\d{4}-\d\d-\d\d/;

export function typeNames({ types }: PathShape): string {
  return typesIn(types).join(" or ");
}

function typesIn(types: PathShape["types"]): ShapeValueType[] {
  return (Object.keys(types) as ShapeValueType[]).filter((type) => types[type] > 0);
}

export function describe(shape: PathShape): PathDescription {
  const { path, count, scalars, list, types, tree } = shape;
  if (tree) return { line: treeLine(shape, tree), detailKind: "list" };
  if (shape.isSingle && !list && types.object === 0)
    return { line: `${path} = ${loneValue(scalars[0])}`, detailKind: "value" };
  // How many objects could have this field.
  const holders = shape.key === undefined ? count : (shape.parent?.types.object ?? count);
  const present = typesIn(types);
  const named = present.map((type) => {
    const name = list && type === (list.keys ? "object" : "array") ? listName(shape, list) : type;
    return present.length > 1 ? `${name} (${types[type]})` : name;
  });
  const opening = `${path}: ${named.join(" or ")}${count < holders ? `, in ${count} of ${holders}` : ""}`;
  if (list) return { line: opening, detailKind: "list" };
  if (scalars.length === 0)
    return { line: opening, detailKind: present.length > 1 || count < holders ? "presence" : "little" };
  const { detail, ...rest } = detailOf(scalars, types.string > 0);
  // Numbers in quotes are pointed out, because to jq "10" is not 10, and sorts before "9".
  const areDigits =
    rest.detailKind !== "values" && scalars.every((value) => typeof value === "string" && NUMBER.test(value));
  return areDigits
    ? { line: `${opening}; ${detail}; numbers in quotes`, detailKind: "values" }
    : { line: `${opening}; ${detail}`, ...rest };
}

/**
 * Describes a tree. It lists the names of the top nodes, which say the most about it, as the top folders do
 * about a project.
 */
function treeLine(
  { count, children }: PathShape,
  { top, topPath, levels, routes }: NonNullable<PathShape["tree"]>,
): string {
  const { key = "" } =
    children.find(({ key = "", types }) => isNamingKey(key) && !/id$/i.test(key) && types.string > 0) ?? {};
  const names = top
    .slice(0, MAX_TOP_NAMES)
    .flatMap((node) => (isRecord(node) && typeof node[key] === "string" ? sampleOf(node[key]) : []));
  const repeated = routes.map((route) => route.reduce<string>(memberPath, ".")).join(" and ");
  const more = top.length > MAX_TOP_NAMES ? ", and more" : "";
  const named =
    names.length > 0
      ? ` At the top, ${memberPath(".", key)} is ${clip(names.join(", "), MAX_VALUE_LENGTH)}${more}.`
      : "";
  return `${topPath}: a tree of ${count} nodes in ${levels} levels, ${top.length} at the top; ${repeated} repeats.${named}`;
}

function loneValue(value: ShapeScalar | undefined): string {
  if (typeof value !== "string" || value.length <= MAX_VALUE_LENGTH)
    return value === undefined ? "null" : clip(jsonOf(value), 2 * MAX_VALUE_LENGTH);
  const lines = lineCount(value);
  return `a string of ${value.length} characters${lines > 1 ? ` in ${lines} lines` : ""}, ${sampleOf(value)}`;
}

function listName(
  { count, types, items }: PathShape,
  { shortest, longest, keys }: NonNullable<PathShape["list"]>,
): string {
  const length = shortest === longest ? `${longest}` : `${shortest} to ${longest}`;
  const total =
    items && !items.tree && count > 1 && (keys ? types.object : types.array) > 1
      ? `, ${items.count} in all`
      : "";
  if (!keys) return `array of ${length}${total}`;
  return `object of ${length} entries${total}, with keys such as ${keys.map(sampleOf).join(", ")}`;
}

function detailOf(
  scalars: ShapeScalar[],
  hasStrings: boolean,
): Omit<PathDescription, "line"> & { detail: string } {
  const counts = tally(scalars, isUninformativeValue(scalars[0]) ? FEW.strings : MAX_DISTINCT) ?? [];
  const listed = (some: typeof counts): string =>
    some.map(([value, count]) => `${sampleOf(value)} (${count})`).join(", ");
  const repeats =
    counts.length > 0 && (counts.length * 2 <= scalars.length || scalars.length <= MAX_FULLY_LISTED);
  const first = counts[0]?.[0] ?? (scalars[0] as ShapeScalar);
  const isUninformative = isUninformativeValue(first);
  if (
    repeats &&
    counts.length <= FEW[typeof first === "string" ? "strings" : "numbers"] &&
    (listed(counts).length <= MAX_VALUES_LENGTH || counts.length <= COMMONEST * 2)
  ) {
    const detailKind = isUninformative ? "little" : counts.length > 1 ? "values" : "sample";
    return { detail: listed(counts), detailKind, values: counts.map(([value]) => value) };
  }
  const range = rangeOf(scalars);
  if (range) {
    // A string among the numbers is shown, since it would spoil a sum.
    const word = hasStrings ? scalars.find((value) => typeof value === "string") : undefined;
    return {
      detail: range.map(sampleOf).join(" to ") + (word === undefined ? "" : `, or ${sampleOf(word)}`),
      detailKind: "range",
    };
  }
  if (scalars.every((value) => typeof value === "string" && ISO_DATE.test(value))) {
    const ends: [ShapeScalar, ShapeScalar] = [first, first];
    for (const date of scalars) {
      if (date < ends[0]) ends[0] = date;
      else if (date > ends[1]) ends[1] = date;
    }
    return { detail: ends.map(sampleOf).join(" to "), detailKind: "range" };
  }
  if (!repeats || isUninformative)
    return { detail: `as ${sampleOf(first)}`, detailKind: isUninformative ? "little" : "sample" };
  const commonest = counts.slice(0, COMMONEST);
  return {
    detail: `${counts.length} values, most often ${listed(commonest)}`,
    detailKind: "range",
    values: commonest.map(([value]) => value),
  };
}

/** Whether a value is a long text or a URL, which says little about its field for the room that it takes. */
function isUninformativeValue(value: ShapeScalar | undefined): boolean {
  return typeof value === "string" && (value.length > MAX_SAMPLE_LENGTH || /^https?:/.test(value));
}

/** Writes a value as JSON. A long value is truncated, with an ellipsis outside its quotes. */
function sampleOf(value: ShapeScalar): string {
  if (typeof value !== "string") return clip(jsonOf(value), 2 * MAX_SAMPLE_LENGTH);
  const start = clip(value, MAX_SAMPLE_LENGTH, "");
  return JSON.stringify(start) + (start === value ? "" : "…");
}
