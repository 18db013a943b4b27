/**
 * Matches the id that Playwright or Chrome DevTools gives a node in a web page's accessibility tree. Their
 * tools for clicking and typing take that id.
 */
export const NODE_ID = / \[ref=\w+\]|\buid=\d+_\d+ /g;

/** A page gives its nodes new ids each time that it is loaded, so lines are compared without them. */
export function withoutNodeIds(line: string): string {
  return line.replace(NODE_ID, "");
}
