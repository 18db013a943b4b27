// A widget is an MCP Apps UI that a host renders. It reads tool results itself, so adapting a result for the
// model must not take away the widget's data. A widget may call any tool of its server, so this applies to
// all of them.

import type { Awaitable, Context, RequestContext, ToolResult } from "@toolpipe/core";
import type { ResultHook, WidgetUse } from "@toolpipe/core/internal";
import { rendersWidgets, widgetUse } from "@toolpipe/core/kit";
import type { Traits } from "./profile.js";

/**
 * Whether the host may render widgets, according to the client's declared capabilities, or else to its
 * profile. Before protocol version 2026-07-28, a stateless server never learns the capabilities. In doubt
 * this returns true.
 */
export function mayRenderWidgets(host: Traits, context: RequestContext): boolean {
  return rendersWidgets(context) ?? host.rendersWidgets ?? true;
}

/**
 * Wraps a hook that adapts results for a model, so that it skips the tools that only a widget may call (those
 * whose `_meta.ui.visibility` lacks `"model"`). Their `use` is `"app"`. For other tools, the hook gets a
 * `use` if a widget may read the result too.
 */
export function unlessAppOnly(
  host: Traits,
  hook: (result: ToolResult, context: Context, use?: WidgetUse) => Awaitable<ToolResult>,
): ResultHook {
  return (result, context) =>
    mayRenderWidgets(host, context)
      ? widgetUse(context).then((use) => (use === "app" ? result : hook(result, context, use)))
      : hook(result, context);
}
