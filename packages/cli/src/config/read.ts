// Decodes a config file's bytes, and chooses the parser for its format.

import { extname } from "node:path";
import { UsageError } from "../usage-error.js";
import type { ConfigNode, ConfigParser, ConfigPath, EditableDocument } from "./document.js";

/** Detects UTF-16, which Windows PowerShell writes, by its byte order mark. */
function encodingOf(bytes: Buffer): "utf-8" | "utf-16le" | "utf-16be" {
  return ({ fffe: "utf-16le", feff: "utf-16be" } as const)[bytes.toString("hex", 0, 2)] ?? "utf-8";
}

export function decode(file: string, bytes: Buffer): string {
  try {
    return new TextDecoder(encodingOf(bytes), { fatal: true }).decode(bytes);
  } catch {
    throw new UsageError(`${file}: the file is not UTF-8; save it as that`);
  }
}

/** Encodes `text` in the encoding of `original`, with a byte order mark if `original` has one. */
export function encodeLike(original: Buffer, text: string): Buffer {
  const encoding = encodingOf(original);
  if (encoding === "utf-8")
    return Buffer.from(original.toString("hex", 0, 3) === "efbbbf" ? `\ufeff${text}` : text);
  const bytes = Buffer.from(`\ufeff${text}`, "utf16le");
  return encoding === "utf-16be" ? bytes.swap16() : bytes;
}

/**
 * Returns a function that parses text in the format of `file`: TOML or YAML by its extension, and otherwise
 * JSON.
 */
export async function readerFor(file: string): Promise<(text: string) => EditableDocument> {
  const extension = extname(file).toLowerCase();
  const parse: ConfigParser =
    extension === ".toml"
      ? (await import("./toml.js")).parseToml
      : /^\.ya?ml$/.test(extension)
        ? (await import("./yaml.js")).parseYaml
        : (await import("./json.js")).parseJsonc;

  return (text) => {
    const at = (offset: number): string => {
      const lines = text.slice(0, Math.max(offset, 0)).split(/\r\n?|\n/);
      return `${file}:${lines.length}:${(lines.at(-1)?.length ?? 0) + 1}`;
    };
    // Blank out the Markdown code fences of text that was pasted from a README or a chat, and turn a lone CR
    // into LF. Neither change moves an offset.
    const plain = text
      .replace(/^```\w*[ \t]*$/gm, (fence) => " ".repeat(fence.length))
      .replace(/\r(?!\n)/g, "\n");
    const { value, root } = parse(plain, (offset, message) => {
      throw new UsageError(`${at(offset)}: ${message}`);
    });
    const nodeAt = (path: ConfigPath): ConfigNode | undefined =>
      path.reduce((node, step) => node?.children?.get(step), root);
    function placeOf(path: ConfigPath): string {
      if (path.length === 0) return file;
      const node = nodeAt(path);
      return node ? at((node.key ?? node).start) : placeOf(path.slice(0, -1));
    }
    return { value, text, nodeAt, placeOf };
  };
}
