// Runs a model's jq program on a stored result, in a worker thread.

import { clip } from "../slice.js";
import { spelledAsIn } from "../text/accents.js";
import { type JqJob, MAX_OUTPUT_LENGTH, type QueryOutput, TOO_MUCH_OUTPUT } from "./jobs.js";
import { jqWith } from "./jq-engine.js";
import { inputFor } from "./jq-input.js";
import { roundingRemark } from "./rounding.js";

const MAX_MESSAGE_LENGTH = 600;
/** Matches the outputs that a program typically gives when it reads a field that doesn't exist. */
const NOTHING = /^(?:|0|false|\[\]|\{\})$|\bnull\b/;
const SHORT_OUTPUT = 2000;

const UNCOLOURED = "The lines are given without their terminal's colour codes.";

export async function jq(job: JqJob): Promise<QueryOutput> {
  if (job.program.includes("\0"))
    return { text: "", error: 'jq: a program can\'t have a NUL in it; write "\\u0000".' };
  const engine = await jqWith(job.maxBytes);
  const { input, prelude } = inputFor(job);
  const program = spelledAsIn(input, job.program);
  const { stdout, stderr, exitCode } = engine.raw(input, `${prelude}\n${program}`, [
    "--compact-output",
    "--null-input",
  ]);
  if (exitCode !== 0) {
    // jq's line numbers count the prelude's line, which the model knows nothing about, so they are corrected.
    const message = stderr
      .replace(/ \(at (?:\/dev\/stdin:\d+|<unknown>)\)/g, "")
      .replace(/(?<=<top-level>, line )\d+/g, (line) => String(Number(line) - 1));
    return {
      text: "",
      error: clip(message || `jq: the program stopped with the status ${exitCode}`, MAX_MESSAGE_LENGTH),
    };
  }
  if (stdout.length > MAX_OUTPUT_LENGTH) return TOO_MUCH_OUTPUT;
  const looksEmpty = job.partCount > 0 && NOTHING.test(stdout.slice(0, SHORT_OUTPUT));
  return {
    text: stdout,
    unknownField: looksEmpty ? unknownField(program, input) : undefined,
    remarks: [
      roundingRemark(program, input, stdout) ?? [],
      job.lines?.includes("\x1b[") ? UNCOLOURED : [],
    ].flat(),
  };
}

/**
 * Finds a field that the program reads, but that the JSON lacks and the program doesn't create. jq reads such
 * a field as `null` without an error, which would hide a typing mistake.
 */
function unknownField(program: string, json: string): string | undefined {
  const code = program.replace(/"(?:[^"\\]|\\.)*"/g, '""');
  // These built-in functions create objects with fields of their own.
  const made = /entries|capture|match/.test(code)
    ? ["key", "value", "name", "string", "offset", "captures", "length"]
    : [];
  const read = new Set([...code.matchAll(/(?<!\.)\.([A-Za-z_]\w*)/g)].map(([, name]) => name as string));
  const isMade = (name: string): boolean =>
    made.includes(name) || new RegExp(`\\b${name}"?\\s*(?::|=[^=])|<${name}>`).test(program);
  return [...read]
    .slice(0, 50)
    .find((name) => !isMade(name) && !json.includes(`"${name}"`) && !json.includes(`\\"${name}\\"`));
}
