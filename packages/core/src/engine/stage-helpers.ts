// What a stage can ask of its request, or tell it, beyond the members of its context.

import type { Tool, ToolResult } from "../contract/mcp.js";
import type { Context, RequestContext } from "../contract/middleware.js";
import type { OwnMiddleware } from "../contract/reader.js";
import { type WidgetUse, widgetUseIn } from "../protocol/widgets.js";
import type { ExplainedChange } from "./changes.js";
import { concealIn } from "./conceal.js";
import { listedTools, placeOf } from "./context.js";

/** The tools that the inner side has listed since its last change, by name. The inner side is not waited for. */
export function knownTools(context: Context): Promise<ReadonlyMap<string, Tool> | undefined> {
  const { state, inner } = placeOf(context);
  return state?.definitions.known(inner, context.call.name).catch(() => undefined) ?? listedTools(context);
}

/** An object that stands for this stage and this caller on this connection, as the key for what was listed before. */
export function listingScope(context: RequestContext): object {
  const { state, inner } = placeOf(context);
  const scopes = state?.definitions.scopes() ?? [];
  scopes[inner] ??= {};
  return scopes[inner];
}

/** Who would read the called tool's result on a host that renders widgets. */
export async function widgetUse(context: Context): Promise<WidgetUse> {
  const tools = await listedTools(context);
  return tools && widgetUseIn(tools, context.call.name);
}

/**
 * Whether a stage has to list a tool under the server's own name, because the server asks for the tool's OAuth scopes
 * only when it is called by that name. The server's author is told of it once.
 */
export function mustKeepName(context: RequestContext, name: string): boolean {
  return !!placeOf(context).state?.mustKeepName?.(name);
}

/** The middleware of this request's pipeline, for a stage that looks among them for one of toolpipe's own hooks. */
export function middlewareAround(context: RequestContext): OwnMiddleware[] {
  return placeOf(context).state?.stages.map(({ middleware }) => middleware) ?? [];
}

/** Starts to note what the stages do to this call's result. The function that it gives tells what they have done so far. */
export function watchChanges(context: Context): () => ExplainedChange[] {
  const { state } = placeOf(context);
  const changes = state?.changes ?? [];
  if (state) state.changes = changes;
  return () => [...changes];
}

/** Says why this stage is changing the result, for logs. A reason is about the result, and holds nothing of it. */
export function explain(context: Context, reason: string): void {
  const { state, stage } = placeOf(context);
  state?.explain(stage, reason);
}

/** A value without what the pipeline's stages take for secrets, for a stage that logs it or brings it in from elsewhere. */
export function concealed<T>(context: RequestContext, value: T): T {
  return concealIn(placeOf(context).state?.stages ?? [], value);
}

/** Sets `context.original` for the stages further out, so that none puts back what this one has taken out. */
export function replaceOriginal(context: Context, original: ToolResult): void {
  const { state } = placeOf(context);
  if (state) state.original = original;
}
