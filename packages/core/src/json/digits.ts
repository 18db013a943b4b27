// JSON can hold numbers that a double can't, such as 64-bit ids. Stages see the nearest double. The object or
// array that contains such a number (its "holder") keeps the number's original text (its "literal") under a
// symbol. Spreading copies that symbol, and `JSON.stringify` ignores it.

import { LITERALS } from "../contract/marks.js";

/**
 * One holder's literals, by key. A result may have a million holders, and a `Map` would take five times the
 * memory.
 */
class Literals {
  [key: string]: string | undefined;

  static {
    // With nothing to inherit, `__proto__` and `constructor` are keys like any other.
    Object.setPrototypeOf(Literals.prototype, null);
    Reflect.deleteProperty(Literals.prototype, "constructor");
  }
}

type LiteralHolder = { [LITERALS]?: Literals };

/**
 * Records the original text of a number. A `hidden` literal is not enumerable, so spreading doesn't copy it,
 * and Zod, whose records reject symbol keys, doesn't see it.
 */
export function rememberLiteral(
  holder: LiteralHolder,
  key: string | number,
  literal: string,
  hidden = false,
): void {
  const literals = holder[LITERALS] ?? new Literals();
  literals[key] = literal;
  if (hidden) Object.defineProperty(holder, LITERALS, { value: literals, writable: true });
  else holder[LITERALS] = literals;
}

/**
 * The original text of a member, if a double can't hold it and the member has not been changed since it was
 * parsed.
 */
export function literalAt(holder: object, key: string | number): string | undefined {
  const literal = (holder as LiteralHolder)[LITERALS]?.[key];
  return literal !== undefined && Number(literal) === Reflect.get(holder, key) ? literal : undefined;
}

/** Gives a copy of an object or array the literals of the original. */
export function carryLiterals<T extends object>(from: object, to: T): T {
  const literals = (from as LiteralHolder)[LITERALS];
  return literals ? Object.assign(to, { [LITERALS]: literals }) : to;
}
