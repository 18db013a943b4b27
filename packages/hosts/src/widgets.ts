import type { Awaitable, Context, RequestContext, ToolResult } from "@toolpipe/core";
import type { ResultHook, WidgetUse } from "@toolpipe/core/internal";
import { rendersWidgets, widgetUse } from "@toolpipe/core/kit";
import type { Traits } from "./profile.js";

/** Goes by what the client declares. A stateless server of the 2025 era never learns that, and spares widgets in doubt. */
export function mayRenderWidgets(host: Traits, context: RequestContext): boolean {
  return rendersWidgets(context) ?? host.rendersWidgets ?? true;
}

/**
 * Makes a hook that adapts results for a model pass over those that are for a widget alone. Of the others it is told
 * whether a widget may read them too.
 */
export function forTheModel(
  host: Traits,
  hook: (result: ToolResult, context: Context, use?: WidgetUse) => Awaitable<ToolResult>,
): ResultHook {
  return (result, context) =>
    mayRenderWidgets(host, context)
      ? widgetUse(context).then((use) => (use === "app" ? result : hook(result, context, use)))
      : hook(result, context);
}
