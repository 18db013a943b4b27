import { type AST, ParseError, parseTOML } from "toml-eslint-parser";
import {
  type ConfigNode,
  type ConfigParser,
  type ConfigSpan,
  SPECIAL_SPACE_ERROR,
  STRING_ONLY_KEYS,
} from "./document.js";

interface TomlNode extends ConfigNode {
  isList?: boolean;
  /** The parsed value of a node that has no children. */
  scalar?: AST.TOMLValue;
  children?: Map<PropertyKey, TomlNode>;
}

/**
 * Parses TOML, and records the position of each value. The value is built here from the syntax tree, because
 * the library's own conversion treats a key named `__proto__` as the prototype.
 */
export const parseToml: ConfigParser = (text, fail) => {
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
    fail(error.index, describeTomlError(error, text));
  }
  return { value: root.children?.size ? plainValue(root, text, false) : undefined, root };
};

function describeTomlError({ message, index }: ParseError, text: string): string {
  const character = text.charAt(index);
  if (/[“”„‘’]/.test(character)) return 'TOML takes straight quotes (")';
  if (/[^\S\r\n\t ]/.test(character)) return SPECIAL_SPACE_ERROR;
  const isInEscape = /\\\w{0,9}[^\n]?$/.test(text.slice(Math.max(index - 10, 0), index + 1));
  const advice = isInEscape ? "; write each backslash as \\\\" : "";
  return `not valid TOML: ${message.toLowerCase()}${advice}`;
}

const spanOf = ({ range: [start, end] }: { range: [number, number] }): ConfigSpan => ({ start, end });

/**
 * Returns the table at `path`, and creates the tables that are missing on the way. A number in the path is an
 * index into an array of tables.
 */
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
  const member = { ...tomlNodeOf(value), key: spanOf(key.keys.at(-1) as AST.TOMLBare) };
  tableAt(table, names.slice(0, -1), key).children?.set(names.at(-1) as string, member);
}

function tomlNodeOf(parsed: AST.TOMLContentNode): TomlNode {
  if (parsed.type === "TOMLValue") return { ...spanOf(parsed), scalar: parsed };
  if (parsed.type === "TOMLArray") {
    const children = new Map(parsed.elements.map((item, index) => [index, tomlNodeOf(item)]));
    return { ...spanOf(parsed), isList: true, children };
  }
  const table: TomlNode = { ...spanOf(parsed), hasBraces: true, children: new Map() };
  for (const member of parsed.body) addMember(table, member);
  return table;
}

/** Converts a node to its value. With `isTextual`, a scalar that is not a string becomes its source text. */
function plainValue(
  { scalar, children = new Map(), isList }: TomlNode,
  text: string,
  isTextual: boolean,
): unknown {
  if (scalar) return isTextual && scalar.kind !== "string" ? text.slice(...scalar.range) : scalar.value;
  const entries = [...children].map(([key, child]) => [
    key,
    plainValue(child, text, isTextual || STRING_ONLY_KEYS.includes(key)),
  ]);
  return isList ? entries.map(([, value]) => value) : Object.fromEntries(entries);
}
