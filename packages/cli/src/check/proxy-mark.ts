// How the checker finds out that a server is behind toolpipe's proxy, which otherwise leaves no trace of itself.
import type { Middleware, Tool } from "@toolpipe/core";
import { PROXY_KEY } from "@toolpipe/core/internal";
import { isRecord, mapTools } from "@toolpipe/core/kit";

export const CHECKER_NAME = "toolpipe-check";

/** What a proxy does to results by default: nothing, what its caller needs, or what the one named in `--host` does. */
export type ProxyMark = "none" | "by caller" | "fixed";

export function markForChecker(mark: ProxyMark): Middleware {
  return {
    name: "markForChecker",
    listTools(params, next) {
      const page = next(params);
      if (!isRecord(params._meta) || !params._meta[PROXY_KEY]) return page;
      // Of several proxies in a row, one that does nothing doesn't hide one that does.
      const marked = (tool: Tool): Tool =>
        mark === "none" && markOn(tool) ? tool : { ...tool, _meta: { ...tool._meta, [PROXY_KEY]: mark } };
      return page.then((listed) => mapTools(listed, marked));
    },
  };
}

export function markOn(tool: Tool | undefined): ProxyMark | undefined {
  return tool?._meta?.[PROXY_KEY] as ProxyMark | undefined;
}
