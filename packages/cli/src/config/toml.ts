import { type AST, ParseError, parseTOML } from "toml-eslint-parser";
import { type Node, type Parser, SPECIAL_SPACE, type Span, TEXTUAL } from "./document.js";

interface TomlNode extends Node {
  isList?: boolean;
  /** What a node with no children holds. */
  scalar?: AST.TOMLValue;
  children?: Map<PropertyKey, TomlNode>;
}

/** The parser's own way to a plain value takes `__proto__` for the prototype, so that is made here, with the places. */
export const parseToml: Parser = (text, fail) => {
  const root: TomlNode = { start: 0, end: text.length, children: new Map() };
  try {
    for (const part of parseTOML(text).body[0].body) {
      if (part.type === "TOMLKeyValue") addMember(root, part);
      else {
        const table = tableAt(root, part.resolvedKey, part.key);
        for (const member of part.body) addMember(table, member);
      }
    }
  } catch (error) {
    if (!(error instanceof ParseError)) throw error;
    fail(error.index, syntaxError(error, text));
  }
  return { value: root.children?.size ? plainValue(root, text, false) : undefined, root };
};

function syntaxError({ message, index }: ParseError, text: string): string {
  const character = text.charAt(index);
  if (/[“”„‘’]/.test(character)) return 'TOML takes straight quotes (")';
  if (/[^\S\r\n\t ]/.test(character)) return SPECIAL_SPACE;
  const isInEscape = /\\\w{0,9}[^\n]?$/.test(text.slice(Math.max(index - 10, 0), index + 1));
  const advice = isInEscape ? "; write each backslash as \\\\" : "";
  return `not valid TOML: ${message.toLowerCase()}${advice}`;
}

const spanOf = ({ range: [start, end] }: { range: [number, number] }): Span => ({ start, end });

/** The table at a path, which is made where it is named first. A number in the path is an index in a list of tables. */
function tableAt(from: TomlNode, path: PropertyKey[], { keys }: AST.TOMLKey): TomlNode {
  let [table, named] = [from, 0];
  for (const step of path) {
    const isIndex = typeof step === "number";
    const key = spanOf(keys[isIndex ? named - 1 : named++] as AST.TOMLBare);
    const child = table.children?.get(step) ?? { ...key, key, children: new Map() };
    table.isList = isIndex;
    table.children?.set(step, child);
    table = child;
  }
  return table;
}

function addMember(table: TomlNode, { key, value }: AST.TOMLKeyValue): void {
  const names = key.keys.map((part) => (part.type === "TOMLBare" ? part.name : part.value));
  const member = { ...nodeOf(value), key: spanOf(key.keys.at(-1) as AST.TOMLBare) };
  tableAt(table, names.slice(0, -1), key).children?.set(names.at(-1) as string, member);
}

function nodeOf(parsed: AST.TOMLContentNode): TomlNode {
  if (parsed.type === "TOMLValue") return { ...spanOf(parsed), scalar: parsed };
  if (parsed.type === "TOMLArray") {
    const children = new Map(parsed.elements.map((item, index) => [index, nodeOf(item)]));
    return { ...spanOf(parsed), isList: true, children };
  }
  const table: TomlNode = { ...spanOf(parsed), hasBraces: true, children: new Map() };
  for (const member of parsed.body) addMember(table, member);
  return table;
}

function plainValue(
  { scalar, children = new Map(), isList }: TomlNode,
  text: string,
  isTextual: boolean,
): unknown {
  if (scalar) return isTextual && scalar.kind !== "string" ? text.slice(...scalar.range) : scalar.value;
  const entries = [...children].map(([key, child]) => [
    key,
    plainValue(child, text, isTextual || TEXTUAL.includes(key)),
  ]);
  return isList ? entries.map(([, value]) => value) : Object.fromEntries(entries);
}
