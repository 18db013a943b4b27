// jq reads the parts from its input. A line of jq before the model's program makes `.`, `$parts` and `$lines` of them.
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

export function inputFor({ text, lines, parts, main }: JqJob): { input: string; prelude: string } {
  const inputs = parts.map((part) =>
    "json" in part ? new TextDecoder().decode(part.json) : jsonAt(text, part),
  );
  const readers = parts.map((part) => ("json" in part ? tableReader(part.cells) : "input"));
  // Many tables may have the same columns, and a program has a limit on its size.
  const kinds = [...new Set(readers)];
  const branches = kinds.map((reader, kind) => `if . == ${kind} then ${reader} else `).join("");
  const read = `${branches}. ${"end ".repeat(kinds.length)}`;
  const steps = [`([${readers.map((reader) => kinds.indexOf(reader))}] | map(${read})) as $parts`];
  if (lines !== undefined) {
    inputs.push(JSON.stringify(linesOf(withoutColour(lines))));
    steps.push("input as $lines");
  }
  // jq closes its input only once it has read all of it, and the engine has 4,096 file descriptors for all of its runs.
  steps.push("[inputs] as $_", main < 0 ? "$lines" : `$parts[${main}]`);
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
