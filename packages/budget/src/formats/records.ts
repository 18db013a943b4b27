// Records of "Label: value" lines, as search and mail servers write them. Each opens with the same label.
import { levelOf } from "../map/line-kinds.js";
import { countsOf } from "../text/counts.js";
import { eachLine } from "../text/lines.js";
import type { Stretch } from "../text/stretch.js";
import { Table } from "./table/table.js";
import { wholeFormat } from "./whole-text.js";

/** A label may be an item of a list, or be bold. */
const LABEL = /^(?:[-*] )?(?:\*\*)?(\p{L}[\p{L}\p{N}_ ./()-]{0,40}?)[ \t]*(?:\*\*)?:(?:\*\*)?(?:[ \t]|$)/u;
/** A blank or a ruled line. */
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
    const form = sample.length < MIN_RECORDS ? undefined : formOf(sample);
    if (!form) return undefined;

    const header: string[] = [];
    const labels = new Set<string>();
    const table = new Table(source, {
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
            mayBeWantedWhole: true,
            isLikeRecord: (line) => form.usual.has(labelOf(line) ?? ""),
          },
        ],
      }
    );
  },
});

/** Lines such as "Query: rye" and "Total: 40" may stand before the records, in a paragraph of their own. */
function withoutPreamble(text: string, body: Stretch): Stretch {
  const [paragraph = "", first = ""] =
    /^(.*)[\s\S]*?\n\s*\n/.exec(text.slice(body.start, body.start + 1000)) ?? [];
  const opening = first.slice(0, first.indexOf(":") + 1);
  const comesAgain = text.slice(body.start, body.end).includes(`\n${opening}`);
  return comesAgain ? body : { start: body.start + paragraph.length, end: body.end };
}

interface WrittenRecord extends Stretch {
  lines: string[];
}

/** Where a break or a block's start stands before the second record, only such a place starts one. */
function* recordsIn(text: string, body: Stretch, blockStarts: Set<number>): Generator<WrittenRecord> {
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
      // Items with no break between them are one list, such as a changelog.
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
  /** The label whose value often goes on in lines that are not indented, as a page's text does. */
  textLabel: string | undefined;
}

function formOf(sample: string[][]): RecordForm | undefined {
  const mostOf = (labels: string[], share: number): string[] =>
    [...countsOf(labels)].flatMap(([label, count]) => (count > sample.length * share ? label : []));
  const usual = mostOf(
    sample.flatMap((lines) => [...new Set(lines.flatMap((line) => labelOf(line) ?? []))]),
    0.5,
  );
  const beforeText = sample.flatMap((lines) => {
    const end = lines.findIndex((line) => !LABEL.test(line) && !/^[ \t]+\S/.test(line));
    const labels = lines.slice(0, Math.max(end, 0)).flatMap((line) => labelOf(line) ?? []);
    return labels.length > 1 ? (labels.findLast((label) => usual.includes(label)) ?? []) : [];
  });
  // In a log, the lines open with their levels.
  if (usual.length < 2 || usual.some((label) => levelOf(label) === label)) return undefined;
  const [textLabel] = beforeText.length > 1 ? mostOf(beforeText, 0.2) : [];
  return { usual: new Set(usual), textLabel };
}

/** Gives nothing if a line belongs to no label, or if the record has little in common with the others. */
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
    // Keys or items under a bare label are YAML, of which some line has not parsed.
    const isContinued = /^[ \t]+\S/.test(line) && !(value === "" && /^\s+(?:- |[\w.-]+:(?: |$))/.test(line));
    if (!isInText && !isContinued) return undefined;
    fields.set(current, `${value}\n${isInText ? line : line.trim()}`);
  }
  return usualCount > 1 ? fields : undefined;
}
