// The hooks that rewrite the messages of an AI SDK request before it goes to the model.
import { encodeBase64 } from "@toolpipe/core/internal";
import { isRecord, stringifyExact } from "@toolpipe/core/kit";
import type { FilePart, ModelMessage, ToolContent, ToolResultPart } from "ai";
import { mediaHeading } from "../call.js";
import { compactor } from "../history/compactor.js";
import {
  type CompactedContent,
  type HistoryItem,
  type HistoryMessageFormat,
  mediaParts,
  toMediaItem,
} from "../history/format.js";
import { commonLimits } from "../limits.js";
import type { CompactHistoryOptions } from "../options.js";
import { withTrailing } from "./trailing.js";

export type AiSdkToolOutput = ToolResultPart["output"];
export type AiSdkOutputItem = Extract<AiSdkToolOutput, { type: "content" }>["value"][number];

/**
 * A `prepareStep` that moves the media of tool results into user messages. Use it with providers on Chat
 * Completions, whose tool messages hold only text: they would send the media as base64 text.
 *
 * @example
 * await generateText({ model, prompt, tools, prepareStep: mediaInUserMessages });
 */
export function mediaInUserMessages({ messages }: { messages: ModelMessage[] }): {
  messages: ModelMessage[];
} {
  return {
    messages: withTrailing<ModelMessage>(messages, (message) => {
      if (message.role !== "tool") return undefined;
      const trailing: ModelMessage[] = [];
      const content = message.content.map((part) => {
        if (part.type !== "tool-result" || part.output.type !== "content") return part;
        const items = part.output.value;
        const files = items.flatMap(toFile);
        const texts = items.flatMap((item) => (item.type === "text" ? item.text : []));
        // A result with any other kind of item, such as a URL, is left whole, since that item would be lost.
        if (files.length === 0 || files.length + texts.length < items.length) return part;
        trailing.push({
          role: "user",
          content: [{ type: "text", text: mediaHeading(part.toolCallId) }, ...files],
        });
        const value = [...texts, "[The media follows in a user message.]"].join("\n");
        return { ...part, output: { type: "text", value } } satisfies ToolResultPart;
      });
      return [{ ...message, content }, ...trailing];
    }),
  };
}

function toFile(item: AiSdkOutputItem): FilePart[] {
  return "data" in item ? [{ ...item, type: "file" }] : [];
}

/**
 * Makes a `prepareStep` that keeps each request within the given limits, by replacing older images and long
 * tool results with short notes. The model gets them back with `read_result`, which the option `budget` of
 * `mcpTools` adds. The stored history, and the user's and the model's messages, are not changed.
 *
 * @example
 * const prepareStep = compactHistory({ keepImages: 6, maxTokens: 60_000 });
 * await generateText({ model, prompt, tools, prepareStep });
 */
export function compactHistory(
  options: CompactHistoryOptions,
): (step: { messages: ModelMessage[] }) => Promise<{ messages: ModelMessage[] }> {
  const compact = compactor(FORMAT, options);
  return async ({ messages }) => ({ messages: await compact(messages) });
}

const isResult = (part: ToolContent[number]): part is ToolResultPart =>
  part.type === "tool-result" && "value" in part.output;

const FORMAT: HistoryMessageFormat<ModelMessage> = {
  limits: commonLimits,
  authorOf: ({ role }) => (role === "assistant" ? "model" : role === "tool" ? role : "user"),
  textFieldsOf: ({ content }) => content,
  mediaOf: ({ content }) => mediaParts(content).map((part) => toMediaItem(part, dataIn(part))),
  resultsIn: ({ content }) =>
    (content as ToolContent)
      .filter(isResult)
      .map(({ output, toolName }) => ({ holder: output, tool: toolName, items: itemsIn(output) })),
  withResults(message, shown) {
    const waiting = [...shown];
    const content = (message.content as ToolContent).map((part) => {
      const items = isResult(part) && waiting.shift();
      return items ? { ...part, output: outputOf(items, part.output) } : part;
    });
    return { ...message, content } as ModelMessage;
  },
  moveMedia: (messages) => mediaInUserMessages({ messages }).messages,
};

function itemsIn(output: AiSdkToolOutput): HistoryItem[] {
  if (output.type === "content")
    return output.value.map((item) =>
      item.type === "text" ? { text: item.text } : toMediaItem(item, dataIn(item)),
    );
  const { value } = output as { value: unknown };
  return [{ text: output.type.endsWith("text") ? String(value) : (stringifyExact(value) ?? "") }];
}

/**
 * Finds a media part's data. Version 7 of the SDK nests it one level deeper, and may hold it as bytes. A
 * user's image has it under `image`.
 */
function dataIn(item: object): { data: unknown; mimeType: unknown } {
  const { image, data: outer = image, mediaType } = item as Record<string, unknown>;
  const data = isRecord(outer) && outer.type === "data" ? outer.data : outer;
  return { data: data instanceof Uint8Array ? encodeBase64(data) : data, mimeType: mediaType };
}

/** Builds a compacted result's output. A text output stays an error if the original was one. */
function outputOf(
  shown: CompactedContent,
  { type, providerOptions }: AiSdkToolOutput & { providerOptions?: unknown },
): AiSdkToolOutput {
  const output = shown.every((each) => typeof each === "string")
    ? { type: type.startsWith("error") ? "error-text" : "text", value: shown.join("\n") }
    : {
        type: "content",
        value: shown.map((each) => (typeof each === "string" ? { type: "text", text: each } : each)),
      };
  return { ...output, ...(providerOptions !== undefined && { providerOptions }) } as AiSdkToolOutput;
}
