// Places in JSON text, which parsing would lose.
import { endOfString, stringAt } from "@toolpipe/core/internal";

/** An object or array that is open at a cursor. */
export interface Container {
  start: number;
  isArray: boolean;
  /** How many of its members have ended. */
  ended: number;
  /** How many of those were objects or arrays. */
  endedContainers: number;
  /** Where the last of those members ends; `start` before the first has. */
  lastEnd: number;
  /** Where the key of the present member starts; -1 before that key, and in an array. */
  keyStart: number;
}

/** Moves forward through one JSON value, and knows what is open where it stands. */
export class JsonCursor {
  /** Outermost first. */
  readonly open: Container[] = [];
  /** Where the last string or bracket that it has passed begins. */
  tokenStart: number;
  #at: number;
  readonly #text: string;

  constructor(text: string, start: number) {
    this.#text = text;
    this.#at = start;
    this.tokenStart = start;
  }

  /** Passes every token that starts before `offset`, but stops at the end of the value. Gives where it then stands. */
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

  /** The index or key of the present member of each open container. */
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

/** Rewrites what a pattern finds outside the strings of JSON text. The pattern is global, and finds `"` too. */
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

/** JSON text without the white space between its tokens. Nothing else changes, so numbers keep their digits. */
export function compact(json: string): string {
  return replaceOutsideStrings(json, /"|[ \t\r\n]+/g, () => "");
}
