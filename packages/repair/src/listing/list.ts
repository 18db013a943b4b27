import type { ListToolsParams, ListToolsResult, RequestContext } from "@toolpipe/core";
import { listingScope } from "@toolpipe/core/internal";
import { allPages, omit } from "@toolpipe/core/kit";
import { mendPage } from "./page.js";
import type { Peer } from "./tool.js";
import { callersCursor, Step, serversCursor } from "./walks.js";

type Next = (params: ListToolsParams) => Promise<ListToolsResult>;

/** Asks for a page of tools, and mends it. Over all its pages a listing has each tool once, and it ends. */
export async function listMended(
  params: ListToolsParams,
  next: Next,
  context: RequestContext,
  peer: Peer,
): Promise<ListToolsResult> {
  const scope = listingScope(context);
  const ask = (cursor: string | undefined): Promise<ListToolsResult> => {
    const own = serversCursor(cursor) as string | undefined;
    if (own === params.cursor) return next(params);
    return next(own === undefined ? omit(params, "cursor") : { ...params, cursor: own });
  };
  const cursor = params.cursor ?? undefined;
  let step = new Step(scope, cursor);
  const page = await ask(params.cursor);
  if (!step.knowsEarlierPages && callersCursor(page?.nextCursor) === cursor) {
    // It goes round in a circle, and what the caller has had already has to be found out.
    await allPages(async (earlier) =>
      earlier.cursor === cursor
        ? undefined
        : mendPage(await ask(earlier.cursor), peer, new Step(scope, earlier.cursor)),
    );
    step = new Step(scope, cursor);
  }
  return mendPage(page, peer, step);
}
