import { type Middleware, RpcError, type Tool } from "@toolpipe/core";
import { ALIAS_KEY, listedTools } from "@toolpipe/core/internal";
import { INVALID_PARAMS } from "@toolpipe/core/jsonrpc";
import { hasWidget } from "@toolpipe/core/kit";
import { prefixOf } from "../targets.js";
import { prefixed } from "./names.js";

/**
 * A middleware that adds the server's prefix to tool calls from a widget (an MCP Apps UI). A widget calls
 * tools by its own server's names, without the `SERVER__` that the proxy puts before them. The call goes to
 * the server that has widgets and lists that tool for them, and is refused if there are several.
 *
 * This middleware is the outermost, so that the others see a listed name, and a tool that one of them hides
 * can't be reached.
 */
export function widgetCalls(servers: string[]): Middleware {
  const prefixes = servers.map(prefixOf);
  const hasPrefix = (name: unknown): boolean =>
    typeof name === "string" && prefixes.some((prefix) => name.startsWith(prefix));
  /**
   * Returns a tool's prefixed name before any alias that a middleware of this proxy gave it. An alias made by
   * the server itself is already the part after the prefix, and stays.
   */
  const ownNameOf = ({ name, _meta }: Tool): string =>
    hasPrefix(_meta?.[ALIAS_KEY]) ? String(_meta?.[ALIAS_KEY]) : name;
  return {
    name: "widgetCalls",
    callTool(call, next, context) {
      if (hasPrefix(call.name)) return next(call);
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

function isForWidgets(tool: Tool | undefined): tool is Tool {
  const { visibility } = (tool?._meta?.ui ?? {}) as { visibility?: unknown };
  return !!tool && (!Array.isArray(visibility) || visibility.includes("app"));
}
