import { createRequire } from "node:module";
import type * as Jsonc from "jsonc-parser";
import {
  type ConfigNode,
  type ConfigParser,
  type ConfigSpan,
  SPECIAL_SPACE_ERROR,
  STRING_ONLY_KEYS,
} from "./document.js";

// jsonc-parser is loaded as CommonJS, because Node can't load its ES module build.
export const jsonc: typeof Jsonc = createRequire(import.meta.url)("jsonc-parser");

/**
 * Parses JSON with comments and trailing commas, and records the position of each value. A repeated key is an
 * error.
 */
export const parseJsonc: ConfigParser = (source, fail) => {
  // Members that were copied out of a larger file have no braces round them, so braces are added. `shift`
  // corrects the offsets for that.
  const shift = /^\s*"/.test(jsonc.stripComments(source)) ? 1 : 0;
  const text = shift ? `{${source}\n}` : source;
  const errors: Jsonc.ParseError[] = [];
  const tree = jsonc.parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  const [error] = errors;
  if (error) fail(error.offset - shift, describeJsonError(error, text));
  const spanOf = ({ offset, length }: Jsonc.Node): ConfigSpan => ({
    start: offset - shift,
    end: offset - shift + length,
  });

  // `isTextual` is set under a key of `STRING_ONLY_KEYS`, where a number keeps its source text.
  function read(parsed: Jsonc.Node, isTextual: boolean): { value: unknown; root: ConfigNode } {
    const root: ConfigNode = spanOf(parsed);
    if (parsed.type === "array") {
      const items = (parsed.children ?? []).map((child) => read(child, isTextual));
      root.children = new Map(items.map((item, index) => [index, item.root]));
      return { value: items.map((item) => item.value), root };
    }
    if (parsed.type === "number" && isTextual) return { value: source.slice(root.start, root.end), root };
    if (parsed.type !== "object") return { value: parsed.value, root };
    const children = new Map<string, ConfigNode>();
    const entries = (parsed.children ?? []).map((property) => {
      const [key, value] = property.children as [Jsonc.Node, Jsonc.Node];
      if (children.has(key.value)) fail(spanOf(key).start, `the key "${key.value}" is there twice`);
      const member = read(value, isTextual || STRING_ONLY_KEYS.includes(key.value));
      children.set(key.value, { ...member.root, key: spanOf(key) });
      return [key.value, member.value];
    });
    return { value: Object.fromEntries(entries), root: { ...root, hasBraces: true, children } };
  }
  return tree ? read(tree, false) : { value: undefined };
};

function describeJsonError({ error, offset, length }: Jsonc.ParseError, text: string): string {
  const name = jsonc.printParseErrorCode(error);
  const words = name.replace(/\B[A-Z]/g, " $&").toLowerCase();
  if (/^Invalid(?:EscapeCharacter|Unicode)$/.test(name)) return `${words}; write each backslash as \\\\`;
  const token = text.slice(offset, offset + length);
  if (/^['“”„‘’]/.test(token)) return 'JSON takes straight double quotes (")';
  return /^\s/.test(token) ? SPECIAL_SPACE_ERROR : `not valid JSON: ${words}`;
}
