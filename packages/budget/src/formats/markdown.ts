// Recognises Markdown, and finds its headings for the outline:
// https://spec.commonmark.org/0.31.2/#atx-headings
import type { MarkdownIt, Token } from "markdown-it";
import { startOfLine } from "../text/lines.js";
import { covers, NestingStack, type OutlineItem, type StructureFormat, titleOf } from "./structure.js";

/** The markdown-it rules that find headings, and the rules for blocks inside which a # starts no heading. */
const RULES = ["heading", "lheading", "fence", "code", "html_block", "list", "blockquote", "hr"];
const MIN_HEADINGS = 3;
const LIKE_CODE = /(?:\);|[{}]|\w\):)$|^ *[\w.]+ ?= ?\S/m;
/** The parser's tokens take many times the memory of their text, so it is given pieces of about this length. */
const PIECE_LENGTH = 2 ** 13;

let parser: MarkdownIt | undefined;

export const findMarkdown: StructureFormat = async (text, block) => {
  const written = text.slice(block.start, block.end);
  // Plain text has underlined headings too, so they are evidence of Markdown only in a text with code fences
  // or links.
  const underlinedCounts = /^```|\]\(/m.test(written);
  if (!(underlinedCounts || /^\ufeff?#{1,6} /m.test(written)) || written.startsWith("#!")) return undefined;
  parser ??= new (await import("markdown-it")).default("zero", { html: true }).enable(RULES);
  const outlineItems: OutlineItem[] = [];
  const nesting = new NestingStack();
  /** How many of the headings can't be comments in a shell script or similar code. */
  let sure = 0;
  /** How many characters are in paragraphs, and how many in paragraphs that look like source code. */
  let [words, code] = [0, 0];

  for (const { tokens, piece, offset } of piecesOf(parser, written)) {
    let [line, lineStart] = [0, 0];
    const endOfLine = (start: number): number => piece.indexOf("\n", start) + 1 || piece.length;
    for (const [index, { type, tag, markup, map, level: depth }] of tokens.entries()) {
      const content = tokens[index + 1]?.content ?? "";
      if (type === "paragraph_open") {
        words += content.length;
        if (LIKE_CODE.test(content)) code += content.length;
      }
      if (type !== "heading_open" || depth > 0) continue;
      for (; line < (map?.[0] ?? 0); line++) lineStart = endOfLine(lineStart);
      const next = piece.slice(endOfLine(lineStart), endOfLine(endOfLine(lineStart))).trim();
      const [level, isUnderlined] = [Number(tag[1]), markup[0] !== "#"];
      // A short ruled line under a paragraph is not an underline: it separates records, or closes the front
      // matter.
      if (content === "" || (isUnderlined && (content.includes("\n") || next.length < content.length * 0.8)))
        continue;
      // A comment in a script has a single #, and code directly below it.
      sure += Number(isUnderlined ? underlinedCounts : level > 1 || next === "");
      const [start, title] = [block.start + offset + lineStart, titleOf(`${"#".repeat(level)} ${content}`)];
      outlineItems.push(nesting.open(level, { start, end: block.end, level, title }));
    }
  }
  const isMarkdown =
    outlineItems.length >= MIN_HEADINGS &&
    sure * 2 > outlineItems.length &&
    code * 2 <= words &&
    covers(outlineItems, block);
  return isMarkdown
    ? { ...block, notation: "Markdown", noun: "headings", outlineItems, mayQuoteErrors: true }
    : undefined;
};

/**
 * Parses a text piece by piece. A piece's last block may be incomplete, so the next piece starts with that
 * block.
 */
function* piecesOf(
  parser: MarkdownIt,
  text: string,
): Generator<{ tokens: Token[]; piece: string; offset: number }> {
  for (let [offset, length] = [0, PIECE_LENGTH]; offset < text.length; ) {
    const end = text.indexOf("\n", offset + length) + 1 || text.length;
    // Each replacement keeps the length, so offsets stay valid.
    const piece = text.slice(offset, end).replace(/\r|^\ufeff/g, " ");
    const tokens: Token[] = [];
    parser.block.parse(piece, parser, {}, tokens);
    const last = tokens.findLastIndex(({ level, nesting }) => level === 0 && nesting >= 0);
    // A code fence or HTML block that fills the piece is retried with a longer piece, since only its end
    // shows where a # starts a heading again.
    if (end < text.length && last === 0 && /fence|html_block/.test(tokens[0]?.type ?? "")) {
      length *= 2;
      continue;
    }
    const continues = end < text.length && last > 0;
    yield { tokens: continues ? tokens.slice(0, last) : tokens, piece, offset };
    [offset, length] = [
      continues ? offset + startOfLine(piece, (tokens[last]?.map?.[0] ?? 0) + 1) : end,
      PIECE_LENGTH,
    ];
  }
}
