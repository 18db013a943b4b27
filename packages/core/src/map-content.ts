import { isPromise, rejectOnThrow } from "./basics/async.js";
import type { ContentBlock, ToolResult } from "./contract/mcp.js";
import type { Awaitable, Context, Middleware } from "./contract/middleware.js";
import { isRecord } from "./json/values.js";
import { check, rules } from "./options/rules.js";
import { blocksOf, isBlock } from "./protocol/blocks.js";

type MappedBlocks = ContentBlock | ContentBlock[];

/**
 * Makes a middleware from a function of one content block. The function returns the same block, another block, or
 * an array of blocks, which may be empty. It is not called for malformed blocks, which pass unchanged.
 *
 * @example
 * const trim = mapContent("trim", (block) =>
 *   block.type === "text" ? { ...block, text: block.text.trim() } : block,
 * );
 */
export function mapContent(
  name: string,
  map: (block: ContentBlock, context: Context) => Awaitable<MappedBlocks>,
): Middleware {
  check("mapContent", "the first argument", name, rules.name);
  check("mapContent", "the second argument", map, rules.function);
  return {
    name,
    result(result, context) {
      const blocks = blocksOf(result);
      if (!blocks) return result;
      // A throw becomes a rejection, so that the promises for earlier blocks are still awaited.
      const mapped = blocks.map((block) =>
        isBlock(block) ? rejectOnThrow(() => map(block, context)) : [block],
      );
      if (mapped.every((item, index) => item === blocks[index])) return result;
      if (!mapped.some(isPromise)) return rebuild(result, blocks, mapped as MappedBlocks[]);
      return Promise.all(mapped).then((settled) => rebuild(result, blocks, settled));
    },
  };
}

function rebuild(result: ToolResult, blocks: ContentBlock[], mapped: MappedBlocks[]): ToolResult {
  if (!mapped.every((item) => isRecord(item) || Array.isArray(item))) {
    throw new TypeError("mapContent: the function must return a block or an array of blocks");
  }
  const content = mapped.flat();
  const same = content.length === blocks.length && content.every((block, at) => Object.is(block, blocks[at]));
  return same ? result : { ...result, content };
}
