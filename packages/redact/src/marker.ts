/** Stands where a secret was. */
export const MARKER = "[redacted]";

/** Where a secret starts and ends in a text. */
export type Span = [start: number, end: number];

/** A URI can't hold brackets. */
const MARKER_IN_URI = encodeURIComponent(MARKER);

export function asUri(marked: string): string {
  return marked.replaceAll(MARKER, MARKER_IN_URI);
}

/** A text with the marker in place of each span. Spans that overlap get one marker. */
export function mark(text: string, spans: Span[]): string {
  let marked = "";
  let copied = 0;
  for (const [start, end] of spans.sort(([a], [b]) => a - b)) {
    if (isMarked(text, start, end, MARKER) || isMarked(text, start, end, MARKER_IN_URI)) continue;
    if (start >= copied) marked += text.slice(copied, start) + MARKER;
    copied = Math.max(copied, end);
  }
  return copied === 0 ? text : marked + text.slice(copied);
}

/** A pattern may match in a marker, or from one that ends a JSON string on into the JSON around it. */
function isMarked(text: string, start: number, end: number, marker: string): boolean {
  const from = Math.max(start - marker.length + 1, 0);
  const at = text.slice(from, start + marker.length).indexOf(marker);
  const markerEnd = from + at + marker.length;
  return at >= 0 && (end <= markerEnd || text[markerEnd] === '"' || text[markerEnd] === "\\");
}
