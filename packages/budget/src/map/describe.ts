// One path's line in a map.

import { isRecord } from "@toolpipe/core/kit";
import { clip } from "../slice.js";
import { lineCount } from "../text/lines.js";
import { isNamingKey, memberPath } from "../text/path.js";
import { jsonOf, rangeOf, type Scalar, tally } from "./scalars.js";
import type { Shape, Type } from "./shape.js";

export interface Description {
  line: string;
  /** What the line adds to the path's name and type. */
  tells: "list" | "value" | "values" | "presence" | "range" | "sample" | "little";
  /** The field's few values, the commonest first. */
  values?: Scalar[];
}

/** A cursor is of no use in part, so a field that the JSON has once is shown whole up to this length. */
const MAX_VALUE_LENGTH = 700;
const MAX_SAMPLE_LENGTH = 48;
/** A field has few values if it has at most this many, and they repeat. */
const FEW = { strings: 24, numbers: 12 };
const MAX_VALUES_LENGTH = 480;
/** Past this many different values, a field's are not counted. */
const MAX_DISTINCT = 256;
const COMMONEST = 4;
const MAX_TOP_NAMES = 40;
/** A field that the JSON has this seldom is shown with all its values. */
const SELDOM = 4;
const NUMBER = /^-?(?:0|[1-9]\d*)(?:\.\d+)?$/;
const ISO_DATE = /^\d{4}-\d\d-\d\d/;

export function typeNames({ types }: Shape): string {
  return typesIn(types).join(" or ");
}

function typesIn(types: Shape["types"]): Type[] {
  return (Object.keys(types) as Type[]).filter((type) => types[type] > 0);
}

export function describe(shape: Shape): Description {
  const { path, count, scalars, list, types, tree } = shape;
  if (tree) return { line: treeLine(shape, tree), tells: "list" };
  if (shape.isLone && !list && types.object === 0)
    return { line: `${path} = ${loneValue(scalars[0])}`, tells: "value" };
  const holders = shape.key === undefined ? count : (shape.parent?.types.object ?? count);
  const present = typesIn(types);
  const named = present.map((type) => {
    const name = list && type === (list.keys ? "object" : "array") ? listName(shape, list) : type;
    return present.length > 1 ? `${name} (${types[type]})` : name;
  });
  const opening = `${path}: ${named.join(" or ")}${count < holders ? `, in ${count} of ${holders}` : ""}`;
  if (list) return { line: opening, tells: "list" };
  if (scalars.length === 0)
    return { line: opening, tells: present.length > 1 || count < holders ? "presence" : "little" };
  const { detail, ...rest } = detailOf(scalars, types.string > 0);
  // To jq "10" is not 10, and is less than "9".
  const areDigits =
    rest.tells !== "values" && scalars.every((value) => typeof value === "string" && NUMBER.test(value));
  return areDigits
    ? { line: `${opening}; ${detail}; numbers in quotes`, tells: "values" }
    : { line: `${opening}; ${detail}`, ...rest };
}

/** The names at a tree's top say most of it, as those of its folders do of a project. */
function treeLine(
  { count, children }: Shape,
  { top, topPath, levels, ways }: NonNullable<Shape["tree"]>,
): string {
  const { key = "" } =
    children.find(({ key = "", types }) => isNamingKey(key) && !/id$/i.test(key) && types.string > 0) ?? {};
  const names = top
    .slice(0, MAX_TOP_NAMES)
    .flatMap((node) => (isRecord(node) && typeof node[key] === "string" ? sampleOf(node[key]) : []));
  const repeated = ways.map((way) => way.reduce<string>(memberPath, ".")).join(" and ");
  const more = top.length > MAX_TOP_NAMES ? ", and more" : "";
  const named =
    names.length > 0
      ? ` At the top, ${memberPath(".", key)} is ${clip(names.join(", "), MAX_VALUE_LENGTH)}${more}.`
      : "";
  return `${topPath}: a tree of ${count} nodes in ${levels} levels, ${top.length} at the top; ${repeated} repeats.${named}`;
}

function loneValue(value: Scalar | undefined): string {
  if (typeof value !== "string" || value.length <= MAX_VALUE_LENGTH)
    return value === undefined ? "null" : clip(jsonOf(value), 2 * MAX_VALUE_LENGTH);
  const lines = lineCount(value);
  return `a string of ${value.length} characters${lines > 1 ? ` in ${lines} lines` : ""}, ${sampleOf(value)}`;
}

function listName(
  { count, types, items }: Shape,
  { shortest, longest, keys }: NonNullable<Shape["list"]>,
): string {
  const length = shortest === longest ? `${longest}` : `${shortest} to ${longest}`;
  const total =
    items && !items.tree && count > 1 && (keys ? types.object : types.array) > 1
      ? `, ${items.count} in all`
      : "";
  if (!keys) return `array of ${length}${total}`;
  return `object of ${length} entries${total}, with keys such as ${keys.map(sampleOf).join(", ")}`;
}

function detailOf(scalars: Scalar[], hasStrings: boolean): Omit<Description, "line"> & { detail: string } {
  const counts = tally(scalars, isDullValue(scalars[0]) ? FEW.strings : MAX_DISTINCT) ?? [];
  const listed = (some: typeof counts): string =>
    some.map(([value, count]) => `${sampleOf(value)} (${count})`).join(", ");
  const repeats = counts.length > 0 && (counts.length * 2 <= scalars.length || scalars.length <= SELDOM);
  const first = counts[0]?.[0] ?? (scalars[0] as Scalar);
  const isDull = isDullValue(first);
  if (
    repeats &&
    counts.length <= FEW[typeof first === "string" ? "strings" : "numbers"] &&
    (listed(counts).length <= MAX_VALUES_LENGTH || counts.length <= COMMONEST * 2)
  ) {
    const tells = isDull ? "little" : counts.length > 1 ? "values" : "sample";
    return { detail: listed(counts), tells, values: counts.map(([value]) => value) };
  }
  const range = rangeOf(scalars);
  if (range) {
    // Words among numbers would spoil a sum.
    const word = hasStrings ? scalars.find((value) => typeof value === "string") : undefined;
    return {
      detail: range.map(sampleOf).join(" to ") + (word === undefined ? "" : `, or ${sampleOf(word)}`),
      tells: "range",
    };
  }
  if (scalars.every((value) => typeof value === "string" && ISO_DATE.test(value))) {
    const ends: [Scalar, Scalar] = [first, first];
    for (const date of scalars) {
      if (date < ends[0]) ends[0] = date;
      else if (date > ends[1]) ends[1] = date;
    }
    return { detail: ends.map(sampleOf).join(" to "), tells: "range" };
  }
  if (!repeats || isDull) return { detail: `as ${sampleOf(first)}`, tells: isDull ? "little" : "sample" };
  const commonest = counts.slice(0, COMMONEST);
  return {
    detail: `${counts.length} values, most often ${listed(commonest)}`,
    tells: "range",
    values: commonest.map(([value]) => value),
  };
}

/** A long text or an address says little of a field, for the room that it takes. */
function isDullValue(value: Scalar | undefined): boolean {
  return typeof value === "string" && (value.length > MAX_SAMPLE_LENGTH || /^https?:/.test(value));
}

/** A value as JSON. One that is long ends in an ellipsis, outside its quotes. */
function sampleOf(value: Scalar): string {
  if (typeof value !== "string") return clip(jsonOf(value), 2 * MAX_SAMPLE_LENGTH);
  const start = clip(value, MAX_SAMPLE_LENGTH, "");
  return JSON.stringify(start) + (start === value ? "" : "…");
}
