/** A text with its percent-encoding undone, or as it is if that is not valid: not every writer escapes a `%`. */
export function percentDecoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}
