import { rememberLiteral } from "./digits.js";
import { isInexact, mayBeInexact } from "./numbers.js";
import { endOfString, stringAt } from "./text.js";

/**
 * Like `JSON.parse`, but it records the digits of numbers that a double can't hold, so that `stringifyExact`
 * writes them unchanged. They are kept under a symbol key, which Zod's records reject.
 */
export function parseExact(json: string): unknown {
  const value: unknown = JSON.parse(json);
  rememberLiterals(json, value, { hidden: false });
  return value;
}

/** An object or array that is open at the scanner's current position. */
interface ScannedContainer {
  isArray: boolean;
  /**
   * In an array, the current member's index. In an object, the position of the current key in the text, or -1
   * before that key.
   */
  member: number;
  /** The parsed object or array. It is `UNRESOLVED` until a number in it has to be recorded. */
  value: unknown;
}

const UNRESOLVED = Symbol();
const NUMBER = /[\d.eE+-][\d.eE+-]*/y;

/**
 * Scans valid JSON text whose parsed value is `root`. The text of each number that a double can't hold is
 * recorded on the object or array that contains it. For `hidden`, see `rememberLiteral`.
 */
export function rememberLiterals(json: string, root: unknown, { hidden }: { hidden: boolean }): void {
  if (!mayBeInexact(json)) return;
  const open: ScannedContainer[] = [];
  const keyIn = ({ isArray, member }: ScannedContainer): string | number =>
    isArray ? member : stringAt(json, member);

  function innermostValue(): unknown {
    const lastResolved = open.findLastIndex(({ value }) => value !== UNRESOLVED);
    for (let depth = lastResolved; depth + 1 < open.length; depth++) {
      const [parent, child] = [open[depth], open[depth + 1]] as [ScannedContainer, ScannedContainer];
      // With a duplicate key, the parsed value may have a different shape from the text here.
      child.value = Object.getOwnPropertyDescriptor(parent.value ?? {}, keyIn(parent))?.value;
    }
    return open.at(-1)?.value;
  }

  for (let at = 0; at < json.length; ) {
    const character = json[at] as string;
    const container = open[open.length - 1];
    let next = at + 1;
    if (character === '"') {
      if (container?.member === -1) container.member = at;
      next = endOfString(json, at);
    } else if (character === "{" || character === "[") {
      const isArray = character === "[";
      open.push({ isArray, member: isArray ? 0 : -1, value: container ? UNRESOLVED : root });
    } else if (character === "}" || character === "]") open.pop();
    else if (container && character === ",") container.member = container.isArray ? container.member + 1 : -1;
    else if (container && (character === "-" || (character >= "0" && character <= "9"))) {
      NUMBER.lastIndex = at;
      NUMBER.test(json);
      next = NUMBER.lastIndex;
      const literal = json.slice(at, next);
      // The shortest inexact number, such as 1e999, has five characters, and most numbers have fewer.
      const holder = literal.length > 4 && mayBeInexact(literal) && isInexact(literal) && innermostValue();
      if (holder && typeof holder === "object") rememberLiteral(holder, keyIn(container), literal, hidden);
    }
    at = next;
  }
}
