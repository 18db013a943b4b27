/** What names a node of a page's tree for a tool that clicks or types, in Playwright and in Chrome DevTools. */
export const NODE_ID = / \[ref=\w+\]|\buid=\d+_\d+ /g;

/** A page gives its nodes new ids each time that it is loaded, so lines are compared without them. */
export function withoutNodeIds(line: string): string {
  return line.replace(NODE_ID, "");
}
