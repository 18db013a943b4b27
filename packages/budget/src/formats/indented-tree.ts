// A tree with a node on each line, under its parent and one step further in, as Figma's and the command `tree` write one.
import { isReport } from "../map/line-kinds.js";
import { eachLine } from "../text/lines.js";
import { CROWDED, type Landmark, Nesting, type StructureFormat, titleOf } from "./structure.js";

const INDENT = /^[ \t\u00a0│]*(?:(?:[├└]─+|[|`+\\]--+) ?)?/;
/** A closing bracket or tag, a comment, a call, or a line that goes on. */
const LIKE_CODE = /^(?:[\]})]|<\/|\/[/*]|# |[\w.]+\(.*\)$|end(?:if)?$)|[,;{(\\]$/i;
/** With fewer levels, lines are a list, or a stack trace. */
const MIN_DEPTH = 2;
/** More children than this are listed only once all other nodes are. */
const MAX_CHILDREN = 40;

interface Node extends Landmark {
  parent: Node | undefined;
  children: number;
}

export const findIndentedTree: StructureFormat = (text, block) => {
  const nodes: Node[] = [];
  const nesting = new Nesting<Node>();
  /** The deep leaves are most of a tree, and are in no outline. */
  function dropDeepLeaf(): void {
    const last = nodes.at(-1);
    if (last?.children === 0 && last.level >= MIN_DEPTH) nodes.pop();
  }
  let [count, deep, uneven, code, step, lastIndent] = [0, 0, 0, 0, 0, 0];
  for (const [line, start] of eachLine(text, block)) {
    const indent = INDENT.exec(line)?.[0].length ?? 0;
    if (indent === line.length) continue;
    // Output that reports an error is a log, whose map shows the error.
    if (isReport(line)) return undefined;
    if (indent > lastIndent) step ||= indent - lastIndent;
    uneven += Number(indent > lastIndent && indent - lastIndent !== step);
    code += Number(LIKE_CODE.test(line.slice(indent)));
    lastIndent = indent;
    nesting.close(indent, start);
    const { innermost: parent, depth } = nesting;
    if (nodes.at(-1) !== parent) dropDeepLeaf();
    if (parent) parent.children++;
    const title = line.slice(indent);
    const node = nesting.open(indent, { start, end: block.end, level: depth, title, parent, children: 0 });
    nodes.push(node);
    count++;
    deep += Number(depth >= MIN_DEPTH);
  }
  dropDeepLeaf();
  // Wrapped text goes in by uneven steps.
  if (deep * 4 < count || uneven * 50 > count || code * 20 > count) return undefined;
  for (const node of nodes) {
    const { level: depth, parent, children } = node;
    if (parent && (parent.level >= CROWDED || parent.children > MAX_CHILDREN)) node.level += CROWDED;
    node.title = titleOf(node.title, depth) + (children > MAX_CHILDREN ? ` [${children} children]` : "");
  }
  return { ...block, notation: "an indented tree", noun: "upper nodes", landmarks: nodes, isTree: true };
};
