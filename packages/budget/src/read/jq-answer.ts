// The answer to `jq`: what the program is given, and the remarks that bear on its output.

import type { Cutting } from "../cut/shorten.js";
import type { Remark } from "../formats/part.js";
import { type JqJob, MAX_DATA_LENGTH, MAX_OBJECTS } from "../query/jobs.js";
import type { Layout } from "../query/layout.js";
import { runQuery, runReading } from "../query/pool.js";
import { OTHER_QUERIES } from "../query/worker-module.js";
import { type Stretch, sizeOf } from "../text/stretch.js";
import { type Answer, stopped } from "./answer.js";
import type { StoredText } from "./stored-text.js";

/** jq's memory is a power of two, so that one engine serves many results, and grows with the text, so that a runaway query on a small one stays small. */
const MEMORY = { least: 2 ** 28, perCharacter: 100, most: 2000 * 2 ** 20 };
/** A heading and a fence round the data are no loss. */
const MAX_UNTOLD_LENGTH = 1000;
/** A program with one of these may read a column without naming it. */
const READS_ANY_COLUMN =
  /\.\.|\]\s*\[\]|\[\]\s*\|\s*\[?\.\[\]|map\(\s*(?:add|\[?\.\[\])|\.\[\s*[$(k]|\b(?:\w*_entries|\w*values|paths|flatten|tostream|tojson)\b/;

export async function jqAnswer(
  stored: StoredText,
  page: Stretch | undefined,
  program: string,
  cutting: Cutting,
): Promise<Answer> {
  const { context, settings } = cutting;
  const { text, blocks } = stored;
  const length = page ? sizeOf(page) : text.length;
  const tooLarge = (limit: string): Answer => ({
    text: `It has over ${limit}, too many for jq. ${OTHER_QUERIES}.`,
    isError: true,
  });
  if (length > MAX_DATA_LENGTH) return tooLarge(`${MAX_DATA_LENGTH} characters`);
  const advice = `Ask for less. If the result itself is too large for jq, ${OTHER_QUERIES}.`;
  const found = await stored.layout(page, context);
  if (!("value" in found)) return stopped(found, advice);

  const layout = found.value;
  const [needsParts, needsLines] = [/\$parts\b/.test(program), /\$lines\b/.test(program) || layout.main < 0];
  const used = layout.parts.filter((_, index) => needsParts || index === layout.main);
  if (used.reduce((sum, { objects }) => sum + objects, 0) > MAX_OBJECTS)
    return tooLarge(`${MAX_OBJECTS} rows, objects and arrays`);
  const parts = used.flatMap(({ input }) => input ?? []);
  const job: JqJob = {
    kind: "jq",
    program,
    text: parts.some((part) => "places" in part) ? text : "",
    lines: needsLines ? text.slice(page?.start, page?.end) : undefined,
    parts,
    main: needsParts ? layout.main : Math.min(layout.main, 0),
    maxBytes: Math.min(
      2 ** Math.ceil(Math.log2(Math.max(length * MEMORY.perCharacter, MEMORY.least))),
      MEMORY.most,
    ),
  };
  const outcome = await runQuery(job, length, context, settings.queryTimeoutMs);
  if (!("value" in outcome)) return stopped(outcome, advice);

  const { text: output, error, unknownField, remarks: own = [] } = outcome.value;
  const searched = page || used.length < layout.parts.length ? "this part" : "this result";
  const hint = unknownField && `There is no field "${unknownField}" in ${searched}.`;
  const remarks = [...own, ...remarksFor(layout, { program, output, needsParts, needsLines })];
  if (error === undefined && hint === undefined)
    return { text: output || "[The query gave no output.]", remarks };
  const shape = await runReading({ kind: "shape", text, blocks, within: page }, context);
  const shapes = "value" in shape ? shape.value : [];
  if (error !== undefined) return { text: error, remarks, shapes, isError: true };
  return output === ""
    ? { text: `[The query gave no output. ${hint}]`, remarks, shapes }
    : { text: output, note: hint, remarks, shapes };
}

interface Asked {
  program: string;
  output: string;
  needsParts: boolean;
  needsLines: boolean;
}

function remarksFor(
  { parts, main, outside, remarks }: Layout,
  { program, output, needsParts, needsLines }: Asked,
): string[] {
  const start = output.slice(0, 100_000);
  const readsAny = READS_ANY_COLUMN.test(program);
  const bears = ({ column }: Remark): boolean =>
    column === undefined ||
    readsAny ||
    isNamedIn(program, column) ||
    start.includes(`${JSON.stringify(column)}:`);
  const ofParts = parts.flatMap((part, index) => {
    const name = needsParts && parts.length > 1 ? `Where . is $parts[${index}]: ` : "";
    return needsParts || index === main ? part.remarks.filter(bears).map(({ text }) => name + text) : [];
  });
  if (main < 0 && !needsParts) return remarks;
  const isOneOfSeveral = parts.length > 1 && !needsParts;
  return [
    ...(isOneOfSeveral
      ? [
          `This result has ${parts.length} parts, and . is only the largest, $parts[${main}]. $parts has them all.`,
        ]
      : []),
    ...ofParts,
    ...remarks,
    ...(outside > MAX_UNTOLD_LENGTH && !needsLines
      ? [
          `About ${outside} characters of the result are other text, which is in no part. $lines has all of its lines.`,
        ]
      : []),
  ];
}

function isNamedIn(program: string, column: string): boolean {
  return /^\w+$/.test(column)
    ? new RegExp(`\\b${column}\\b`).test(program)
    : program.includes(JSON.stringify(column).slice(1, -1));
}
