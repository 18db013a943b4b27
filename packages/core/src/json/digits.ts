// JSON can hold numbers that a double can't. Stages see the nearest double, and the object or array that holds
// one remembers its literal under a symbol, which spreading copies and `JSON.stringify` ignores.

import { LITERALS } from "../contract/marks.js";

/** One holder's literals, by key. A result may have a million holders, and a `Map` takes five times the memory. */
class Literals {
  [key: string]: string | undefined;

  static {
    // With nothing to inherit, `__proto__` and `constructor` are keys like any other.
    Object.setPrototypeOf(Literals.prototype, null);
    Reflect.deleteProperty(Literals.prototype, "constructor");
  }
}

type Holder = { [LITERALS]?: Literals };

/** A literal that is `hidden` is not copied by spreading, and doesn't trouble zod, whose records refuse a symbol. */
export function rememberLiteral(holder: Holder, key: string | number, literal: string, hidden = false): void {
  const literals = holder[LITERALS] ?? new Literals();
  literals[key] = literal;
  if (hidden) Object.defineProperty(holder, LITERALS, { value: literals, writable: true });
  else holder[LITERALS] = literals;
}

/** How a member was written, if a double can't hold it and it still has the value that it was read with. */
export function literalAt(holder: object, key: string | number): string | undefined {
  const literal = (holder as Holder)[LITERALS]?.[key];
  return literal !== undefined && Number(literal) === Reflect.get(holder, key) ? literal : undefined;
}

/** Gives a copy of an object or array the literals of the original. */
export function carryLiterals<T extends object>(from: object, to: T): T {
  const literals = (from as Holder)[LITERALS];
  return literals ? Object.assign(to, { [LITERALS]: literals }) : to;
}
