// Builds jq's input from the parts (lists, tables and other data) of stored results, and a prelude: one line
// of jq before the model's program that defines `.`, `$parts`, `$lines` and `$results`. The prelude contains
// no text from the result. Even a table's column names come with the input.
import { jsonAt } from "../formats/values/input.js";
import { withoutColour } from "../text/forms.js";
import { linesOf } from "../text/lines.js";
import type { JqJob } from "./jobs.js";

/**
 * A faster `group_by`. jq's own wraps each key in an array, in case the filter gives several. If each record
 * has exactly one key, sorting the bare keys gives the same groups in less time and memory.
 */
const GROUP_BY =
  "def group_by(f): _group_by_impl(. as $all | try map([f] | if length == 1 then .[0] else error end) catch ($all | map([f])));";

export function inputFor({ sources, lines, partCount, main }: JqJob): { input: string; prelude: string } {
  const linesAsJson = (text: string): string => JSON.stringify(linesOf(withoutColour(text)));
  const inputs = sources.flatMap(({ text, inputs }) =>
    inputs.map((each) => {
      if (each === "lines") return linesAsJson(text);
      return "json" in each ? new TextDecoder().decode(each.json) : jsonAt(text, each);
    }),
  );
  const readers = sources
    .flatMap((source) => source.inputs)
    .map((each) => (each !== "lines" && "cells" in each ? tableReader(each.cells) : "input"));
  // Each distinct reader is written only once, because many tables may have the same columns, and a program's
  // size is limited.
  const kinds = [...new Set(readers)];
  const branches = kinds.map((reader, kind) => `if . == ${kind} then ${reader} else `).join("");
  const read = `${branches}. ${"end ".repeat(kinds.length)}`;
  const steps = [
    `([${readers.map((reader) => kinds.indexOf(reader))}] | map(${read})) as $__all`,
    `$__all[:${partCount}] as $parts`,
  ];
  if (lines !== undefined) {
    inputs.push(linesAsJson(lines));
    steps.push("input as $lines");
  }
  // `[inputs]` drains the input. jq closes it only after reading all of it, and the engine has just 4,096
  // file descriptors for all of its runs.
  steps.push(
    "[inputs] as $_",
    main < 0 ? "$lines" : `$parts[${main}]`,
    `([.] + $__all[${partCount}:]) as $results`,
  );
  return { input: inputs.join("\n"), prelude: `${GROUP_BY} ${steps.join(" | ")} |` };
}

/**
 * Generates the jq code that turns a `TableInput` into an array of objects. `cells` has a letter for each
 * column: `s` if its cells are indexes into `$head`, and `n` if they are numbers. Adding 0 to those makes jq
 * drop their literals, which saves memory.
 */
function tableReader(cells: string): string {
  const fields = [...cells].map((letter, index) => {
    const cell = `.[${index}]`;
    return `($head[${index + 1}]): ${letter === "s" ? `$head[${cell}]` : letter === "n" ? `(${cell} + 0)` : cell}`;
  });
  return `input as $head | [range($head[0]) | input[] | {${fields}}]`;
}
