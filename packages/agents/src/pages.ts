import type { Tool } from "@toolpipe/core";
import { allPages, toolsOn } from "@toolpipe/core/kit";

type ListPage = (params?: { cursor: string }) => Promise<{ tools: Tool[]; nextCursor?: string }>;

/** The tools on all pages of a listing, each once, also where the pages go round in a circle. */
export async function allTools(listPage: ListPage): Promise<Tool[]> {
  const pages = await allPages(({ cursor }) => listPage(cursor === undefined ? undefined : { cursor }));
  return toolsOn(pages);
}
