import { budget } from "@toolpipe/budget";
import type { Context, Middleware, Store, ToolResult } from "@toolpipe/core";
import { blocksOf, omit, utf8Length } from "@toolpipe/core/kit";
import { apply } from "./apply.js";
import { asBlocks } from "./halves.js";
import type { Traits } from "./profile.js";
import { shownBytes, shownOf, textLimitOf } from "./reading.js";
import { isWithin, sizeOf } from "./size.js";

/** For what the host writes round a result, and for the protocol's own fields. */
const MARGIN = 200;

/** Cuts a result before the host would, so that the rest can be read. `undefined` for a host with no limit. */
export function hostBudget(host: Traits, store: Store): Middleware | undefined {
  const [maxText, maxBytes] = [textLimitOf(host) - MARGIN, (host.maxBytes ?? Infinity) - MARGIN];
  if (maxText === Infinity && maxBytes === Infinity) return undefined;
  const countTokens = (text: string): number => utf8Length(text) + (host.blockOverhead ?? 0);
  const inner = budget({ maxTokens: maxText, countTokens, maxBytes, store });
  /** Where an error is shown as JSON, its escapes count. */
  const escaped = budget({ maxTokens: maxText, countTokens: sizeOf, maxBytes, store });
  /** Structured content that is never shown costs nothing, so it stays, and the schemas with it. */
  const sparesStructured = host.shows === "content" && maxBytes === Infinity;

  async function cut(result: ToolResult, context: Context): Promise<ToolResult> {
    const { structuredContent } = result;
    if (!sparesStructured || structuredContent === undefined || shownOf(host, result) !== "content") {
      return apply(
        shownOf(host, result) === "json" ? escaped : inner,
        await asBlocks(result, context),
        context,
      );
    }
    return { ...(await apply(inner, omit(result, "structuredContent"), context)), structuredContent };
  }

  const listTools: Middleware["listTools"] = async (params, next, context) => {
    const page = await next(params);
    const listed = (await inner.listTools?.(params, async () => page, context)) ?? page;
    if (!sparesStructured || !Array.isArray(page.tools)) return listed;
    return { ...listed, tools: listed.tools.map((tool, index) => page.tools[index] ?? tool) };
  };

  return {
    name: inner.name,
    callTool: inner.callTool,
    listTools,
    result(result, context) {
      const content = blocksOf(result);
      const fits =
        !content ||
        (shownBytes(host, result) <= maxText && (maxBytes === Infinity || isWithin(result, maxBytes)));
      return fits ? result : cut({ ...result, content }, context);
    },
  };
}
