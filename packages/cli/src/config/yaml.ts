import { isMap, isNode, isPair, isScalar, isSeq, parseDocument, visit } from "yaml";
import { type Node, type Parser, SPECIAL_SPACE, TEXTUAL } from "./document.js";

export const parseYaml: Parser = (text, fail) => {
  // A pretty error quotes the line, which may hold a secret.
  const document = parseDocument(text, { prettyErrors: false, merge: true });
  const [error] = document.errors;
  if (error) {
    // A special space after a key makes its line a text, and the error is found at a later one.
    const space = text.slice(0, error.pos[1]).search(/(?<=:|^ *-?)[^\S\r\n\t ]/m);
    if (space >= 0) fail(space, `not valid YAML: ${SPECIAL_SPACE}`);
    fail(error.pos[0], `not valid YAML: ${withoutSource(error.message)}`);
  }
  visit(document, {
    Scalar(place, node, ancestors) {
      const holder = ancestors.findLast((each, index) => index < ancestors.length - 1 && isPair(each));
      const own = place === "value" && node.value !== null && ancestors.at(-1);
      const isTextual = [holder, own].some(
        (each) => isPair(each) && isScalar(each.key) && TEXTUAL.includes(String(each.key.value)),
      );
      if (isTextual && typeof node.value !== "symbol" && node.source !== undefined) node.value = node.source;
    },
  });
  try {
    return { value: document.toJS(), root: nodeOf(document.contents) };
  } catch (cause) {
    return fail(0, `not valid YAML: ${withoutSource((cause as Error).message)}`);
  }
};

/** Some messages quote the text that they are about: after a colon, as an escape, or as a tag. */
function withoutSource(message: string): string {
  return message.replace(/: .*| \\.*| !\S*/gs, "");
}

function nodeOf(parsed: unknown): Node {
  const [start = 0, end = start] = (isNode(parsed) && parsed.range) || [];
  if (isSeq(parsed))
    return { start, end, children: new Map(parsed.items.map((item, index) => [index, nodeOf(item)])) };
  if (!isMap(parsed)) return { start, end };
  const members = parsed.items.flatMap(({ key, value }): [string, Node][] =>
    isScalar(key) ? [[String(key.value), { ...nodeOf(value), key: nodeOf(key) }]] : [],
  );
  return { start, end, hasBraces: parsed.flow, children: new Map(members) };
}
