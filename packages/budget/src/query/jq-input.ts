// jq reads the parts from its input. A line of jq before the model's program makes `.`, `$parts`, `$lines` and `$results` of them.
// The generated jq has no text of the result in it: a table's column names come with the input.
import { jsonAt } from "../formats/values/input.js";
import { withoutColour } from "../text/forms.js";
import { linesOf } from "../text/lines.js";
import type { JqJob } from "./jobs.js";

/**
 * jq's own `group_by` puts each key in an array, in case there are several. Where each record has one, sorting the keys
 * as they are gives the same groups in less time and memory.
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
  // Many tables may have the same columns, and a program has a limit on its size.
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
  // jq closes its input only once it has read all of it, and the engine has 4,096 file descriptors for all of its runs.
  steps.push(
    "[inputs] as $_",
    main < 0 ? "$lines" : `$parts[${main}]`,
    `([.] + $__all[${partCount}:]) as $results`,
  );
  return { input: inputs.join("\n"), prelude: `${GROUP_BY} ${steps.join(" | ")} |` };
}

/** The jq that reads a `TableInput`. */
function tableReader(cells: string): string {
  const fields = [...cells].map((letter, index) => {
    const cell = `.[${index}]`;
    return `($head[${index + 1}]): ${letter === "s" ? `$head[${cell}]` : letter === "n" ? `(${cell} + 0)` : cell}`;
  });
  return `input as $head | [range($head[0]) | input[] | {${fields}}]`;
}
