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

/** `results` are the one that is asked, and then those in `also`. */
export async function jqAnswer(
  results: StoredText[],
  page: Stretch | undefined,
  program: string,
  cutting: Pick<Cutting, "settings" | "context">,
): Promise<Answer> {
  const { context, settings } = cutting;
  const [stored, ...others] = results as [StoredText, ...StoredText[]];
  const { text, blocks } = stored;
  const length = page ? sizeOf(page) : results.reduce((sum, each) => sum + each.text.length, 0);
  const tooLarge = (limit: string): Answer => ({
    text: `${others.length > 0 ? "Together they have" : "It has"} over ${limit}, too many for jq. ${OTHER_QUERIES}.`,
    isError: true,
  });
  if (length > MAX_DATA_LENGTH) return tooLarge(`${MAX_DATA_LENGTH} characters`);
  const advice = `Ask for less. If the result itself is too large for jq, ${OTHER_QUERIES}.`;
  const found = await stored.layout(page, context);
  if (!("value" in found)) return stopped(found, advice);

  const layout = found.value;
  const [needsParts, needsLines] = [/\$parts\b/.test(program), /\$lines\b/.test(program) || layout.main < 0];
  const inner = needsParts && layout.wrapsText && !page ? await stored.inner(context) : { value: undefined };
  if (!("value" in inner)) return stopped(inner, advice);
  /** The texts of which the program is given only what `.` is. */
  const beside: { text: string; layout: Layout }[] = [];
  for (const each of inner.value ? [inner.value, ...others] : others) {
    const own = await each.layout(undefined, context);
    if (!("value" in own)) return stopped(own, advice);
    beside.push({ text: each.text, layout: own.value });
  }

  const used = layout.parts.filter((_, index) => needsParts || index === layout.main);
  const mains = beside.map(({ layout: { parts, main } }) => parts[main]);
  if ([...used, ...mains].reduce((sum, part) => sum + (part?.objects ?? 0), 0) > MAX_OBJECTS)
    return tooLarge(`${MAX_OBJECTS} rows, objects and arrays`);
  const job: JqJob = {
    kind: "jq",
    program,
    sources: [
      sourceOf(text, used),
      ...beside.map((each, index) =>
        mains[index] ? sourceOf(each.text, [mains[index]]) : { text: each.text, inputs: ["lines" as const] },
      ),
    ],
    partCount: used.length + Number(!!inner.value),
    lines: needsLines ? text.slice(page?.start, page?.end) : undefined,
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
  const names = [
    ...(inner.value ? [`$parts[${used.length}]`] : []),
    ...others.map((_, index) => `$results[${index + 1}]`),
  ];
  const ofOwn = remarksFor(layout, { program, output, needsParts, needsLines });
  const remarks = [
    ...own,
    ...remarksOnAlso(results, program),
    ...ofOwn,
    ...beside.flatMap((each, index) =>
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

/** A worker is sent a text only if it has to take JSON from it. */
function sourceOf(text: string, parts: Layout["parts"]): JqJob["sources"][number] {
  const inputs = parts.flatMap(({ input }) => input ?? []);
  return { text: inputs.some((input) => "places" in input) ? text : "", inputs };
}

/** Either slip would give a sum that looks right. */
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
