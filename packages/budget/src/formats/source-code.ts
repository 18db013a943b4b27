// Recognises source code, and finds its classes, functions and types for the outline. It works by heuristics,
// for languages that start a declaration on its own line and indent its body.
import { occurrences } from "../text/counts.js";
import { eachLine } from "../text/lines.js";
import { covers, NestingStack, type OutlineItem, type StructureFormat, titleOf } from "./structure.js";
import { bodiesOf } from "./whole-text.js";

const MIN_DECLARATIONS = 3;
const ADVICE = "A declaration's comment may stand above its line.";
/** A longer line is minified code or data, and is skipped. */
const MAX_LINE_LENGTH = 500;
const NAME = String.raw`[\p{L}_$#][\p{L}\p{N}_$]*`;
const MODIFIERS =
  /^(?:(?:export|default|declare|public|private|protected|internal|static|final|abstract|sealed|open|override|async|unsafe|extern|inline|virtual|partial|data|suspend|local|typedef|const(?= (?:unsafe |fn |enum ))|pub(?:\([\w: ]+\))?) +)*/;
const pattern = (source: string): RegExp => new RegExp(source, "u");
/**
 * Matches a declaration that contains others, such as a class. What follows the name tells it from an English
 * sentence.
 */
const CONTAINER_DECLARATION = pattern(
  String.raw`^(?:(?:class|interface|enum|struct|union|trait|namespace|module|mod|object|record|protocol|extension|message|service) +${NAME}(?:(?:\.|::)${NAME})*(?=\s*(?:[({<:]|$)| +(?:extends|implements|where|with)\b)|impl(?=[< ])[^{]*)`,
);
const DEFINITION = pattern(
  String.raw`^(?:(?:def|defp|fn|func|fun|function\*?|sub|macro_rules!) +(?:\([^()]*\) *)?&?${NAME}(?:[.:]${NAME})*[?!]?(?=\s*(?:[([{<]|$))|type +${NAME}(?=\s*(?:[=<[]|struct\b|interface\b))|(?:const|let|var) +${NAME}(?=(?:: [^=]*)? = (?:async )?(?:function\b|(?:<[^=]*>)?(?:\([^()]*\)(?:: [^=]*)?|${NAME}) =>))|CREATE (?:OR REPLACE )?(?:TABLE|VIEW|FUNCTION|PROCEDURE|TRIGGER) +(?:IF NOT EXISTS )?[\w."\`]+)`.replace(
    "\\`",
    "`",
  ),
);
/**
 * Matches a function without a keyword, as in C, Java and JavaScript classes: an optional type, a name and a
 * bracket.
 */
const SIGNATURE = pattern(
  String.raw`^(?:[\w$:<>,.?\[\]*& ]*[ *&])?(?:${NAME}::)*~?${NAME}(?=(?:<[^()]*>)? ?\()`,
);
const STATEMENT =
  /^(?:if|else|elif|for|foreach|while|do|switch|match|case|try|catch|except|finally|with|return|yield|await|new|throw|raise|assert|import|from|using|var|const|let|go|defer|print|echo|super|this|lambda|del|not|and|or|in)\b/;
const TEST_CASE = /^(?:describe|context|it|test)(?:\.\w+)?\((["'`]).*?\1/;
const CONSTANT = pattern(`^(?:const|let|var) +${NAME}(?=.*[[({]$)`);
const COMMENT = /^(?:\/[/*]|\*|#(?!\w+\()|--|@)/;
const LIKE_CODE =
  /[;{}()[\]]$|\):$| [-+|:!=]?= |^(?:return|import|from|else|elif|if|for|while|try|except|with|raise|pass|end|fi|done|class|def)\b|\w\(.*,$|^[\w.]+: [\w.[\], |]+$/;

interface Declaration extends OutlineItem {
  holdsOthers: boolean;
}

export const findSourceCode: StructureFormat = (text, block) => {
  // A whole file may come in one code fence. Any other fence belongs to Markdown, and the code in it is only
  // quoted.
  const [fenced] = bodiesOf(text, block, /(?<=(?:^|\n)```[\w+-]*\r?\n)|^(?=\S)(?<![\s\S])/);
  const body = fenced && !text.slice(fenced.start, fenced.end).includes("\n```") ? fenced : block;
  const outlineItems: Declaration[] = [];
  const nesting = new NestingStack<Declaration>();
  /** The delimiter that ends the open multi-line comment, string or code fence. */
  let closer: string | undefined;
  /** Where the comments and decorators directly above the next line start. */
  let above: number | undefined;
  // How many lines are evidence for source code, and how many for prose or Markdown.
  let [code, other] = [0, 0];

  for (const [whole, start] of eachLine(text, body)) {
    const line = whole.trim();
    const indent = whole.length - whole.trimStart().length;
    if (closer !== undefined) {
      if (closer === "```") other++;
      if (closer === "`" ? occurrences(line, "`") % 2 === 1 : line.includes(closer)) closer = undefined;
      continue;
    }
    closer = closerOf(line, indent);
    if (line === "") above = undefined;
    if (line === "" || line.length > MAX_LINE_LENGTH) continue;
    if (COMMENT.test(line)) {
      // In Markdown these characters start headings and list items, so the line counts against source code.
      if (/^(?:##|\*)/.test(whole)) other++;
      above ??= start;
      continue;
    }
    // A closing bracket or a label still belongs to the declaration above it.
    if (!/^(?:[)\]}{>]|(?:end|where)\b|\w+:$)/.test(line)) nesting.close(indent, above ?? start);
    const { innermost, depth } = nesting;
    const found = declarationIn(line, innermost ? innermost.holdsOthers : indent === 0, !innermost, () =>
      text.slice(start + whole.length, start + whole.length + 1000),
    );
    if (found || LIKE_CODE.test(line)) code++;
    else if (indent === 0 || /^[-|>]|[.!?]$/.test(line)) other++;
    if (found) {
      const title = titleOf(found.title, depth);
      const { holdsOthers } = found;
      const declaration = {
        start: above ?? start,
        titleAt: start,
        end: body.end,
        level: depth,
        title,
        holdsOthers,
      };
      outlineItems.push(nesting.open(indent, declaration));
    }
    above = undefined;
  }
  const isCode = outlineItems.length >= MIN_DECLARATIONS && code > other * 3 && covers(outlineItems, body);
  return isCode
    ? { ...body, notation: "source code", noun: "declarations", outlineItems, advice: ADVICE }
    : undefined;
};

/** If a line opens a multi-line comment, string or code fence, returns the delimiter that closes it. */
function closerOf(line: string, indent: number): string | undefined {
  if (line.startsWith("/*")) return line.includes("*/") ? undefined : "*/";
  if (indent < 4 && line.startsWith("```")) return "```";
  if (/^(?:#|\/\/)/.test(line)) return undefined;
  const quotes = /(?<!['"\\])(?:"""|''')/.exec(line)?.[0];
  if (quotes) return line.split(quotes).length % 2 === 0 ? quotes : undefined;
  return /(?:[=(,:\w] ?)`[^`"']*$/.test(line) && occurrences(line, "`") % 2 === 1 ? "`" : undefined;
}

/**
 * Finds the declaration that a line starts. A line without a keyword can declare a function only if
 * `isMember` is set: at the top level, or directly in a class. In a function's body it is a call. `following`
 * returns the text after the line, in which a signature may continue.
 */
function declarationIn(
  line: string,
  isMember: boolean,
  isOutermost: boolean,
  following: () => string,
): Pick<Declaration, "title" | "holdsOthers"> | undefined {
  const rest = line.replace(MODIFIERS, "");
  const holder = CONTAINER_DECLARATION.exec(rest)?.[0];
  if (holder !== undefined) return { title: holder, holdsOthers: true };
  const named =
    DEFINITION.exec(rest) ?? TEST_CASE.exec(rest) ?? (isOutermost && isMember ? CONSTANT.exec(rest) : null);
  if (named) return { title: named[0], holdsOthers: false };
  const signature =
    isMember && rest.includes("(") && !STATEMENT.test(rest) ? SIGNATURE.exec(rest)?.[0] : undefined;
  if (signature === undefined) return undefined;
  const after = (rest.slice(signature.length) + following()).replace(/\/\*.*?\*\/|\/\/.*/g, "");
  const [, ending] =
    /^[^()]*\((?:[^();]|\([^();]*\))*\)(?:[\w ,.]*|: [^;{=\n]*| -> [^;{=\n]*)\s*([{;])/.exec(after) ?? [];
  // Without a body, only the return type tells a declaration from a call.
  const isDeclared =
    ending === "{" || (ending === ";" && /[ *]/.test(signature) && !/\.\w+$/.test(signature));
  return isDeclared ? { title: signature.split(/[ *&]/).at(-1) as string, holdsOthers: false } : undefined;
}
