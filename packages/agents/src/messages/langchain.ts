// The middleware that rewrites the messages of a LangChain request before it goes to the model.
import {
  AIMessage,
  type BaseMessage,
  type ContentBlock,
  HumanMessage,
  ToolMessage,
} from "@langchain/core/messages";
import { isRecord } from "@toolpipe/core/kit";
import { mediaHeading } from "../call.js";
import { compactor } from "../history/compactor.js";
import { type HistoryItem, type HistoryMessageFormat, mediaParts, toMediaItem } from "../history/format.js";
import { commonLimits } from "../limits.js";
import type { CompactHistoryOptions } from "../options.js";
import { isAddedReader } from "../reading/registry.js";
import { withTrailing } from "./trailing.js";

/**
 * A middleware for `createAgent` that moves the media of tool results into user messages. Use it with a
 * provider that accepts only text from a tool, as `@langchain/openai` does.
 *
 * @example
 * const agent = createAgent({ model, tools, middleware: [mediaInUserMessages] });
 */
export const mediaInUserMessages = {
  name: "mediaInUserMessages",
  wrapModelCall<Request extends { messages: BaseMessage[] }, Response>(
    request: Request,
    handler: (request: Request) => Response,
  ): Response {
    return handler({ ...withOneReader(request), messages: withTrailing(request.messages, splitMedia) });
  },
};

function splitMedia(message: BaseMessage): [BaseMessage, ...BaseMessage[]] | undefined {
  if (!ToolMessage.isInstance(message)) return undefined;
  const { content, tool_call_id, name, status, id } = message;
  const media = Array.isArray(content) ? content.filter(({ type }) => type !== "text") : [];
  if (media.length === 0) return [message];
  const contentBlocks = [
    { type: "text", text: mediaHeading(tool_call_id) },
    ...media,
  ] as ContentBlock.Standard[];
  return [
    new ToolMessage({ content: message.text, tool_call_id, name, status, id }),
    new HumanMessage({ contentBlocks }),
  ];
}

/**
 * Makes a middleware for `createAgent` that keeps each request within the given limits, by replacing older
 * images and long tool results with short notes. The model gets them back with `read_result`, which the
 * option `budget` of `mcpTools` adds. The stored history, and the user's and the model's messages, are not
 * changed.
 *
 * @example
 * const middleware = [compactHistory({ keepImages: 6, maxTokens: 60_000 })];
 * const agent = createAgent({ model, tools, middleware });
 */
export function compactHistory(options: CompactHistoryOptions): {
  name: string;
  wrapModelCall<Request extends { messages: BaseMessage[] }, Response>(
    request: Request,
    handler: (request: Request) => Response,
  ): Promise<Awaited<Response>>;
} {
  const compact = compactor(FORMAT, options);
  return {
    name: "compactHistory",
    wrapModelCall: (request, handler) =>
      compact(request.messages, toolsOf(request)).then((messages) =>
        handler({ ...withOneReader(request), messages }),
      ) as never,
  };
}

const toolsOf = (request: object): object[] | undefined => (request as { tools?: object[] }).tools;

/**
 * Removes all but the last `read_result` from a request's tools. `createAgent` offers the model one from each
 * call of `mcpTools`, but runs only the last.
 */
function withOneReader<Request extends object>(request: Request): Request {
  const tools = toolsOf(request);
  const last = tools?.findLastIndex(isAddedReader);
  return tools
    ? { ...request, tools: tools.filter((tool, index) => index === last || !isAddedReader(tool)) }
    : request;
}

const FORMAT: HistoryMessageFormat<BaseMessage> = {
  limits: commonLimits,
  authorOf: (message) =>
    AIMessage.isInstance(message) ? "model" : ToolMessage.isInstance(message) ? "tool" : "user",
  // A provider's own blocks for tool calls repeat `tool_calls`, so they aren't counted.
  textFieldsOf: (message) => [
    [message.content]
      .flat()
      .filter((block) => !isRecord(block) || !/^tool_(?:use|call)/.test(String(block.type))),
    (message as AIMessage).tool_calls,
  ],
  mediaOf: ({ content }) => (mediaParts(content) as ContentBlock[]).map(itemOf),
  resultsIn: (message) => [
    { holder: message, tool: message.name, items: [message.content].flat().map(itemOf) },
  ],
  withResults(message, [shown = []]) {
    const { tool_call_id, name, status, id, additional_kwargs } = message as ToolMessage;
    const content = shown.every((each) => typeof each === "string")
      ? shown.join("\n")
      : (shown.map((each) =>
          typeof each === "string" ? { type: "text", text: each } : each,
        ) as ContentBlock[]);
    return new ToolMessage({ content, tool_call_id, name, status, id, additional_kwargs });
  },
  moveMedia: (messages) => withTrailing(messages, splitMedia),
};

/** Reads a content block, which may be in LangChain's own format or in OpenAI's or Anthropic's. */
function itemOf(block: string | ContentBlock): HistoryItem {
  if (typeof block === "string") return { text: block };
  if (block.type === "text") return { text: String(block.text) };
  const { image_url: url, source } = block;
  const { data, mimeType, mime_type, media_type } = isRecord(source) ? source : block;
  return toMediaItem(block, {
    data: data ?? (isRecord(url) ? url.url : url),
    mimeType: mimeType ?? mime_type ?? media_type,
  });
}
