// Recognises a tree that has one node on each line, indented one step further than its parent, as Figma and
// the `tree` command write it. Its upper nodes become the outline.
import { isErrorReport } from "../map/line-groups.js";
import { eachLine } from "../text/lines.js";
import {
  CROWDED_PENALTY,
  NestingStack,
  type OutlineItem,
  type StructureFormat,
  titleOf,
} from "./structure.js";

const INDENT = /^[ \t\u00a0│]*(?:(?:[├└]─+|[|`+\\]--+) ?)?/;
/**
 * Matches lines that suggest source code: a closing bracket or tag, a comment, a call, or a line that is
 * continued.
 */
const LIKE_CODE = /^(?:[\]})]|<\/|\/[/*]|# |[\w.]+\(.*\)$|end(?:if)?$)|[,;{(\\]$/i;
/** Text with fewer levels is a list or a stack trace. */
const MIN_DEPTH = 2;
/** The children of a node that has more than this many are the first to be dropped from a long outline. */
const MAX_CHILDREN = 40;

interface IndentedNode extends OutlineItem {
  parent: IndentedNode | undefined;
  children: number;
}

export const findIndentedTree: StructureFormat = (text, block) => {
  const nodes: IndentedNode[] = [];
  const nesting = new NestingStack<IndentedNode>();
  /** Drops the last node if it is a deep leaf. Those are most of a tree, and no outline lists them. */
  function dropDeepLeaf(): void {
    const last = nodes.at(-1);
    if (last?.children === 0 && last.level >= MIN_DEPTH) nodes.pop();
  }
  // Counts of lines: all, deeply nested, indented by other than the first `step`, and like source code.
  let [count, deep, uneven, code, step, lastIndent] = [0, 0, 0, 0, 0, 0];
  for (const [line, start] of eachLine(text, block)) {
    const indent = INDENT.exec(line)?.[0].length ?? 0;
    if (indent === line.length) continue;
    // Output that reports an error is treated as a log, whose map shows the error.
    if (isErrorReport(line)) return undefined;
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
  // Reject a text with few deep nodes, with much code, or with uneven indentation steps, which wrapped text
  // has.
  if (deep * 4 < count || uneven * 50 > count || code * 20 > count) return undefined;
  for (const node of nodes) {
    const { level: depth, parent, children } = node;
    if (parent && (parent.level >= CROWDED_PENALTY || parent.children > MAX_CHILDREN))
      node.level += CROWDED_PENALTY;
    node.title = titleOf(node.title, depth) + (children > MAX_CHILDREN ? ` [${children} children]` : "");
  }
  return { ...block, notation: "an indented tree", noun: "upper nodes", outlineItems: nodes, isTree: true };
};
