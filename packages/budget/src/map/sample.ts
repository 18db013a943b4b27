const GOLDEN_RATIO = (Math.sqrt(5) - 1) / 2;

/**
 * Samples at most `size` items from all over a list. The positions follow the golden ratio, because equal
 * steps could hit only one kind of item in a list whose kinds alternate.
 */
export function sampleFrom<Item>(
  items: { length: number; at(index: number): Item | undefined },
  size: number,
): Item[] {
  const { length } = items;
  const indexOf = (step: number): number =>
    length <= size ? step : Math.floor(((step * GOLDEN_RATIO) % 1) * length);
  return Array.from({ length: Math.min(length, size) }, (_, step) => items.at(indexOf(step)) as Item);
}
