import type { Tool } from "@toolpipe/core";

type ListPage = (params?: { cursor: string }) => Promise<{ tools: Tool[]; nextCursor?: string }>;

/** The tools on all pages of a listing. `server` names it in the error. */
export async function allTools(server: string, listPage: ListPage): Promise<Tool[]> {
  const pages: Tool[][] = [];
  const cursors = new Set<string>();
  for (let params: { cursor: string } | undefined; ; ) {
    const { tools, nextCursor: cursor } = await listPage(params);
    pages.push(tools);
    if (cursor === undefined) return pages.flat();
    if (cursors.has(cursor)) throw new Error(`${server} lists its tools in a circle`);
    cursors.add(cursor);
    params = { cursor };
  }
}
