// Finds records of "Label: value" lines, as search and mail servers write them. Each record starts with the
// same label. For jq they become an array of objects.
import { levelOf } from "../map/line-groups.js";
import { countsOf } from "../text/counts.js";
import { eachLine } from "../text/lines.js";
import type { OffsetRange } from "../text/range.js";
import { TableBuilder } from "./table/table.js";
import { wholeFormat } from "./whole-text.js";

/** Matches the label at the start of a line. It may be a list item, or be in bold. */
const LABEL = /^(?:[-*] )?(?:\*\*)?(\p{L}[\p{L}\p{N}_ ./()-]{0,40}?)[ \t]*(?:\*\*)?:(?:\*\*)?(?:[ \t]|$)/u;
/** Matches a blank or a ruled line. */
const BREAK = /^\s*(?:[-=_*─]{3}[-=_*─\s]*)?$/;
const MIN_RECORDS = 3;
const SAMPLE_RECORDS = 50;

const labelOf = (line: string): string | undefined => LABEL.exec(line)?.[1];

export const findRecords = wholeFormat({
  opening: new RegExp(`${LABEL.source}.*\\r?\\n${LABEL.source.slice(1)}`, "mu"),
  read(source, all, blocks) {
    const { text } = source;
    const body = withoutPreamble(text, all);
    const records = (): Generator<WrittenRecord> =>
      recordsIn(text, body, new Set(blocks.map(({ start }) => start)));
    const sample: string[][] = [];
    for (const { lines } of records()) if (sample.push(lines) === SAMPLE_RECORDS) break;
    const form = sample.length < MIN_RECORDS ? undefined : recordFormOf(sample);
    if (!form) return undefined;

    // `header` grows as new labels are met. Records may have any number of fields, so the table's width and
    // each row's cell count are both given as 0, and no row is reported as uneven.
    const header: string[] = [];
    const labels = new Set<string>();
    const table = new TableBuilder(source, {
      ...body,
      notation: "records",
      separator: ":",
      header,
      width: 0,
      isAllData: true,
    });
    for (const record of records()) {
      const fields = fieldsOf(record.lines, form);
      if (!fields || table.isTooLarge) return undefined;
      for (const label of fields.keys()) if (labels.add(label).size > header.length) header.push(label);
      table.add(
        header.map((label) => fields.get(label)?.trim() ?? ""),
        record,
        0,
      );
    }
    const part = table.toPart([]);
    const subject = "the array of its records, each an object with their labels as keys";
    return (
      part && {
        parts: [
          {
            ...part,
            subject,
            mayBeReadWhole: true,
            isLikeRecord: (line) => form.usual.has(labelOf(line) ?? ""),
          },
        ],
      }
    );
  },
});

/**
 * Skips a first paragraph of lines such as "Query: rye" and "Total: 40", whose first label never occurs
 * again.
 */
function withoutPreamble(text: string, body: OffsetRange): OffsetRange {
  const [paragraph = "", first = ""] =
    /^(.*)[\s\S]*?\n\s*\n/.exec(text.slice(body.start, body.start + 1000)) ?? [];
  const opening = first.slice(0, first.indexOf(":") + 1);
  const comesAgain = text.slice(body.start, body.end).includes(`\n${opening}`);
  return comesAgain ? body : { start: body.start + paragraph.length, end: body.end };
}

interface WrittenRecord extends OffsetRange {
  lines: string[];
}

/**
 * Splits the body into records at each repeat of the first label. If the second record starts a block or
 * follows a blank or ruled line, every later record must do so too.
 */
function* recordsIn(text: string, body: OffsetRange, blockStarts: Set<number>): Generator<WrittenRecord> {
  let [record, first, hasBreaks]: [WrittenRecord?, string?, boolean?] = [];
  const ended = ({ lines, ...place }: WrittenRecord): WrittenRecord => ({
    ...place,
    lines: lines.slice(0, lines.findLastIndex((line) => !BREAK.test(line)) + 1),
  });
  for (const [line, start] of eachLine(text, body)) {
    first ??= labelOf(line);
    if (first === undefined) return;
    if (line.includes(first) && labelOf(line) === first) {
      const isAfterBreak = blockStarts.has(start) || BREAK.test(record?.lines.at(-1) ?? "");
      // List items with no blank line between them are one list, such as a changelog, and not separate
      // records.
      if (record) hasBreaks ??= isAfterBreak || /^[-*] /.test(line);
      if (isAfterBreak || !hasBreaks) {
        if (record) yield ended(record);
        record = { start, end: start + line.length, lines: [] };
      }
    }
    record?.lines.push(line);
  }
  if (record) yield ended(record);
}

interface RecordForm {
  /** The labels that most records have. */
  usual: Set<string>;
  /** The label whose value often continues on unindented lines, such as the text of a web page. */
  textLabel: string | undefined;
}

function recordFormOf(sample: string[][]): RecordForm | undefined {
  const mostOf = (labels: string[], share: number): string[] =>
    [...countsOf(labels)].flatMap(([label, count]) => (count > sample.length * share ? label : []));
  const usual = mostOf(
    sample.flatMap((lines) => [...new Set(lines.flatMap((line) => labelOf(line) ?? []))]),
    0.5,
  );
  // For each record that has unlabelled, unindented text, the last usual label before that text.
  const labelsBeforeText = sample.flatMap((lines) => {
    const end = lines.findIndex((line) => !LABEL.test(line) && !/^[ \t]+\S/.test(line));
    const labels = lines.slice(0, Math.max(end, 0)).flatMap((line) => labelOf(line) ?? []);
    return labels.length > 1 ? (labels.findLast((label) => usual.includes(label)) ?? []) : [];
  });
  // Reject a log, whose lines start with levels such as "INFO:".
  if (usual.length < 2 || usual.some((label) => levelOf(label) === label)) return undefined;
  const [textLabel] = labelsBeforeText.length > 1 ? mostOf(labelsBeforeText, 0.2) : [];
  return { usual: new Set(usual), textLabel };
}

/**
 * Parses one record's fields. Returns `undefined` if a line belongs to no label, or if the record has fewer
 * than two of the usual labels.
 */
function fieldsOf(lines: string[], { usual, textLabel }: RecordForm): Map<string, string> | undefined {
  const fields = new Map<string, string>();
  let [current, usualCount] = ["", 0];
  for (const line of lines) {
    const [opening = "", label] = LABEL.exec(line) ?? [];
    const isInText = current === textLabel;
    if (label !== undefined && !fields.has(label) && (!isInText || usual.has(label))) {
      fields.set(label, line.slice(opening.length));
      usualCount += Number(usual.has(label));
      current = label;
      continue;
    }
    const value = fields.get(current) ?? "";
    // Keys or items under a label without a value are not a continuation. They are YAML that has failed to
    // parse.
    const isContinued = /^[ \t]+\S/.test(line) && !(value === "" && /^\s+(?:- |[\w.-]+:(?: |$))/.test(line));
    if (!isInText && !isContinued) return undefined;
    fields.set(current, `${value}\n${isInText ? line : line.trim()}`);
  }
  return usualCount > 1 ? fields : undefined;
}
