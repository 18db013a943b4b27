// Lets `toolpipe check` find out that a server is behind toolpipe's proxy, which otherwise leaves no trace.
// The checker puts a `_meta` key in its `tools/list` request, and the proxy then marks each tool under that
// key.
import type { Middleware, Tool } from "@toolpipe/core";
import { PROXY_KEY } from "@toolpipe/core/internal";
import { isRecord, mapTools } from "@toolpipe/core/kit";

export const CHECKER_NAME = "toolpipe-check";

/**
 * How a proxy adapts results by default: not at all, for each caller's host, or for the fixed host of its
 * `--host`.
 */
export type ProxyMark = "none" | "by caller" | "fixed";

/** The proxy's stage that adds the mark. */
export function markForChecker(mark: ProxyMark): Middleware {
  return {
    name: "markForChecker",
    listTools(params, next) {
      const page = next(params);
      if (!isRecord(params._meta) || !params._meta[PROXY_KEY]) return page;
      // In a chain of proxies, one without the default stages keeps the mark of an inner proxy.
      const marked = (tool: Tool): Tool =>
        mark === "none" && markOn(tool) ? tool : { ...tool, _meta: { ...tool._meta, [PROXY_KEY]: mark } };
      return page.then((listed) => mapTools(listed, marked));
    },
  };
}

export function markOn(tool: Tool | undefined): ProxyMark | undefined {
  return tool?._meta?.[PROXY_KEY] as ProxyMark | undefined;
}
