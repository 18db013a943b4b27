// Recognises a web page's accessibility tree, as Playwright and Chrome DevTools write it: one node on each
// line, with its role and name. Its regions, headings and controls become the outline.
// The roles are those of https://www.w3.org/TR/wai-aria-1.2/#role_definitions
import { countsOf } from "../text/counts.js";
import { eachLine } from "../text/lines.js";
import { NODE_ID } from "../text/node-ids.js";
import { sizeOf } from "../text/range.js";
import { NestingStack, type OutlineItem, type StructureFormat, titleOf, UNLISTED } from "./structure.js";

const NODE = /^( *)(?:- '?|uid=\d+_\d+ )([A-Za-z/]*) ?("(?:[^"\\]|\\.){0,2000}")?/;
const FIRST_NODE = /^ *(?:- '?[a-z]+\b.*(?:\[ref=\w+\]|:\r?\n +- )|uid=\d+_\d+ )/m;
const MAX_LEAD = 4000;
const MIN_NODES = 3;
const roles = (list: string): Set<string> => new Set(list.split(" "));
const REGIONS = roles(
  "banner navigation main complementary contentinfo form search region dialog alertdialog alert status tablist tabpanel " +
    "menu toolbar iframe Iframe table grid article",
);
const CONTROLS = roles("button textbox searchbox combobox checkbox radio switch slider spinbutton tab");
/** Common roles that no outline lists. They only help to recognise the format. */
const OTHERS = roles("heading link list listitem paragraph text generic img cell row code /url");
/**
 * Outline levels. Regions have 0 and headings 1 to 6, so controls and very common roles are dropped first.
 */
const [CONTROL_LEVEL, COMMON_LEVEL] = [7, 8];
/** A role that more nodes than this have says little about the page, and gets `COMMON_LEVEL`. */
const MAX_ALIKE = 20;
/** How many characters below a node to look for the text that names it. */
const LOOK_AHEAD = 1000;

export const findPageSnapshot: StructureFormat = (text, block) => {
  const lead = text.slice(block.start, Math.min(block.start + MAX_LEAD, block.end)).search(FIRST_NODE);
  if (lead < 0) return undefined;
  const tree = { start: block.start + lead, end: block.start + lead };
  const outlineItems: (OutlineItem & { role: string })[] = [];
  const [nodes, headings] = [
    new NestingStack<(typeof outlineItems)[number]>(),
    new NestingStack<(typeof outlineItems)[number]>(),
  ];
  /** For each heading, the region that contains it. The heading's section ends no later than that region. */
  const regionOf = new Map<OutlineItem, OutlineItem>();
  const regions = new NestingStack();
  // How many lines are recognisably nodes, and how many lines there are.
  let [known, all] = [0, 0];

  for (const [line, start] of eachLine(text, { start: tree.start, end: block.end })) {
    if (line.startsWith("```")) break;
    // A line that is not a node continues the text of the node above.
    const [, spaces, role = "", name] = NODE.exec(line) ?? [];
    all++;
    if (spaces === undefined) continue;
    tree.end = start + line.length;
    const indent = spaces.length;
    known += Number(line.includes("uid=") || [REGIONS, CONTROLS, OTHERS].some((some) => some.has(role)));
    nodes.close(indent, start);
    regions.close(indent, start);
    const place = { start, end: block.end, role };
    const words = (): string => name?.slice(1, -1) ?? wordsBelow(text, start, indent);
    if (role === "heading") {
      const level = Number(/\blevel="?([1-6])/.exec(line.slice(indent + (name?.length ?? 0)))?.[1] ?? 2);
      const heading = headings.open(level, {
        ...place,
        level,
        title: `${"#".repeat(level)} ${titleOf(words())}`,
      });
      outlineItems.push(heading);
      if (regions.innermost) regionOf.set(heading, regions.innermost);
    } else if (REGIONS.has(role) || CONTROLS.has(role)) {
      const id = line.match(NODE_ID)?.[0].trim() ?? "";
      const title = [role, name && titleOf(name), CONTROLS.has(role) && id].filter(Boolean).join(" ");
      const node = nodes.open(indent, { ...place, level: REGIONS.has(role) ? 0 : CONTROL_LEVEL, title });
      outlineItems.push(node);
      if (REGIONS.has(role)) regions.open(indent, node);
    } else if (role === "row" || (name && role !== "link" && line.endsWith(":")))
      outlineItems.push(
        nodes.open(indent, { ...place, level: UNLISTED, title: `${role} ${titleOf(name ?? words())}` }),
      );
  }
  if (all < MIN_NODES || known * 2 < all || sizeOf(tree) * 2 < sizeOf(block)) return undefined;

  const counts = countsOf(outlineItems.map(({ role }) => role));
  for (const item of outlineItems) {
    item.end = Math.min(item.end, regionOf.get(item)?.end ?? Infinity, tree.end);
    if (item.role !== "heading" && (counts.get(item.role) ?? 0) > MAX_ALIKE)
      item.level = Math.max(item.level, COMMON_LEVEL);
  }
  const advice =
    "To find a node and its id, grep for its words alone, with context 2: its role may be on the line above.";
  return {
    ...tree,
    notation: "a page's tree",
    noun: "regions, headings and controls",
    outlineItems,
    isTree: true,
    advice,
  };
};

/**
 * Collects the text of a node and its descendants. Playwright gives a node no name of its own if its children
 * have the text.
 */
function wordsBelow(text: string, start: number, indent: number): string {
  const words: string[] = [];
  const end = text.lastIndexOf("\n", start + LOOK_AHEAD);
  for (const [line, at] of eachLine(text, { start, end: Math.max(end, start) })) {
    const [opening = "", spaces = "", role, name] = NODE.exec(line) ?? [];
    if (at > start && spaces.length <= indent) break;
    const own = name ?? /^(?: ?\[[^\]]*\])*'?: (.*)/.exec(line.slice(opening.length))?.[1] ?? "";
    // Skip URLs and very short links: a heading often ends with a link to itself, whose text is only a sign.
    if (role !== "/url" && !(role === "link" && own.length <= 3)) words.push(own.replace(/^"(.*)"$/, "$1"));
  }
  return words.join(" ");
}
