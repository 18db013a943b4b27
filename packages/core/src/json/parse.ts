import { rememberLiteral } from "./digits.js";
import { isInexact, mayBeInexact } from "./numbers.js";
import { endOfString, stringAt } from "./text.js";

/** `JSON.parse`, but `stringifyExact` will write each number as it was. Zod's records refuse what this gives. */
export function parseExact(json: string): unknown {
  const value: unknown = JSON.parse(json);
  rememberLiterals(json, value, { hidden: false });
  return value;
}

/** An object or array that is open at the place that the text has been read to. */
interface Container {
  isArray: boolean;
  /** The present member's index in an array, or where its key starts in the text; -1 before that key. */
  member: number;
  /** The parsed value, which is looked up only when a literal needs it. */
  value: unknown;
}

const UNRESOLVED = Symbol();
const NUMBER = /[\d.eE+-][\d.eE+-]*/y;

/** Reads valid JSON text beside its parsed value, and notes each literal that a double can't hold on its holder. */
export function rememberLiterals(json: string, root: unknown, { hidden }: { hidden: boolean }): void {
  if (!mayBeInexact(json)) return;
  const open: Container[] = [];
  const keyIn = ({ isArray, member }: Container): string | number =>
    isArray ? member : stringAt(json, member);

  function innermostValue(): unknown {
    const lastResolved = open.findLastIndex(({ value }) => value !== UNRESOLVED);
    for (let depth = lastResolved; depth + 1 < open.length; depth++) {
      const [parent, child] = [open[depth], open[depth + 1]] as [Container, Container];
      // A key that is there twice may lead to a value of another shape.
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
      // None is inexact that is shorter than 1e999, and most numbers are.
      const holder = literal.length > 4 && mayBeInexact(literal) && isInexact(literal) && innermostValue();
      if (holder && typeof holder === "object") rememberLiteral(holder, keyIn(container), literal, hidden);
    }
    at = next;
  }
}
