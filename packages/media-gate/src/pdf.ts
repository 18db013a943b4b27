// Reads a PDF's page count and whether it is encrypted, in one pass over its objects. A PDF library would be
// asynchronous, and many times as large. The cross-reference table is often damaged, so it isn't used. If two
// objects have the same number, the later one counts, because an update to a PDF is appended. The syntax is
// that of ISO 32000-1, sections 7.3 and 7.5.
import { bytesOf, decodeHead, type Payload } from "@toolpipe/core/internal";
// fflate's main entry point needs Node.
import { Unzlib } from "fflate/browser";
import { isPdf } from "./load.js";

export interface PdfInfo {
  /** The number of pages, or `undefined` if it can't be found. */
  pages?: number;
  /** Also true for a file that opens without a password, and has one only to restrict its permissions. */
  isEncrypted: boolean;
}

/**
 * A PDF dictionary: the tokens of each key's value. A nested dictionary, an array or a string is kept as one
 * empty token.
 */
type PdfDictionary = Map<string, string[]>;

/**
 * The objects that may be needed to find the page count, by object number: integers, and dictionaries with
 * `/Pages` or `/Count`.
 */
type PdfObjects = Map<number, PdfDictionary | number>;

/** Matches the start of an indirect object (`12 0 obj`), and captures its number. Also matches `trailer`. */
const OBJECT_START = /(?<!\d)(\d{1,10})[\0\s]{1,8}\d{1,5}[\0\s]{1,8}obj|trailer/g;
const TOKEN = /%[^\r\n]*|<<|>>|[[\](]|<[^<>]*>?|\/[^\0\s()<>[\]{}/%]*|[^\0\s()<>[\]{}/%]+/g;
const STREAM = /[\0\s]*stream[ \t]*\r?\n?/y;
const STREAM_END = /[\0\s]{0,4}endstream/y;

/**
 * A file's object streams may inflate to `bytes` plus `times` the file's size, in total. Without a limit, a
 * few compressed bytes could expand to gigabytes.
 */
const INFLATE_LIMIT = { bytes: 2 ** 24, times: 8 };
const INFLATE_STEP = 4096;

/** The gate checks a payload more than once, and reading a PDF is slow. */
const cache = new WeakMap<Payload, PdfInfo>();

/** Reads a payload's page count and encryption. Returns `undefined` if it is not a PDF. */
export function pdfInfoOf(payload: Payload): PdfInfo | undefined {
  if (!cache.has(payload) && isPdf(payload)) cache.set(payload, readPdf(payload.data));
  return cache.get(payload);
}

function readPdf(base64: string): PdfInfo {
  const text = decodeHead(base64, base64.length);
  const objects: PdfObjects = new Map();
  const allowance = { left: INFLATE_LIMIT.bytes + INFLATE_LIMIT.times * text.length };
  let root: string[] | undefined;
  let isEncrypted = false;

  for (let start = match(OBJECT_START, text, 0); start; ) {
    const { value, end } = readValue(text, start.index + start[0].length);
    let next = end;
    if (start[1]) recordObject(objects, Number(start[1]), value);
    if (value instanceof Map) {
      const type = value.get("/Type")?.[0];
      // The trailer, or a cross-reference stream in its place, names the root object and any encryption.
      if (!start[1] || type === "/XRef") {
        root = value.get("/Root") ?? root;
        isEncrypted ||= (value.get("/Encrypt")?.[0] ?? "null") !== "null";
      }
      const stream = streamAt(text, end, value);
      if (stream && type === "/ObjStm") {
        const body = text.slice(stream.start, stream.end);
        readObjectStream(value.has("/Filter") ? inflate(body, allowance) : body, value, objects);
      }
      next = stream?.end ?? end;
    }
    start = match(OBJECT_START, text, next);
  }

  // A value is a number, or a reference to another object, written as `12 0 R`.
  const resolve = (tokens: string[] | undefined): PdfDictionary | number | undefined =>
    tokens?.[2] === "R" ? objects.get(Number(tokens[0])) : Number(tokens?.[0]);
  const member = (of: PdfDictionary | number | undefined, key: string): PdfDictionary | number | undefined =>
    of instanceof Map ? resolve(of.get(key)) : undefined;
  const count = member(member(resolve(root), "/Pages"), "/Count");
  return { pages: typeof count === "number" && count >= 0 ? count : undefined, isEncrypted };
}

function match(pattern: RegExp, text: string, from: number): RegExpExecArray | null {
  pattern.lastIndex = from;
  return pattern.exec(text);
}

function recordObject(objects: PdfObjects, number: number, value: PdfDictionary | number | undefined): void {
  if (typeof value === "number" || value?.has("/Pages") || value?.has("/Count")) objects.set(number, value);
  else objects.delete(number);
}

/**
 * Parses the object that starts at `from`. Returns where it ends, and its value if it is a dictionary or an
 * integer.
 */
function readValue(text: string, from: number): { value?: PdfDictionary | number; end: number } {
  const dictionary: PdfDictionary = new Map();
  let [at, depth, isDictionary] = [from, 0, false];
  let tokens: string[] | undefined;
  for (let found = match(TOKEN, text, at); found; found = match(TOKEN, text, at)) {
    const [token] = found;
    at = token === "(" ? endOfString(text, found.index) : found.index + token.length;
    if (token.startsWith("%")) continue;
    if (token === "endobj") break;
    const opens = token === "<<" || token === "[";
    if (depth === 0 && !opens) return { value: /^\d+$/.test(token) ? Number(token) : undefined, end: at };
    if (depth === 0) isDictionary = token === "<<";
    if (token === ">>" || token === "]") {
      if (--depth === 0) break;
    } else if (depth === 1 && isDictionary) {
      const word = token.replace(/#([\da-f]{2})/gi, (_, hex) =>
        String.fromCharCode(Number.parseInt(hex, 16)),
      );
      // A name starts a new key, unless the previous key has no value yet.
      if (token.startsWith("/") && tokens?.length !== 0) {
        tokens = [];
        dictionary.set(word, tokens);
      } else tokens?.push(/^[<[(]/.test(token) ? "" : word);
    }
    if (opens) depth++;
  }
  return { value: isDictionary ? dictionary : undefined, end: at };
}

/**
 * The offset after the literal string at `start`. Such a string is in parentheses, and may contain balanced
 * pairs of them.
 */
function endOfString(text: string, start: number): number {
  let depth = 0;
  for (let at = start; at < text.length; at++) {
    if (text[at] === "\\") at++;
    else if (text[at] === "(") depth++;
    else if (text[at] === ")" && --depth === 0) return at + 1;
  }
  return text.length;
}

/**
 * The range of a stream's data, if a stream follows the dictionary that ends at `at`. The stated `/Length`
 * may be wrong or in another object, and `endstream` is then searched for.
 */
function streamAt(
  text: string,
  at: number,
  dictionary: PdfDictionary,
): { start: number; end: number } | undefined {
  const opening = match(STREAM, text, at);
  if (!opening) return undefined;
  const start = at + opening[0].length;
  // A second token means that the length is a reference to another object.
  const [length, generation] = dictionary.get("/Length") ?? [];
  const stated = start + Number(length);
  if (generation === undefined && stated >= start && match(STREAM_END, text, stated))
    return { start, end: stated };
  const end = text.indexOf("endstream", start);
  return { start, end: end < 0 ? text.length : end };
}

/** Records the objects inside an object stream, which starts with a number and an offset for each of them. */
function readObjectStream(text: string, dictionary: PdfDictionary, objects: PdfObjects): void {
  const first = Number(dictionary.get("/First")?.[0]);
  const index = (
    text
      .slice(0, first)
      .replace(/%[^\r\n]*/g, "")
      .match(/\d+/g) ?? []
  ).map(Number);
  for (let at = 0, done = 0; at + 1 < index.length; at += 2) {
    const [number = 0, offset = 0, , end = text.length] = index.slice(at, at + 4);
    // Offsets must increase, so that a malformed file can't have the same bytes parsed again and again.
    if (offset < done) return;
    recordObject(objects, number, readValue(text.slice(first + offset, first + end), 0).value);
    done = Math.max(offset, end);
  }
}

/**
 * Decompresses as much of a stream as is intact and within the allowance. An encrypted stream gives nothing.
 */
function inflate(body: string, allowance: { left: number }): string {
  const decoder = new TextDecoder("latin1");
  let text = "";
  const inflater = new Unzlib((bytes) => {
    allowance.left -= bytes.length;
    text += decoder.decode(bytes);
  });
  try {
    for (let at = 0; at < body.length && allowance.left > 0; at += INFLATE_STEP)
      inflater.push(bytesOf(body.slice(at, at + INFLATE_STEP)), at + INFLATE_STEP >= body.length);
  } catch {
    // Keep the text that was inflated before the error.
  }
  return text;
}
