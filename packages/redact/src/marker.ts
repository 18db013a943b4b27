/** The text that replaces a secret. */
export const MARKER = "[redacted]";

/** Where a secret starts and ends in a text. */
export type SecretSpan = [start: number, end: number];

/** The marker with its brackets percent-encoded, because a valid URI can't contain them. */
const MARKER_IN_URI = encodeURIComponent(MARKER);

/** Percent-encodes the markers in a redacted URI, so that the URI stays valid. */
export function asUri(marked: string): string {
  return marked.replaceAll(MARKER, MARKER_IN_URI);
}

/** Replaces each span of a text with the marker. Overlapping spans get one marker. */
export function replaceWithMarker(text: string, spans: SecretSpan[]): string {
  let marked = "";
  let copied = 0;
  for (const [start, end] of spans.sort(([a], [b]) => a - b)) {
    if (isMarked(text, start, end, MARKER) || isMarked(text, start, end, MARKER_IN_URI)) continue;
    if (start >= copied) marked += text.slice(copied, start) + MARKER;
    copied = Math.max(copied, end);
  }
  return copied === 0 ? text : marked + text.slice(copied);
}

/**
 * Whether a span starts in an existing marker and has to be skipped. A pattern may match inside a marker, or
 * run from a marker at the end of a JSON string into the surrounding JSON.
 */
function isMarked(text: string, start: number, end: number, marker: string): boolean {
  const from = Math.max(start - marker.length + 1, 0);
  const at = text.slice(from, start + marker.length).indexOf(marker);
  const markerEnd = from + at + marker.length;
  return at >= 0 && (end <= markerEnd || text[markerEnd] === '"' || text[markerEnd] === "\\");
}
