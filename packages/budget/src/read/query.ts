// Validates the arguments of a `read_result` call. The error messages are for the model.

import { HOST_ARGUMENTS, PAGE_LENGTH } from "@toolpipe/core/internal";
import { hasWorkers } from "../query/worker-module.js";
import { quoted } from "../slice.js";

/** The first and the last line of a range, counted from 1. A negative `from` counts from the end. */
export interface LineRange {
  from: number;
  to: number;
}

export interface ReaderQuery {
  /** The id as the note gave it, with any suffixes. */
  id: string;
  /** The most characters to return for `offset`. The id's suffix `~~N` sets it. */
  pageLength: number;
  offset: number;
  search?: string;
  jq?: string;
  grep?: string;
  context: number;
  lines?: LineRange;
  page?: number;
  /** The ids of the other results that a jq program is given. */
  also: string[];
  /** The id of the result to compare this one with. */
  diff?: string;
  map: boolean;
  /** Warnings about the arguments themselves, such as that one was ignored. */
  remarks: string[];
}

/** The arguments of `read_result` other than `id`. */
export const QUERY_NAMES = [
  "offset",
  "lines",
  "context",
  "page",
  "grep",
  "search",
  "jq",
  "also",
  "diff",
  "map",
];

/** The pairs of queries that one call may combine, each in the order in which `readQuery` lists them. */
const COMBINATIONS = ["jq page", "grep page", "grep lines", "lines map"];
const MAX_ALSO = 200;
const MAX_QUERY_LENGTH = 10_000;
const MAX_CONTEXT = 1000;
const MAX_UNKNOWN_NAMED = 5;

/**
 * Parses the arguments of a call, or returns an error message. `null` and "" count as absent, because models
 * in strict mode send those for the arguments that they leave out.
 */
export function readQuery(args: Record<string, unknown>): ReaderQuery | string {
  const { id } = args;
  if (typeof id !== "string") return "id must be the string from the note at the end of a cut result.";
  const given = (name: string): unknown =>
    args[name] === null || args[name] === "" ? undefined : args[name];

  const numbers = ["offset", "context", "page"].map((name) => [name, wholeNumber(given(name) ?? 0)] as const);
  const [invalidNumberName] = numbers.find(([, value]) => value === undefined) ?? [];
  if (invalidNumberName)
    return `${invalidNumberName} must be a whole number from ${invalidNumberName === "page" ? 1 : 0} up.`;
  const [offset = 0, context = 0, page = 0] = numbers.map(([, value]) => value);
  if (context > MAX_CONTEXT) return `context may be at most ${MAX_CONTEXT}.`;

  const names = ["jq", "grep", "search", "diff"].filter((name) => given(name) !== undefined);
  const invalidStringName = names.find((name) => typeof given(name) !== "string");
  if (invalidStringName) return `${invalidStringName} must be a string.`;
  const [jq, grep, search, diff] = ["jq", "grep", "search", "diff"].map(given) as (string | undefined)[];
  if ((jq ?? grep ?? "").length > MAX_QUERY_LENGTH)
    return `${names[0]} may be at most ${MAX_QUERY_LENGTH} characters long.`;

  const lines = given("lines") === undefined ? undefined : lineRange(given("lines"));
  if (lines === null)
    return 'lines must be a range from 1 up, as "120-180", one line, as "120", or "-50" for the last fifty.';
  const map = String(given("map") ?? false);
  if (map !== "true" && map !== "false") return "map must be true or false.";
  const also = idsIn(given("also") ?? []);
  if (!also) return `also must be a list of up to ${MAX_ALSO} ids.`;
  if (also.length > 0 && (jq === undefined || page > 0))
    return 'also goes with jq alone, whose $results then has the . of each result, as in "[$results[] | length] | add".';
  const asked = [
    ...names,
    ...(lines ? ["lines"] : []),
    ...(page > 0 ? ["page"] : []),
    ...(map === "true" ? ["map"] : []),
  ];
  if (asked.length > 1 && !COMBINATIONS.includes(asked.join(" ")))
    return `${asked.join(" and ")} can't be given together. Give one; page may go with jq or grep, and lines with grep or map.`;
  if (offset > 0 && asked.length > 0 && search === undefined)
    return `offset can't go with ${asked[0]}. To read on in an answer that was cut, give offset alone, with the id in that answer's note.`;
  // A `page` of 0 counts as absent beside another query or an offset. Alone, it is a mistake.
  if (asked.length === 0 && offset === 0 && given("page") !== undefined && given("offset") === undefined)
    return "page must be a whole number from 1 up.";

  const isKnown = (name: string): boolean =>
    name === "id" || QUERY_NAMES.includes(name) || HOST_ARGUMENTS.includes(name);
  const unknown = Object.keys(args).filter((name) => !isKnown(name) && given(name) !== undefined);
  const named = `There is no argument ${unknown.slice(0, MAX_UNKNOWN_NAMED).map(quoted).join(" or ")}`;
  // An offset of 0 doesn't count as a query, since it may be only a default that the model has filled in.
  if (unknown.length > 0 && asked.length === 0 && offset === 0)
    return `${named}. Give ${hasWorkers ? "jq, " : ""}grep, search, lines, page or offset.`;

  const pageLength = Number(PAGE_LENGTH.exec(id)?.[1] ?? Infinity);
  return {
    id,
    pageLength,
    offset,
    search,
    jq,
    grep,
    context,
    lines,
    page: page || undefined,
    also,
    diff,
    map: map === "true",
    remarks: unknown.length > 0 ? [`${named}, so it was ignored.`] : [],
  };
}

/**
 * Parses a list of ids. A string is accepted too: a URI gives the list with commas, and some hosts pass a
 * list on as JSON text.
 */
function idsIn(value: unknown): string[] | undefined {
  const ids: unknown = typeof value === "string" ? value.split(/[\s,"[\]]+/).filter(Boolean) : value;
  const isList = Array.isArray(ids) && ids.length <= MAX_ALSO && ids.every((id) => typeof id === "string");
  return isList ? ids.filter(Boolean) : undefined;
}

function wholeNumber(value: unknown): number | undefined {
  const number = typeof value === "string" && /^\d+$/.test(value) ? Number(value) : value;
  return typeof number === "number" && Number.isInteger(number) && number >= 0 ? number : undefined;
}

/** Parses "120-180", "120-", "120" or "-50" (the last fifty lines). Returns `null` for an invalid range. */
function lineRange(value: unknown): LineRange | null {
  const text = typeof value === "string" || typeof value === "number" ? String(value).replace(/\s/g, "") : "";
  const [, last] = /^-([1-9]\d*)$/.exec(text) ?? [];
  if (last) return { from: -Number(last), to: Infinity };
  const [, from, dash, to] = /^([1-9]\d*)(?:([-–:,])(\d*))?$/.exec(text) ?? [];
  const range = { from: Number(from), to: dash ? Number(to || Infinity) : Number(from) };
  return range.from <= range.to ? range : null;
}
