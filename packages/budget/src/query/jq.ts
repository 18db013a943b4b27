import { loadJq } from "jq-wasm";
import { clip } from "../slice.js";
import { linesOf } from "../text/lines.js";
import { type JqJob, MAX_OUTPUT_LENGTH, type Output, TOO_MUCH_OUTPUT } from "./jobs.js";

const engine = await loadJq();

const MAX_MESSAGE_LENGTH = 600;
/** What a query gives that has asked for a field which is not there. */
const NOTHING = /^(?:|0|false|\[\]|\{\})$|\bnull\b/;
const SHORT_OUTPUT = 2000;

export function jq({ program, input, isJson }: JqJob): Output {
  if (program.includes("\0"))
    return { text: "", error: 'jq: a program can\'t have a NUL in it; write "\\u0000".' };
  const json = isJson ? input : JSON.stringify(linesOf(input));
  // After "--", a program that starts with a minus is not taken for an option.
  const { stdout, stderr, exitCode } = engine.raw(json, program, ["--compact-output", "--"]);
  if (exitCode !== 0) {
    const message =
      stderr.replace(/ \(at \/dev\/stdin:\d+\)/g, "") ||
      `jq: the program stopped with the status ${exitCode}`;
    return { text: "", error: clip(message, MAX_MESSAGE_LENGTH) };
  }
  if (stdout.length > MAX_OUTPUT_LENGTH) return TOO_MUCH_OUTPUT;
  const unknown =
    isJson && NOTHING.test(stdout.slice(0, SHORT_OUTPUT)) ? unknownField(program, json) : undefined;
  return { text: stdout, hint: unknown && `There is no field "${unknown}" in this result.` };
}

/** A field that a program reads, and that neither the JSON has nor the program makes. To jq it is `null`, and no error. */
function unknownField(program: string, json: string): string | undefined {
  const code = program.replace(/"(?:[^"\\]|\\.)*"/g, '""');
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
