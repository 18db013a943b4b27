// The hooks that rewrite the input of an OpenAI Agents SDK request before it goes to the model.
import type {
  AgentInputItem,
  CallModelInputFilter,
  CallModelInputFilterArgs,
  FunctionCallResultItem,
  Model,
  ModelRequest,
} from "@openai/agents";
import type { Awaitable } from "@toolpipe/core";
import { isRecord } from "@toolpipe/core/kit";
import { mediaHeading } from "../call.js";
import { compactor } from "../history/compactor.js";
import { type HistoryItem, type HistoryMessageFormat, mediaParts, toMediaItem } from "../history/format.js";
import { openaiLimits } from "../limits.js";
import type { CompactHistoryOptions } from "../options.js";
import { withTrailing } from "./trailing.js";

/**
 * Wraps a Chat Completions model so that the media of tool results reaches it in user messages. Its tool
 * messages hold only text, so the SDK would drop that media. This isn't a `callModelInputFilter`, because a
 * session would then store the added messages, again on each run.
 *
 * @example
 * const model = mediaInUserMessages(new OpenAIChatCompletionsModel(openai, "gpt-5"));
 * new Agent({ name: "Baker", tools, model });
 */
export function mediaInUserMessages(model: Model): Model {
  return withInput(model, (input) => withTrailing(input, splitMedia));
}

/** Wraps a model so that `change` rewrites the input of every request. */
function withInput(
  model: Model,
  change: (input: AgentInputItem[], request: ModelRequest) => Awaitable<AgentInputItem[]>,
): Model {
  const changed = async (request: ModelRequest): Promise<ModelRequest> =>
    typeof request.input === "string" ? request : { ...request, input: await change(request.input, request) };
  return {
    supportsPromptModelSelection: model.supportsPromptModelSelection,
    getResponse: async (request) => model.getResponse(await changed(request)),
    async *getStreamedResponse(request) {
      yield* model.getStreamedResponse(await changed(request));
    },
    getRetryAdvice: model.getRetryAdvice?.bind(model),
  };
}

function splitMedia(item: AgentInputItem): [AgentInputItem, ...AgentInputItem[]] | undefined {
  if (item.type !== "function_call_result") return undefined;
  const { output, callId } = item;
  const media = Array.isArray(output) ? output.filter(({ type }) => type !== "input_text") : [];
  if (!Array.isArray(output) || media.length === 0) return [item];
  return [
    { ...item, output: output.filter(({ type }) => type === "input_text") },
    { role: "user", content: [{ type: "input_text", text: mediaHeading(callId) }, ...media] },
  ];
}

/**
 * Makes a `callModelInputFilter` that keeps each request within the given limits, by replacing older images
 * and long tool results with short notes. The model gets them back with `read_result`, which the option
 * `budget` of `mcpTools` adds.
 *
 * A session stores a run's own input as the filter leaves it. So if you pass tool results as input and also
 * use a session, wrap the model instead: `model: compactHistory(options)(model)`.
 *
 * @example
 * await run(agent, question, { callModelInputFilter: compactHistory({ keepImages: 6, maxTokens: 60_000 }) });
 */
export function compactHistory(
  options: CompactHistoryOptions,
): CallModelInputFilter & ((model: Model) => Model) {
  const compact = compactor(FORMAT, options);
  const filter = async ({
    modelData,
    agent,
  }: CallModelInputFilterArgs): Promise<CallModelInputFilterArgs["modelData"]> => ({
    ...modelData,
    input: await compact(modelData.input, agent?.tools),
  });
  const hook = (given: CallModelInputFilterArgs | Model): unknown =>
    "modelData" in given ? filter(given) : withInput(given, (input, { tools }) => compact(input, tools));
  // The filter never mutates an item, so the SDK needn't copy every image on each turn.
  return Object.assign(hook, { preserveInputIdentity: true }) as never;
}

const FORMAT: HistoryMessageFormat<AgentInputItem> = {
  limits: openaiLimits,
  authorOf(item) {
    if (item.type === "function_call_result") return "tool";
    // An item with no role is the model's (a call or its reasoning), unless it is another kind of tool's
    // output.
    const isModels = "role" in item ? item.role === "assistant" : !/_(?:result|output)$/.test(item.type);
    return isModels ? "model" : "user";
  },
  textFieldsOf: (item) => item,
  mediaOf: (item) => ("content" in item ? mediaParts(item.content).map(itemOf) : []),
  resultsIn(item) {
    const { output, name } = item as FunctionCallResultItem;
    return [
      { holder: typeof output === "string" ? item : output, tool: name, items: [output].flat().map(itemOf) },
    ];
  },
  withResults(item, [shown = []]) {
    const output = shown.every((each) => typeof each === "string")
      ? { type: "text", text: shown.join("\n") }
      : // On Chat Completions the SDK joins texts with no separator, so a line break is added.
        shown.map((each, index) =>
          typeof each === "string" ? { type: "input_text", text: (index > 0 ? "\n" : "") + each } : each,
        );
    return { ...item, output } as AgentInputItem;
  },
  moveMedia: (input) => withTrailing(input, splitMedia),
};

function itemOf(part: string | Record<string, unknown>, index: number): HistoryItem {
  if (typeof part === "string") return { text: part };
  // Every text but the first was given a leading line break, which isn't the tool's.
  if (typeof part.text === "string") return { text: index > 0 ? part.text.replace(/^\n/, "") : part.text };
  const content = part.image ?? part.file;
  return toMediaItem(
    part,
    isRecord(content) ? { data: content.data, mimeType: content.mediaType } : { data: content },
  );
}
