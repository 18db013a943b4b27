/**
 * Converts a query to the Unicode normalisation form of the text that is searched. macOS writes an accent as
 * a separate combining character (NFD), which a model can neither see nor type. The query is changed only if
 * the whole text is in that form.
 */
export function spelledAsIn(text: string, query: string): string {
  const apart = query.normalize("NFD");
  if (apart === query || text.normalize("NFC") === text) return query;
  return text.normalize("NFD") === text ? apart : query;
}
