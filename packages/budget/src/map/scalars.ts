// Counts and ranges of the strings, numbers and booleans at one jq path, for the map of a cut result.

/** A number that a double can't hold exactly: its literal as written, and the nearest double. */
export class NumberWithLiteral {
  readonly literal: string;
  readonly value: number;

  constructor(literal: string, value: number) {
    this.literal = literal;
    this.value = value;
  }
}

export type ShapeScalar = string | number | boolean | NumberWithLiteral;

export function jsonOf(value: ShapeScalar): string {
  return value instanceof NumberWithLiteral ? value.literal : JSON.stringify(value);
}

/**
 * Returns each distinct value with its count, the commonest first, or `undefined` if there are more than
 * `maxDistinct`.
 */
export function tally(values: ShapeScalar[], maxDistinct: number): [ShapeScalar, number][] | undefined {
  const counts = new Map<ShapeScalar, { count: number }>();
  const byLiteral = new Map<string, NumberWithLiteral>();
  let previous: ShapeScalar | undefined;
  let counter = { count: 0 };
  for (let value of values) {
    if (value instanceof NumberWithLiteral) {
      if (!byLiteral.has(value.literal)) byLiteral.set(value.literal, value);
      value = byLiteral.get(value.literal) as NumberWithLiteral;
    }
    // Comparing a long string with the previous value is far cheaper than hashing it.
    if (value !== previous) {
      counter = counts.get(value) ?? { count: 0 };
      if (counter.count === 0 && counts.set(value, counter).size > maxDistinct) return undefined;
      previous = value;
    }
    counter.count++;
  }
  return [...counts]
    .map(([value, { count }]): [ShapeScalar, number] => [value, count])
    .sort(([, a], [, b]) => b - a);
}

/** The least and the greatest of the numbers among these values. */
export function rangeOf(values: ShapeScalar[]): [ShapeScalar, ShapeScalar] | undefined {
  let [least, most]: (number | NumberWithLiteral | undefined)[] = [];
  for (let index = 0; index < values.length; index++) {
    const value = values[index];
    if (typeof value !== "number" && !(value instanceof NumberWithLiteral)) continue;
    if (least === undefined || isLess(value, least)) least = value;
    if (most === undefined || isLess(most, value)) most = value;
  }
  return least === undefined || most === undefined ? undefined : [least, most];
}

function isLess(a: number | NumberWithLiteral, b: number | NumberWithLiteral): boolean {
  const left = typeof a === "number" ? a : a.value;
  const right = typeof b === "number" ? b : b.value;
  if (left !== right || typeof a === "number" || typeof b === "number") return left < right;
  // Two literals that round to the same double have the same sign and nearly always the same length, so they
  // are compared as text.
  const order =
    a.literal.length - b.literal.length || Number(a.literal > b.literal) - Number(a.literal < b.literal);
  return left < 0 ? order > 0 : order < 0;
}
