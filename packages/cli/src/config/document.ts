import { createRequire } from "node:module";
import type * as Jsonc from "jsonc-parser";
import { isMap, isNode, isScalar, parseDocument, visit } from "yaml";
import { UsageError } from "../usage-error.js";

// Its ES module build can't be loaded by Node.
const jsonc: typeof Jsonc = createRequire(import.meta.url)("jsonc-parser");

export type Path = readonly PropertyKey[];

/** A config's value, and where each part of it stands. */
export interface Document {
  value: unknown;
  /** `file:line:column` of the key or item at a path. */
  placeOf(path: Path): string;
}

/** The keys under which everything is text, so that `1.10` and `007` stay as they were typed. */
const TEXTUAL = ["args", "env", "headers"];
const SPECIAL_SPACE = "there is a special space here; type a plain one";

function locator(file: string, text: string): (offset: number) => string {
  return (offset) => {
    const lines = text.slice(0, Math.max(offset, 0)).split(/\r\n?|\n/);
    return `${file}:${lines.length}:${(lines.at(-1)?.length ?? 0) + 1}`;
  };
}

export function readJson(file: string, source: string): Document {
  // A block that was copied out of a larger file has no braces round it.
  const shift = /^\s*"/.test(jsonc.stripComments(source)) ? 1 : 0;
  const text = shift ? `{${source}\n}` : source;
  const locate = locator(file, source);
  const at = (offset: number): string => locate(offset - shift);
  const errors: Jsonc.ParseError[] = [];
  const root = jsonc.parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  const [error] = errors;
  if (error) throw new UsageError(`${at(error.offset)}: ${syntaxError(error, text)}`);

  function toValue(node: Jsonc.Node, isTextual: boolean): unknown {
    if (node.type === "array") return node.children?.map((child) => toValue(child, isTextual));
    if (node.type === "number" && isTextual) return text.slice(node.offset, node.offset + node.length);
    if (node.type !== "object") return node.value;
    const entries = new Map<string, unknown>();
    for (const [key, value] of (node.children ?? []).map(
      ({ children }) => children as [Jsonc.Node, Jsonc.Node],
    )) {
      if (entries.has(key.value))
        throw new UsageError(`${at(key.offset)}: the key "${key.value}" is there twice`);
      entries.set(key.value, toValue(value, isTextual || TEXTUAL.includes(key.value)));
    }
    return Object.fromEntries(entries);
  }

  function placeOf(path: Path): string {
    const node = root && jsonc.findNodeAtLocation(root, [...path] as Jsonc.JSONPath);
    if (!node) return path.length > 0 ? placeOf(path.slice(0, -1)) : file;
    return at(node.parent?.type === "property" ? node.parent.offset : node.offset);
  }
  return { value: root && toValue(root, false), placeOf };
}

function syntaxError({ error, offset, length }: Jsonc.ParseError, text: string): string {
  const name = jsonc.printParseErrorCode(error);
  const words = name.replace(/\B[A-Z]/g, " $&").toLowerCase();
  if (/^Invalid(?:EscapeCharacter|Unicode)$/.test(name)) return `${words}; write each backslash as \\\\`;
  const token = text.slice(offset, offset + length);
  if (/^['“”„‘’]/.test(token)) return 'JSON takes straight double quotes (")';
  return /^\s/.test(token) ? SPECIAL_SPACE : `not valid JSON: ${words}`;
}

export function readYaml(file: string, source: string): Document {
  const text = source.replace(/\r(?!\n)/g, "\n");
  const at = locator(file, text);
  // A pretty error quotes the line, which may hold a secret.
  const document = parseDocument(text, { prettyErrors: false, merge: true });
  const [error] = document.errors;
  if (error) {
    const space = /[^\S\r\n\t ]/.test(text.slice(...error.pos)) ? `; ${SPECIAL_SPACE}` : "";
    throw new UsageError(`${at(error.pos[0])}: not valid YAML: ${error.message}${space}`);
  }
  visit(document, {
    Scalar(_, node, ancestors) {
      const holder = ancestors.findLast((each, index) => index < ancestors.length - 1 && "key" in each);
      const key = holder && "key" in holder && isScalar(holder.key) ? String(holder.key.value) : "";
      if (TEXTUAL.includes(key) && typeof node.value !== "symbol" && node.source !== undefined)
        node.value = node.source;
    },
  });

  function placeOf(path: Path): string {
    if (path.length === 0) return file;
    const parent = document.getIn(path.slice(0, -1), true);
    const node = isMap(parent)
      ? parent.items.find(({ key }) => isScalar(key) && String(key.value) === path.at(-1))?.key
      : document.getIn(path, true);
    return isNode(node) && node.range ? at(node.range[0]) : placeOf(path.slice(0, -1));
  }
  try {
    return { value: document.toJS(), placeOf };
  } catch (cause) {
    throw new UsageError(`${file}: not valid YAML`, { cause });
  }
}
