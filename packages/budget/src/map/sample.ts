const GOLDEN_RATIO = (Math.sqrt(5) - 1) / 2;

/** At most `size` items from all over a list. Equal steps would meet only one kind of item where the kinds take turns. */
export function sampleFrom<Item>(items: Item[], size: number): Item[] {
  if (items.length <= size) return items;
  return Array.from(
    { length: size },
    (_, index) => items[Math.floor(((index * GOLDEN_RATIO) % 1) * items.length)] as Item,
  );
}
