import { type Middleware, RpcError, type Tool } from "@toolpipe/core";
import { INVALID_PARAMS } from "@toolpipe/core/jsonrpc";
import { ALIAS_KEY, hasWidget, listedTools } from "@toolpipe/core/kit";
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
        const byOwnName = new Map([...tools.values()].map((tool) => [ownNameOf(tool), tool]));
        const widgets = [...tools.values()].filter(hasWidget).map(ownNameOf);
        const [name, ...others] = prefixes
          .filter((prefix) => widgets.some((widget) => widget.startsWith(prefix)))
          .map((prefix) => byOwnName.get(prefixed(prefix, call.name)))
          .filter(isForWidgets)
          .map((tool) => tool.name);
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

/** A stage may list a tool under an alias. One from before the prefix is the server's own. */
function ownNameOf({ name, _meta }: Tool): string {
  const before = _meta?.[ALIAS_KEY];
  return typeof before === "string" && before.includes("__") ? before : name;
}

function isForWidgets(tool: Tool | undefined): tool is Tool {
  const { visibility } = (tool?._meta?.ui ?? {}) as { visibility?: unknown };
  return !!tool && (!Array.isArray(visibility) || visibility.includes("app"));
}
