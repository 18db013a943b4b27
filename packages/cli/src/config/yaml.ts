import { isMap, isNode, isPair, isScalar, isSeq, parseDocument, visit } from "yaml";
import { type ConfigNode, type ConfigParser, SPECIAL_SPACE_ERROR, STRING_ONLY_KEYS } from "./document.js";

/**
 * Parses YAML, and records the position of each value. Its errors never quote the file, which may hold
 * secrets.
 */
export const parseYaml: ConfigParser = (text, fail) => {
  // A pretty error quotes the line, which may hold a secret.
  const document = parseDocument(text, { prettyErrors: false, merge: true });
  const [error] = document.errors;
  if (error) {
    // Unicode white space after a key turns its line into a string, and the parser reports the error on a
    // later line.
    const space = text.slice(0, error.pos[1]).search(/(?<=:|^ *-?)[^\S\r\n\t ]/m);
    if (space >= 0) fail(space, `not valid YAML: ${SPECIAL_SPACE_ERROR}`);
    fail(error.pos[0], `not valid YAML: ${withoutSource(error.message)}`);
  }
  // Keep the source text of scalars under keys such as `args`, so that `1.10` doesn't become 1.1.
  visit(document, {
    Scalar(place, node, ancestors) {
      // `own` is the pair whose value this scalar is. `holder` is the nearest pair further out, as for an
      // item of `args` or a value in `env`.
      const holder = ancestors.findLast((each, index) => index < ancestors.length - 1 && isPair(each));
      const own = place === "value" && node.value !== null && ancestors.at(-1);
      const isTextual = [holder, own].some(
        (each) => isPair(each) && isScalar(each.key) && STRING_ONLY_KEYS.includes(String(each.key.value)),
      );
      if (isTextual && typeof node.value !== "symbol" && node.source !== undefined) node.value = node.source;
    },
  });
  try {
    return { value: document.toJS(), root: configNodeOf(document.contents) };
  } catch (cause) {
    return fail(0, `not valid YAML: ${withoutSource((cause as Error).message)}`);
  }
};

/** Removes the file's text from a parser's message. Some quote it after a colon, as an escape or as a tag. */
function withoutSource(message: string): string {
  return message.replace(/: .*| \\.*| !\S*/gs, "");
}

function configNodeOf(parsed: unknown): ConfigNode {
  const [start = 0, end = start] = (isNode(parsed) && parsed.range) || [];
  if (isSeq(parsed))
    return { start, end, children: new Map(parsed.items.map((item, index) => [index, configNodeOf(item)])) };
  if (!isMap(parsed)) return { start, end };
  const members = parsed.items.flatMap(({ key, value }): [string, ConfigNode][] =>
    isScalar(key) ? [[String(key.value), { ...configNodeOf(value), key: configNodeOf(key) }]] : [],
  );
  return { start, end, hasBraces: parsed.flow, children: new Map(members) };
}
