// Finds secrets in tables that are written as JSON text, as spreadsheet and database tools return them: an
// array of column labels, followed by an array for each row.

import { textBefore } from "./candidates.js";
import type { SecretSpan } from "./marker.js";
import type { SecretNameKind } from "./names.js";
import { matchAt, matchesIn } from "./scan.js";
import { secretStart } from "./values.js";

/** The keys under which an object may hold the column labels, when its rows are under another key. */
export const LABEL_MEMBERS = [
  "columns",
  "cols",
  "fields",
  "header",
  "headers",
  "columnNames",
  "column_names",
];
const AFTER_LABEL_MEMBER = new RegExp(String.raw`(?:${LABEL_MEMBERS.join("|")})["']:\s*$`);

const LABEL = String.raw`["'][\w ./#()-]{1,60}["']`;
const HEADER = new RegExp(String.raw`\[\s{0,40}${LABEL}(?:,\s{0,40}${LABEL}){1,200}\s{0,40}\]`, "g");
const TO_FIRST_ROW = /\s{0,40},\s{0,40}(?:["'](?:rows|values|data|records)["']:\s{0,40}\[\s{0,40})?(?=[[(])/y;
const TO_NEXT_ROW = /\s{0,40},\s{0,40}(?=[[(])/y;
/** One cell, with the comma or closing bracket after it. */
const CELL =
  /\s{0,40}(?:"((?:\\.|[^"\\]){0,4096})"|'((?:\\.|[^'\\]){0,4096})'|[\w.+-]{1,40})\s{0,40}([,\])])/dy;

/** Whether a row could be a header, because all its cells look like labels. */
export function isHeader(row: unknown): row is string[] {
  return (
    Array.isArray(row) &&
    row.every((label) => typeof label === "string" && /^[\p{L} _./#()-]{1,60}\d?$/u.test(label))
  );
}

/**
 * Returns the position of each secret in a text's JSON tables, with its kind: how strongly its column's label
 * suggests a secret.
 */
export function secretsInJsonTables(
  text: string,
  kindOf: (name: string) => SecretNameKind | undefined,
): [SecretSpan, SecretNameKind][] {
  const found: [SecretSpan, SecretNameKind][] = [];
  let end = 0;
  for (const { 0: header, index } of matchesIn(text, HEADER)) {
    if (index < end) continue;
    const labels = header.match(/(?<=["'])[\w ./#()-]+(?=["']\s*[,\]])/g) ?? [];
    const kinds = labels.map(kindOf);
    const isLabelled = AFTER_LABEL_MEMBER.test(textBefore(text, index, 30));
    // Two strings of which the first is a secret's name are a name and its value, unless a key says that they
    // are labels.
    if (!kinds.some(Boolean) || !isHeader(labels) || (!isLabelled && labels.length === 2 && kinds[0]))
      continue;
    end = index + header.length;
    for (let gap = matchAt(TO_FIRST_ROW, text, end); gap; gap = matchAt(TO_NEXT_ROW, text, end)) {
      end += gap.length + 1;
      for (let column = 0, isLast = false; !isLast; column++) {
        CELL.lastIndex = end;
        const cell = CELL.exec(text);
        if (!cell) break;
        const [span, kind, name = ""] = [
          cell.indices?.[1] ?? cell.indices?.[2],
          kinds[column],
          labels[column],
        ];
        // Only quoted cells have a span. `secretStart` returns `undefined` if a value is not a secret.
        const offset =
          span && kind && span[1] > span[0]
            ? secretStart({ name, kind }, text.slice(...span), "literal")
            : undefined;
        if (span && kind && offset !== undefined) found.push([[span[0] + offset, span[1]], kind]);
        [end, isLast] = [CELL.lastIndex, cell[3] !== ","];
      }
    }
  }
  return found;
}
