// Scans JSON text without parsing it, because parsing would lose the offsets and may round the numbers.
import { endOfString, stringAt } from "@toolpipe/core/internal";

/** An object or array that is open at the cursor's position. */
export interface CursorContainer {
  start: number;
  isArray: boolean;
  /** How many of its members have ended. */
  ended: number;
  /** How many of the ended members were objects or arrays. */
  endedContainers: number;
  /** Where the last ended member ends. It equals `start` until the first member has ended. */
  lastEnd: number;
  /** Where the key of the current member starts. It is -1 before that key, and in an array. */
  keyStart: number;
}

/** Moves forward through one JSON value, and tracks which objects and arrays are open at its position. */
export class JsonCursor {
  /** The open objects and arrays, the outermost first. */
  readonly open: CursorContainer[] = [];
  /** Where the last string or opening bracket that the cursor has passed begins. */
  tokenStart: number;
  #at: number;
  readonly #text: string;

  constructor(text: string, start: number) {
    this.#text = text;
    this.#at = start;
    this.tokenStart = start;
  }

  /**
   * Passes every token that starts before `offset`, but stops at the end of the value. Returns the new
   * position.
   */
  advanceTo(offset: number): number {
    const [text, open] = [this.#text, this.open];
    let at = this.#at;
    for (let top = open.at(-1); at < offset; ) {
      const character = text[at++];
      if (character === '"') {
        this.tokenStart = at - 1;
        if (top && !top.isArray && top.keyStart < 0) top.keyStart = at - 1;
        at = endOfString(text, at - 1);
      } else if (character === "{" || character === "[") {
        this.tokenStart = at - 1;
        const [start, isArray] = [at - 1, character === "["];
        top = { start, isArray, ended: 0, endedContainers: 0, lastEnd: start, keyStart: -1 };
        open.push(top);
      } else if (character === "}" || character === "]") {
        open.pop();
        top = open.at(-1);
        if (!top) break;
        top.endedContainers++;
      } else if (character === "," && top) {
        top.ended++;
        top.lastEnd = at - 1;
        top.keyStart = -1;
      }
    }
    this.#at = at;
    return at;
  }

  /** The path to the cursor: the index or key of the current member of each open container. */
  members(): (string | number)[] {
    return this.open.flatMap<string | number>(({ isArray, ended, keyStart }) => {
      if (isArray) return [ended];
      return keyStart < 0 ? [] : [stringAt(this.#text, keyStart)];
    });
  }
}

/** Where the object or array that opens at `start` ends; `undefined` if that is not before `limit`. */
export function endOfContainer(text: string, start: number, limit: number): number | undefined {
  const cursor = new JsonCursor(text, start);
  const end = cursor.advanceTo(limit);
  return cursor.open.length === 0 ? end : undefined;
}

/**
 * Replaces the matches of a pattern that are outside the strings of JSON text. The pattern must be global,
 * and must also match `"`, so that strings can be skipped.
 */
export function replaceOutsideStrings(
  json: string,
  pattern: RegExp,
  replace: (found: string) => string,
): string {
  let [output, copied] = ["", 0];
  pattern.lastIndex = 0;
  for (let match = pattern.exec(json); match; match = pattern.exec(json)) {
    if (match[0] === '"') pattern.lastIndex = endOfString(json, match.index);
    else [output, copied] = [output + json.slice(copied, match.index) + replace(match[0]), pattern.lastIndex];
  }
  return output + json.slice(copied);
}

/**
 * Removes the white space between the tokens of JSON text. Nothing else changes, so numbers keep their
 * digits.
 */
export function compact(json: string): string {
  return replaceOutsideStrings(json, /"|[ \t\r\n]+/g, () => "");
}
