/**
 * Decodes percent-encoding. A text with an invalid escape is returned unchanged, since not every server
 * escapes `%`.
 */
export function percentDecoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}
