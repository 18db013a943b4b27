// What there is to say of the strings, numbers and booleans at one path.

/** A number that a double can't hold. */
export class Digits {
  readonly literal: string;
  readonly value: number;

  constructor(literal: string, value: number) {
    this.literal = literal;
    this.value = value;
  }
}

export type Scalar = string | number | boolean | Digits;

export function jsonOf(value: Scalar): string {
  return value instanceof Digits ? value.literal : JSON.stringify(value);
}

/** Each value with its count, the commonest first; `undefined` if there are over `maxDistinct` different ones. */
export function tally(values: Scalar[], maxDistinct: number): [Scalar, number][] | undefined {
  const counts = new Map<Scalar, { count: number }>();
  const byLiteral = new Map<string, Digits>();
  let previous: Scalar | undefined;
  let counter = { count: 0 };
  for (let value of values) {
    if (value instanceof Digits) {
      if (!byLiteral.has(value.literal)) byLiteral.set(value.literal, value);
      value = byLiteral.get(value.literal) as Digits;
    }
    // Comparing a long string with the one before is far cheaper than hashing it.
    if (value !== previous) {
      counter = counts.get(value) ?? { count: 0 };
      if (counter.count === 0 && counts.set(value, counter).size > maxDistinct) return undefined;
      previous = value;
    }
    counter.count++;
  }
  return [...counts]
    .map(([value, { count }]): [Scalar, number] => [value, count])
    .sort(([, a], [, b]) => b - a);
}

/** The least and the greatest of the numbers among these values. */
export function rangeOf(values: Scalar[]): [Scalar, Scalar] | undefined {
  let [least, most]: (number | Digits | undefined)[] = [];
  for (let index = 0; index < values.length; index++) {
    const value = values[index];
    if (typeof value !== "number" && !(value instanceof Digits)) continue;
    if (least === undefined || isLess(value, least)) least = value;
    if (most === undefined || isLess(most, value)) most = value;
  }
  return least === undefined || most === undefined ? undefined : [least, most];
}

function isLess(a: number | Digits, b: number | Digits): boolean {
  const left = typeof a === "number" ? a : a.value;
  const right = typeof b === "number" ? b : b.value;
  if (left !== right || typeof a === "number" || typeof b === "number") return left < right;
  // Two long literals of one double have one sign, and nearly always the same length.
  const order =
    a.literal.length - b.literal.length || Number(a.literal > b.literal) - Number(a.literal < b.literal);
  return left < 0 ? order > 0 : order < 0;
}
