import { type Middleware, RpcError, type Tool } from "@toolpipe/core";
import { INVALID_PARAMS } from "@toolpipe/core/jsonrpc";
import { hasWidget, listedTools } from "@toolpipe/core/kit";
import { prefixOf } from "../targets.js";
import { prefixed } from "./names.js";

/**
 * A widget calls its server's tools by the names that this server gave them. This stage adds the prefix. It is the
 * outermost, so that the others see a name that is listed, and no tool is reached that one of them hides.
 */
export function widgetCalls(servers: string[]): Middleware {
  const prefixes = servers.map(prefixOf);
  return {
    name: "widgetCalls",
    callTool(call, next, context) {
      if (prefixes.some((prefix) => call.name.startsWith(prefix))) return next(call);
      return listedTools(context).then((tools) => {
        if (!tools || tools.has(call.name)) return next(call);
        const widgets = [...tools.values()].filter(hasWidget);
        const [name, ...others] = prefixes
          .filter((prefix) => widgets.some((widget) => widget.name.startsWith(prefix)))
          .map((prefix) => prefixed(prefix, call.name))
          .filter((each) => isForWidgets(tools.get(each)));
        if (others.length === 0) return next(name ? { ...call, name } : call);
        const choices = [name, ...others].join(" and ");
        throw new RpcError(
          INVALID_PARAMS,
          `"${call.name}" could mean ${choices}; call one of those. The tool did not run.`,
        );
      });
    },
  };
}

function isForWidgets(tool: Tool | undefined): boolean {
  const { visibility } = (tool?._meta?.ui ?? {}) as { visibility?: unknown };
  return !!tool && (!Array.isArray(visibility) || visibility.includes("app"));
}
