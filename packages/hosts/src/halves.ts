import type { Awaitable, Context, Middleware, ToolResult } from "@toolpipe/core";
import { blocksOf, isText, Lifter, mapBlocks, payloadOf } from "@toolpipe/core/kit";
import { structuredMerger } from "@toolpipe/structured-merger";
import { apply, whenReady } from "./apply.js";
import type { Traits } from "./profile.js";
import { hasPayloads, hiddenBlocks, isInBlocks, shownOf } from "./reading.js";

const textOnly = structuredMerger({ mode: "text-only" });
const fallback = structuredMerger({ mode: "fallback" });

/** Moves the structured content into the blocks, unless the tool has a widget. */
export function asBlocks(result: ToolResult, context: Context): Awaitable<ToolResult> {
  const lifted = withPayloadsLifted(result);
  return whenReady(apply(textOnly, lifted, context), (moved) => (moved === lifted ? result : moved));
}

/** A text that repeats the structured content repeats its payloads too. Each gets a block instead. */
function withPayloadsLifted(result: ToolResult): ToolResult {
  if (!hasPayloads(result.structuredContent)) return result;
  const lifter = new Lifter(result.content);
  lifter.fromValue(result.structuredContent);
  const carriers = [...result.content, ...lifter.blocks()];
  const payloads = new Set(carriers.map((block) => payloadOf(block)?.data));
  const copies = new Lifter(carriers, { wanted: ({ data }) => payloads.has(data) });
  const lifted = mapBlocks(result, (block) => {
    const text = isText(block) && copies.fromString(block.text);
    return isText(block) && text && text !== block.text ? { ...block, text } : block;
  });
  return lifted === result ? result : { ...lifted, content: [...lifted.content, ...lifter.blocks()] };
}

/** Whether a successful result may have to go without its structured content, and so a tool without its schema. */
function dropsStructured({ shows }: Traits): boolean {
  return shows === "structured" || shows === "both";
}

/** Gets the blocks and the structured content to the model, each once, whichever half the host shows. */
export function halves(host: Traits): Middleware {
  function result(result: ToolResult, context: Context): Awaitable<ToolResult> {
    const blocks = blocksOf(result);
    if (!blocks || result.structuredContent === undefined) return result;
    const whole = { ...result, content: blocks };
    const shown = shownOf(host, result);
    if (!shown) return apply(fallback, result, context);
    if (shown === "content") {
      return whenReady(asBlocks(whole, context), ({ content }) =>
        content.length === blocks.length && content.every((block, index) => block === blocks[index])
          ? result
          : { ...result, content },
      );
    }
    const isAmiss = shown === "structured" ? hiddenBlocks(host, whole).length > 0 : isInBlocks(whole);
    return isAmiss || hasPayloads(result.structuredContent) ? asBlocks(whole, context) : result;
  }
  return { name: textOnly.name, result, listTools: dropsStructured(host) ? textOnly.listTools : undefined };
}

/** The same after a gate, whose placeholders a host may hide too. What was merged and then cut stays cut. */
export function halvesAgain(host: Traits): Middleware {
  const merger = halves(host);
  return {
    name: merger.name,
    result(result, context) {
      // The handler's own result has been through `halves` as it is, and would only be parsed once more.
      const isSettled =
        result === context.original || !blocksOf(result) || shownOf(host, result) === "content";
      return isSettled ? result : apply(merger, result, context);
    },
  };
}
