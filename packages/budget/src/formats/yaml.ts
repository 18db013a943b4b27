// Finds YAML 1.2, with one document or many, and converts it to JSON for jq: https://yaml.org/spec/1.2.2/
// Nearly any text is valid YAML, so it counts only if it is mostly mappings with several keys, and has either
// nesting or a document marker.
import { tryOr } from "@toolpipe/core/internal";
import type * as Yaml from "js-yaml";
import { MAX_DATA_LENGTH } from "../query/jobs.js";
import { type OffsetRange, sizeOf } from "../text/range.js";
import { type CountedLines, countLine, remarkOnLines } from "./counted-lines.js";
import { convertedPart } from "./values/converted-part.js";
import { wholeFormat } from "./whole-text.js";

/** The parser's events take twenty times the memory of their text, so it is given pieces of about this length. */
const PIECE_LENGTH = 2 ** 13;
/**
 * With its aliases expanded, the data may be this many times as long as its text, or a million characters if
 * that is more.
 */
const MAX_GROWTH = 10;
const MIN_GROWN_LENGTH = 1_000_000;
/** Matches a line before which a piece may end: the start of a document, a sequence item or a key. */
const ENTRY = /\n(?:---|( *)(?:(-)|[\w$./@"'][^\s:]{0,200}:))(?=\s)/g;
const JSON_NUMBER = /^-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?$/;
// Remarks (warnings to the model), in which "." is jq's input.
const COMMENTED = "Lines with a comment after their value, which is not in .";
const TAGGED = "Values with a tag, which is not in .";

export const findYaml = wholeFormat({
  opening: /^(?:---|%YAML|-(?= |\r?$)|[\w$./@"'][^\s:]*:(?= |\r?$)|[\w"'][^\r\n:]*:(?= \S|\r?\n +\S))/m,
  async read(source, body, blocks) {
    const { text } = source;
    const maxLength = Math.min(Math.max(sizeOf(body) * MAX_GROWTH, MIN_GROWN_LENGTH), MAX_DATA_LENGTH);
    const reader = new YamlReader(await import("js-yaml"), text, maxLength);
    const isRead = tryOr(() => blocks.every((block) => reader.read(block)), false);
    if (reader.isTooLarge) {
      const remark = `The text from line ${source.lineAt(body.start)} is not read as YAML, as its aliases would make it over ${maxLength} characters long.`;
      return { parts: [], remarks: [remark] };
    }
    const { documents, noted, isNested } = reader;
    const isMarked = /^(?:---|%YAML)/.test(text.slice(body.start, body.start + 5));
    // A flat text with a "comment" is rejected: in a line such as "Subject: Order #12", the # starts no
    // comment.
    const isFlatData = (documents.length > 1 || isMarked) && !noted.has(COMMENTED);
    if (!isRead || !reader.hasRecords || !(isNested || isFlatData)) return undefined;
    const part = convertedPart(body, documents.length > 1 ? `[${documents}]` : (documents[0] as string), {
      subject: documents.length > 1 ? "the array of its YAML documents" : "its YAML",
      remarks: [...noted].map(([what, lines]) => ({ text: remarkOnLines(source, what, lines) })),
      mayBeReadWhole: true,
      isLikeRecord: (line) => /^(?: +\S|- |[\w$./@-]+:(?: |$))/.test(line),
    });
    return { parts: [part] };
  },
});

/** A sequence or a mapping that is being read. Its members are JSON text. */
interface YamlCollection {
  members: string[];
  /** The keys so far. Set only for a mapping. */
  keys?: Set<string>;
  /** The key whose value comes next. */
  key?: string;
  anchor?: string;
  /** Whether it is a record (a mapping with several keys), or is inside one. */
  isInRecord: boolean;
}

/** The merge key, whose mappings are merged into the mapping that has it: https://yaml.org/type/merge.html */
const MERGE = "<<";

/** Converts YAML to JSON text. It throws on anything that is not YAML, or that JSON can't represent. */
class YamlReader {
  readonly documents: string[] = [];
  readonly noted = new Map<string, CountedLines>();
  isNested = false;
  isTooLarge = false;
  readonly #yaml: typeof Yaml;
  readonly #text: string;
  readonly #anchors = new Map<string, string>();
  readonly #open: YamlCollection[] = [];
  /** How many more characters aliases may add. */
  #room: number;
  /**
   * `#values` counts all keys and all items that are not mappings. `#fields` counts those of them that are
   * inside a record.
   */
  #values = 0;
  #fields = 0;

  constructor(yaml: typeof Yaml, text: string, maxLength: number) {
    this.#yaml = yaml;
    this.#text = text;
    this.#room = maxLength - text.length;
  }

  /**
   * Whether the text is mostly records. A web page's tree and a Markdown list are valid YAML too, but their
   * mappings have one key each.
   */
  get hasRecords(): boolean {
    return this.#fields > 0 && this.#fields * 2 >= this.#values;
  }

  /**
   * Reads a block piece by piece, and returns `false` once it is clearly not made of records. Each piece
   * after the first is prefixed with synthetic lines that reopen the collections around it. A piece that
   * can't end where it was meant to, as inside a long string, is tried again at twice the length.
   */
  read({ start, end }: OffsetRange): boolean {
    let [from, length, above, syntheticEvents] = [start, PIECE_LENGTH, "", 0];
    while (from < end) {
      const next = entryNear(this.#text, from + length, end);
      const piece = above + this.#text.slice(from, next?.start ?? end);
      const events = this.#eventsOf(piece, next !== undefined);
      const kept = events && next?.column !== undefined ? this.#openAtEnd(piece, events, next) : [];
      if (!events || !kept) {
        length *= 2;
        continue;
      }
      const shift = from - above.length;
      // Skip the last events, which close the document and the collections that continue in the next piece.
      const count = events.length - (kept.length > 0 ? kept.length + 1 : 0);
      for (let index = syntheticEvents; index < count; index++)
        this.#take(events[index] as Yaml.Event, piece, shift);
      if (this.#values > 1000 && this.#fields * 10 < this.#values) return false;
      const parents = kept.slice(0, -1);
      above = parents.map(({ column, isList }) => `${" ".repeat(column)}${isList ? "-" : "_:"}\n`).join("");
      // The next piece's events for those lines are skipped: the document, each collection, and each "_" key.
      syntheticEvents =
        kept.length > 0 ? 1 + kept.length + parents.filter(({ isList }) => !isList).length : 0;
      [from, length] = [next?.start ?? end, PIECE_LENGTH];
    }
    return true;
  }

  /** Parses a piece. Returns `undefined` if it fails only because it ends too early. */
  #eventsOf(piece: string, hasMore: boolean): Yaml.Event[] | undefined {
    try {
      return this.#yaml.parseEvents(piece, {});
    } catch (error) {
      if (hasMore && ((error as Yaml.YAMLException).mark?.position ?? 0) >= piece.length - 1)
        return undefined;
      throw error;
    }
  }

  /**
   * Returns the collections that stay open after this piece, from the outermost to the one that the next
   * entry belongs to. Returns `undefined` if that entry belongs to none.
   */
  #openAtEnd(
    piece: string,
    events: Yaml.Event[],
    next: YamlEntryLine,
  ): Required<Omit<YamlEntryLine, "start">>[] | undefined {
    const { EVENT_ID, COLLECTION_STYLE } = this.#yaml;
    const open: Yaml.Event[] = [];
    const last = events.findLastIndex(({ type }) => type !== EVENT_ID.POP);
    for (let index = 0; index <= last; index++) {
      const event = events[index] as Yaml.Event;
      if (event.type === EVENT_ID.POP) open.pop();
      else if (event.type === EVENT_ID.DOCUMENT || "start" in event) open.push(event);
    }
    const blocks = open.flatMap((event) =>
      "start" in event && event.style === COLLECTION_STYLE.BLOCK
        ? {
            column: event.start - piece.lastIndexOf("\n", event.start) - 1,
            isList: event.type === EVENT_ID.SEQUENCE,
          }
        : [],
    );
    const own = blocks.findIndex(({ column, isList }) => column === next.column && isList === next.isList);
    return own < 0 ? undefined : blocks.slice(0, own + 1);
  }

  /**
   * Handles one event of the parser. Adding `shift` to an offset in the piece gives the offset in the text.
   */
  #take(event: Yaml.Event, piece: string, shift: number): void {
    const { EVENT_ID } = this.#yaml;
    if (event.type === EVENT_ID.DOCUMENT) this.#anchors.clear();
    else if (event.type === EVENT_ID.POP) this.#close();
    else if (event.type === EVENT_ID.ALIAS)
      this.#add(this.#aliased(piece.slice(event.anchorStart, event.anchorEnd)));
    else this.#takeNode(event, piece, shift);
  }

  #takeNode(
    event: Yaml.ScalarEvent | Yaml.MappingEvent | Yaml.SequenceEvent,
    piece: string,
    shift: number,
  ): void {
    const { EVENT_ID, SCALAR_STYLE } = this.#yaml;
    const anchor = event.anchorStart < 0 ? undefined : piece.slice(event.anchorStart, event.anchorEnd);
    const tag = event.tagStart < 0 ? "" : piece.slice(event.tagStart, event.tagEnd);
    if (tag !== "" && !tag.startsWith("!!")) this.#note(TAGGED, shift + event.tagStart);
    if (event.type !== EVENT_ID.SCALAR) {
      this.isNested ||= this.#open.length > 0;
      this.#open.push({
        members: [],
        keys: event.type === EVENT_ID.MAPPING ? new Set() : undefined,
        anchor,
        isInRecord: !!this.#open.at(-1)?.isInRecord,
      });
      return;
    }
    const value = this.#yaml.getScalarValue(piece, event);
    const isPlain = event.style === SCALAR_STYLE.PLAIN;
    if (
      isPlain &&
      piece[event.valueEnd] === " " &&
      /^ +#/.test(piece.slice(event.valueEnd, event.valueEnd + 80))
    )
      this.#note(COMMENTED, shift + event.valueEnd);
    const holder = this.#open.at(-1);
    const isKey = holder?.keys !== undefined && holder.key === undefined;
    // A Python data class is valid YAML, so it has to be rejected explicitly.
    if (isKey && isPlain && /^(?:class|(?:async )?def) \w/.test(value))
      throw new SyntaxError("This is Python");
    const isTyped = !isKey && (tag === "" ? isPlain : /^!!(?:int|float|bool|null)$/.test(tag));
    const json = isTyped ? this.#typed(value) : JSON.stringify(value);
    if (anchor !== undefined) this.#anchors.set(anchor, json);
    this.#add(isKey && isPlain && value === MERGE ? MERGE : json);
  }

  /**
   * Returns the JSON of a scalar whose type is inferred. A leading zero or plus marks a code, such as a file
   * mode or a telephone number, which stays a string.
   */
  #typed(written: string): string {
    if (JSON_NUMBER.test(written)) return written;
    const { value } = this.#yaml.CORE_SCHEMA.resolveImplicitScalarTag(written);
    if (typeof value !== "number") return JSON.stringify(value);
    if (/^0[xo]/.test(written)) return String(BigInt(written));
    return JSON.stringify(/^(?:\+|-?0\d)/.test(written) || !Number.isFinite(value) ? written : value);
  }

  #aliased(anchor: string): string {
    const json = this.#anchors.get(anchor);
    this.#room -= json?.length ?? 0;
    this.isTooLarge = this.#room < 0;
    if (json === undefined || this.isTooLarge) throw new RangeError("The alias can't be written out");
    return json;
  }

  #note(what: string, offset: number): void {
    // Only the first such line is quoted, so only its start is searched for.
    const start = this.noted.has(what) ? offset : this.#text.lastIndexOf("\n", offset) + 1;
    countLine(this.noted, what, { start, end: offset + 200 });
  }

  #close(): void {
    const closed = this.#open.pop();
    if (!closed) return;
    const { members, keys, anchor } = closed;
    const holder = this.#open.at(-1);
    // Concatenation copies no string, which suits long members. `join` takes less memory for short ones.
    const inner = members.some(({ length }) => length > PIECE_LENGTH)
      ? members.reduce((all, each) => `${all},${each}`)
      : members.join();
    const json = keys ? `{${inner}}` : `[${inner}]`;
    if (anchor !== undefined) this.#anchors.set(anchor, json);
    if (!keys && holder?.key === MERGE) this.#merge(holder, members);
    else this.#add(json, keys ? "{" : "[");
  }

  /** Applies a merge key. In JSON the last of two equal keys wins, so the merged members go first. */
  #merge(holder: YamlCollection, mappings: string[]): void {
    if (mappings.some((json) => json[0] !== "{")) throw new SyntaxError("Only mappings can be merged");
    holder.members = [...mappings.toReversed().flatMap((json) => json.slice(1, -1) || []), ...holder.members];
    holder.key = undefined;
  }

  #count({ isInRecord }: YamlCollection): void {
    this.#values++;
    this.#fields += Number(isInRecord);
  }

  /**
   * Adds a key or a value to the open collection. `opener` is the JSON's first character, and can be passed
   * in because reading it from a long concatenated string would copy the whole string.
   */
  #add(json: string, opener = json[0]): void {
    const isCollection = opener === "{" || opener === "[";
    const holder = this.#open.at(-1);
    if (!holder) {
      if (isCollection) this.documents.push(json);
      else if (json !== "null") throw new SyntaxError("The document is only words");
    } else if (!holder.keys) {
      holder.members.push(json);
      if (opener !== "{") this.#count(holder);
    } else if (holder.key === undefined) {
      if (isCollection) throw new SyntaxError("JSON can't hold this key");
      holder.key = opener === '"' || json === MERGE ? json : JSON.stringify(json);
      if (holder.keys.has(holder.key)) throw new SyntaxError("The key is there twice");
      // The second key makes the mapping a record, so the first key is counted as a field too.
      if (holder.keys.add(holder.key).size === 2 && !holder.isInRecord)
        [holder.isInRecord, this.#fields] = [true, this.#fields + 1];
      this.#count(holder);
    } else if (holder.key === MERGE) this.#merge(holder, [json]);
    else {
      holder.members.push(`${holder.key}:${json}`);
      holder.key = undefined;
    }
  }
}

/** A line that starts a document or, if it has a `column`, a member of a collection. */
interface YamlEntryLine {
  start: number;
  column?: number;
  isList?: boolean;
}

/**
 * Finds the least indented entry shortly after an offset, as the place to end a piece. If there is none, it
 * returns a line with an infinite `column`, at which no piece can end. Returns `undefined` at the end of the
 * block.
 */
function entryNear(text: string, offset: number, end: number): YamlEntryLine | undefined {
  const start = text.indexOf("\n", offset);
  if (start < 0 || start >= end - 1) return undefined;
  let best: YamlEntryLine = { start: start + 1, column: Infinity };
  for (const found of text.slice(start, Math.min(start + PIECE_LENGTH / 4, end)).matchAll(ENTRY)) {
    const entry = {
      start: start + found.index + 1,
      column: found[1]?.length,
      isList: found[2] !== undefined,
    };
    if ((entry.column ?? -1) < (best.column ?? -1)) best = entry;
    if (!best.column) break;
  }
  return best;
}
