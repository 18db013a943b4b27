// Formats a match of the `search` query with its context: its path and its own record if it is in JSON, or
// else its line. Neighbouring records and lines are not shown.
import { endOfString, literalAt, parseJson, rememberLiterals } from "@toolpipe/core/internal";
import { isRecord } from "@toolpipe/core/kit";
import { clip, clipAround, oneLine } from "../slice.js";
import { withoutColour } from "../text/forms.js";
import { type CursorContainer, compact, endOfContainer, JsonCursor } from "../text/json-cursor.js";
import { lineCounter } from "../text/lines.js";
import { isNamingKey, memberPath } from "../text/path.js";
import { indexAt, type OffsetRange, sizeOf } from "../text/range.js";

/** A line or a record up to this length is shown whole. */
const WHOLE_LENGTH = 320;
/** An object that is longer than this is not taken for a record: it is a list of records, or contains one. */
const MAX_RECORD_LENGTH = 32_000;
const SUMMARY_LENGTH = 200;
const MAX_PATH_LENGTH = 200;
const PARENTS = 3;
const PARENT_LENGTH = 80;
/** How many characters back to look for the lines that a line is indented under. */
const LOOK_BACK = 20_000;

/**
 * Returns a function that formats the match at an offset, and that must be called with increasing offsets.
 * `values` are the ranges of the text that are JSON.
 */
export function matchFormatter(text: string, values: OffsetRange[]): (offset: number) => string {
  const lineAt = lineCounter(text);
  let current: { index: number; cursor: JsonCursor } | undefined;
  return (offset) => {
    const index = indexAt(values, offset);
    const value = values[index];
    if (!value || offset >= value.end)
      return oneLine(withoutColour(`line ${lineAt(offset)}: ${showInLine(text, offset)}`));
    if (current?.index !== index) current = { index, cursor: new JsonCursor(text, value.start) };
    const { cursor } = current;
    const passed = cursor.advanceTo(offset + 1);
    const members = [...(values.length > 1 ? [index] : []), ...cursor.members()];
    const path = clip(members.reduce<string>(memberPath, "."), MAX_PATH_LENGTH);
    const isInString =
      passed > offset && text[cursor.tokenStart] === '"' && passed === endOfString(text, cursor.tokenStart);
    const token = isInString ? { start: cursor.tokenStart, end: passed } : scalarAt(text, offset);
    // If there is only one JSON value, it is the whole data, and so is not a record.
    const record = recordIn(text, values.length > 1 ? cursor.open : cursor.open.slice(1), value);
    return oneLine(`${path} ${showInRecord(text, offset, token, record, cursor.open.at(-1))}`);
  };
}

function scalarAt(text: string, offset: number): OffsetRange {
  const before = /[\w.+-]*$/.exec(text.slice(Math.max(offset - 100, 0), offset))?.[0] ?? "";
  const after = /^.[\w.+-]*/s.exec(text.slice(offset, offset + 100))?.[0] ?? "";
  return { start: offset - before.length, end: offset + after.length };
}

/**
 * Finds the record that a match is in: the outermost open container that is one among many. That is the
 * issue, for example, and not the label inside it that has matched. An array counts only if the match is
 * directly in it, as in a table's row.
 */
function recordIn(text: string, open: CursorContainer[], value: OffsetRange): OffsetRange | undefined {
  for (const { start, isArray } of open.slice(0, 16)) {
    const end = endOfContainer(text, start, Math.min(start + MAX_RECORD_LENGTH, value.end));
    const isAmongMany = end !== undefined && (start === value.start || (end - start) * 2 < sizeOf(value));
    if (isAmongMany && (!isArray || start === open.at(-1)?.start)) return { start, end };
  }
  return undefined;
}

function showInRecord(
  text: string,
  offset: number,
  token: OffsetRange,
  record: OffsetRange | undefined,
  holder: CursorContainer | undefined,
): string {
  const json = record && compact(text.slice(record.start, record.end));
  if (json && json.length <= WHOLE_LENGTH) return `in ${json}`;
  // A matching key is of little use alone, so the start of its value is shown too.
  const isKey = holder?.keyStart === token.start;
  const end = isKey
    ? token.end + (/^[^\n,{[}]*/.exec(text.slice(token.end, token.end + 80))?.[0].length ?? 0)
    : token.end;
  const found = clipAround(
    text.slice(token.start, end),
    offset - token.start,
    json ? WHOLE_LENGTH / 2 : WHOLE_LENGTH,
  );
  return `${isKey ? "at" : "="} ${found}${json ? ` in ${summariseRecord(json)}` : ""}`;
}

/** Summarises a long record by its short fields, starting with those that identify it. */
function summariseRecord(json: string): string {
  const record = parseJson(json);
  if (!isRecord(record)) return clip(json, SUMMARY_LENGTH);
  rememberLiterals(json, record, { hidden: false });
  const keys = Object.keys(record).sort((a, b) => Number(isNamingKey(b)) - Number(isNamingKey(a)));
  let summary = "";
  for (const key of keys) {
    const value = record[key];
    if (typeof value === "object" || (typeof value === "string" && value.length > 40 && !isNamingKey(key)))
      continue;
    const shown =
      literalAt(record, key) ?? JSON.stringify(typeof value === "string" ? clip(value, 80) : value);
    const field = `${JSON.stringify(key)}:${shown},`;
    if (summary.length + field.length > SUMMARY_LENGTH) break;
    summary += field;
  }
  return `{${summary}…}`;
}

/**
 * Shows the line at an offset, followed by the lines that it is indented under, such as the table row above a
 * button in a page's tree.
 */
export function showInLine(text: string, offset: number): string {
  const above = text.slice(Math.max(offset - LOOK_BACK, 0), offset).split("\n");
  const before = above.pop() as string;
  const [after = ""] = text.slice(offset, offset + WHOLE_LENGTH * 2).split("\n", 1);
  const line = before + after;
  const parents: string[] = [];
  let indent = line.search(/\S/);
  for (const each of above.reverse()) {
    if (indent <= 0 || parents.length === PARENTS) break;
    const own = each.search(/\S/);
    if (own < 0 || own >= indent) continue;
    indent = own;
    parents.push(clip(each.trim(), PARENT_LENGTH));
  }
  const shown = clipAround(line.trimStart(), before.trimStart().length, WHOLE_LENGTH);
  return shown + parents.map((parent) => ` (under ${parent})`).join("");
}
