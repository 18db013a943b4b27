/** A query as a text spells it. macOS keeps an accent as a character of its own, which a model can neither see nor type. */
export function spelledAsIn(text: string, query: string): string {
  const apart = query.normalize("NFD");
  if (apart === query || text.normalize("NFC") === text) return query;
  return text.normalize("NFD") === text ? apart : query;
}
