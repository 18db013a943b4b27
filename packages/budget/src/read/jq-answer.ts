// Answers the `jq` query of `read_result`. It chooses the parts (lists, tables and other data) that the
// program is given, runs it, and adds the remarks that warn where the output could mislead.

import type { CutContext } from "../cut/shorten.js";
import type { PartRemark } from "../formats/part.js";
import { type JqJob, MAX_DATA_LENGTH, MAX_OBJECTS } from "../query/jobs.js";
import type { PartsLayout } from "../query/layout.js";
import { runQuery, runReading } from "../query/pool.js";
import { OTHER_QUERIES } from "../query/worker-module.js";
import { type OffsetRange, sizeOf } from "../text/range.js";
import { failedQueryAnswer, type QueryAnswer } from "./answer.js";
import type { StoredText } from "./stored-text.js";

/**
 * jq's memory in bytes. It grows with the text, so that a runaway query on a small text stays small. It is
 * rounded up to a power of two, so that one loaded engine serves many results.
 */
const MEMORY = { least: 2 ** 28, perCharacter: 100, most: 2000 * 2 ** 20 };
/**
 * Up to this many characters outside the parts get no remark, since a heading or a code fence around the data
 * is no loss.
 */
const MAX_UNREMARKED_LENGTH = 1000;
/** Matches the jq constructs that can read a column without naming it. */
const READS_ANY_COLUMN =
  /\.\.|\]\s*\[\]|\[\]\s*\|\s*\[?\.\[\]|map\(\s*(?:add|\[?\.\[\])|\.\[\s*[$(k]|\b(?:\w*_entries|\w*values|paths|flatten|tostream|tojson)\b/;

/**
 * `results` has the result that `id` names, and then those in `also`. `page` restricts the query to one page.
 */
export async function jqAnswer(
  results: StoredText[],
  page: OffsetRange | undefined,
  program: string,
  cutContext: Pick<CutContext, "settings" | "context">,
): Promise<QueryAnswer> {
  const { context, settings } = cutContext;
  const [stored, ...others] = results as [StoredText, ...StoredText[]];
  const { text, blocks } = stored;
  const length = page ? sizeOf(page) : results.reduce((sum, each) => sum + each.text.length, 0);
  const tooLarge = (limit: string): QueryAnswer => ({
    text: `${others.length > 0 ? "Together they have" : "It has"} over ${limit}, too many for jq. ${OTHER_QUERIES}.`,
    isError: true,
  });
  if (length > MAX_DATA_LENGTH) return tooLarge(`${MAX_DATA_LENGTH} characters`);
  const advice = `Ask for less. If the result itself is too large for jq, ${OTHER_QUERIES}.`;
  const found = await stored.layout(page, context);
  if (!("value" in found)) return failedQueryAnswer(found, advice);

  const layout = found.value;
  const [needsParts, needsLines] = [/\$parts\b/.test(program), /\$lines\b/.test(program) || layout.main < 0];
  const inner = needsParts && layout.wrapsText && !page ? await stored.inner(context) : { value: undefined };
  if (!("value" in inner)) return failedQueryAnswer(inner, advice);
  /**
   * The other texts, of which the program gets only the main part: the string that the JSON wraps, and the
   * results in `also`.
   */
  const extraTexts: { text: string; layout: PartsLayout }[] = [];
  for (const each of inner.value ? [inner.value, ...others] : others) {
    const own = await each.layout(undefined, context);
    if (!("value" in own)) return failedQueryAnswer(own, advice);
    extraTexts.push({ text: each.text, layout: own.value });
  }

  const used = layout.parts.filter((_, index) => needsParts || index === layout.main);
  const mains = extraTexts.map(({ layout: { parts, main } }) => parts[main]);
  if ([...used, ...mains].reduce((sum, part) => sum + (part?.objects ?? 0), 0) > MAX_OBJECTS)
    return tooLarge(`${MAX_OBJECTS} rows, objects and arrays`);
  const job: JqJob = {
    kind: "jq",
    program,
    sources: [
      sourceOf(text, used),
      ...extraTexts.map((each, index) =>
        mains[index] ? sourceOf(each.text, [mains[index]]) : { text: each.text, inputs: ["lines" as const] },
      ),
    ],
    partCount: used.length + Number(!!inner.value),
    lines: needsLines ? text.slice(page?.start, page?.end) : undefined,
    // Without `$parts`, the main part is the only one sent, so its index is 0. -1 means that there is none.
    main: needsParts ? layout.main : Math.min(layout.main, 0),
    maxBytes: Math.min(
      2 ** Math.ceil(Math.log2(Math.max(length * MEMORY.perCharacter, MEMORY.least))),
      MEMORY.most,
    ),
  };
  const outcome = await runQuery(job, length, context, settings.queryTimeoutMs);
  if (!("value" in outcome)) return failedQueryAnswer(outcome, advice);

  const { text: output, error, unknownField, remarks: own = [] } = outcome.value;
  const searched = page || used.length < layout.parts.length ? "this part" : "this result";
  const hint = unknownField && `There is no field "${unknownField}" in ${searched}.`;
  const names = [
    ...(inner.value ? [`$parts[${used.length}]`] : []),
    ...others.map((_, index) => `$results[${index + 1}]`),
  ];
  const ofOwn = remarksFor(layout, { program, output, needsParts, needsLines });
  const remarks = [
    ...own,
    ...remarksOnAlso(results, program),
    ...ofOwn,
    ...extraTexts.flatMap((each, index) =>
      remarksFor(each.layout, { program, output, needsParts: false, needsLines: false })
        .filter((remark) => !ofOwn.includes(remark))
        .map((remark) => `Where . is ${names[index]}: ${remark}`),
    ),
  ];
  if (error === undefined && hint === undefined)
    return output
      ? { text: output, remarks }
      : { text: "[The query gave no output.]", remarks, isEmpty: true };
  const shape = await runReading({ kind: "shape", text, blocks, within: page }, context);
  const shapes = "value" in shape ? shape.value : [];
  if (error !== undefined) return { text: error, remarks, shapes, isError: true };
  return output === ""
    ? { text: `[The query gave no output. ${hint}]`, remarks, shapes, isEmpty: true }
    : { text: output, note: hint, remarks, shapes };
}

/** Builds one source of a jq job. The text is sent to the worker only if JSON has to be sliced out of it. */
function sourceOf(text: string, parts: PartsLayout["parts"]): JqJob["sources"][number] {
  const inputs = parts.flatMap(({ input }) => input ?? []);
  return { text: inputs.some((input) => "places" in input) ? text : "", inputs };
}

/**
 * Warns if the program ignores `$results`, or if a result is given twice. Either mistake would give a wrong
 * sum that looks right.
 */
function remarksOnAlso(results: StoredText[], program: string): string[] {
  const texts = results.map(({ text }) => text);
  const twice = texts.findIndex((text, index) => texts.indexOf(text) < index);
  return [
    results.length > 1 &&
      !/\$results\b/.test(program) &&
      "The program has read only the first result, which is . . $results has them all.",
    twice > 0 &&
      `$results[${twice}] is the same as $results[${texts.indexOf(texts[twice] as string)}], so it counts twice.`,
  ].filter((remark) => remark !== false);
}

interface JqRun {
  program: string;
  output: string;
  needsParts: boolean;
  needsLines: boolean;
}

/**
 * Selects the remarks on a text's data that matter to this run. A remark on a column is included only if the
 * program may read that column, or the output has it.
 */
function remarksFor(
  { parts, main, outside, remarks }: PartsLayout,
  { program, output, needsParts, needsLines }: JqRun,
): string[] {
  const start = output.slice(0, 100_000);
  const readsAny = READS_ANY_COLUMN.test(program);
  const isRelevant = ({ column }: PartRemark): boolean =>
    column === undefined ||
    readsAny ||
    isNamedIn(program, column) ||
    start.includes(`${JSON.stringify(column)}:`);
  const ofParts = parts.flatMap((part, index) => {
    const name = needsParts && parts.length > 1 ? `Where . is $parts[${index}]: ` : "";
    return needsParts || index === main ? part.remarks.filter(isRelevant).map(({ text }) => name + text) : [];
  });
  // `main` is -1 if `.` is the array of lines. No text is then left out.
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
    ...(outside > MAX_UNREMARKED_LENGTH && !needsLines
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
