// This folder repairs `tools/list` results: the page, each tool on it, and the tool's two schemas. An SDK
// client rejects the whole listing for one invalid tool, and never finishes a listing whose cursors form a
// loop. A valid tool stays as it is. Whatever has to be removed is kept in the `_meta["toolpipe/invalid"]` of
// its tool or page.

import type { ListToolsParams, ListToolsResult, RequestContext } from "@toolpipe/core";
import { listingScope } from "@toolpipe/core/internal";
import { allPages, omit } from "@toolpipe/core/kit";
import { repairPage } from "./page.js";
import { ToolPageTracker, toCallerCursor, toServerCursor } from "./pagination.js";
import type { ListingRepairSettings } from "./tool.js";

type FetchToolsPage = (params: ListToolsParams) => Promise<ListToolsResult>;

/**
 * Requests one page of tools from the server and repairs it. Across all its pages, the repaired listing has
 * each tool once and always ends.
 */
export async function listRepairedTools(
  params: ListToolsParams,
  next: FetchToolsPage,
  context: RequestContext,
  settings: ListingRepairSettings,
): Promise<ListToolsResult> {
  // `scope` identifies the caller. A server's cursor that is not a string reaches the caller encoded as one.
  const scope = listingScope(context);
  const fetchPage = (cursor: string | undefined): Promise<ListToolsResult> => {
    const original = toServerCursor(cursor) as string | undefined;
    if (original === params.cursor) return next(params);
    return next(original === undefined ? omit(params, "cursor") : { ...params, cursor: original });
  };
  const cursor = params.cursor ?? undefined;
  let tracker = new ToolPageTracker(scope, cursor);
  const page = await fetchPage(params.cursor);
  if (!tracker.knowsEarlierPages && toCallerCursor(page?.nextCursor) === cursor) {
    // The server has returned the cursor that it was sent, so the listing loops. The earlier pages are not
    // known here, so they are fetched again to find out which tools the caller already has.
    await allPages(async (earlier) =>
      earlier.cursor === cursor
        ? undefined
        : repairPage(await fetchPage(earlier.cursor), settings, new ToolPageTracker(scope, earlier.cursor)),
    );
    tracker = new ToolPageTracker(scope, cursor);
  }
  return repairPage(page, settings, tracker);
}
