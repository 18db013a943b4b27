/** How often each value comes, in the order in which they first do. */
export function countsOf<Value>(values: Value[]): Map<Value, number> {
  const counts = new Map<Value, number>();
  for (const value of values) addCount(counts, value, 1);
  return counts;
}

export function addCount<Value>(counts: Map<Value, number>, value: Value, count: number): void {
  counts.set(value, (counts.get(value) ?? 0) + count);
}
