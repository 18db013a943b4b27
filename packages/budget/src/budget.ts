import {
  type Awaitable,
  type Context,
  isComplete,
  type Middleware,
  type Outcome,
  type RequestContext,
  RpcError,
  type Store,
  type ToolCall,
  type ToolResult,
} from "@toolpipe/core";
import {
  andThen,
  announcedEnvelopeWrapper,
  asAttachments,
  CALL_TOOL_ARGUMENTS,
  innerDepthOf,
  isCallOf,
  type MiddlewareWithInternalHooks,
  parseStoreUri,
  putInEnvelope,
  READER_HOOK,
  readerCallsIn,
  resultAsSent,
  SLICER_HOOK,
  type Slicer,
  unlessTooDeep,
  unpack,
  withReaderTool,
} from "@toolpipe/core/internal";
import {
  addedText,
  blocksOf,
  errorResult,
  explain,
  isRecord,
  isWithinSize,
  mapTools,
  omit,
  rendersWidgets,
  serveOffloaded,
  widgetUse,
} from "@toolpipe/core/kit";
import { BudgetMeter, type ResultWrapper } from "./meter.js";
import { type BudgetOptions, type BudgetSettings, readOptions } from "./options.js";
import { longestFacts, noteFor } from "./read/note.js";
import { readerFor, readerTool, withListedReader } from "./read/reader-tool.js";

// Most results fit the budget, so the modules that cut results and answer queries are imported on first use.
// That keeps start-up fast.

/**
 * Creates a middleware that keeps each tool result within `maxTokens`, `maxBytes` and `maxMessageBytes`.
 *
 * A longer result is shortened, the blocks of lowest `priority` first, and ends with a note that says how
 * much is missing. With a `store`, the whole result is kept, the note has a map (an outline of the whole
 * result), and a `read_result` tool is added with which the model queries and pages it.
 * `_meta["toolpipe/cut"]` has the note's figures as data. A result that another `budget` has cut already is
 * shortened further, and is not stored again.
 *
 * Structured content stays whole only if it takes at most half of the budget. Since it may be removed, every
 * `outputSchema` is by default removed from the tool listing.
 *
 * Use it with `attach` or `wrapTransport`, since `wrapHandler` can't change the listing. Put it outside the
 * stages that add to a result, because what is added later is not counted.
 *
 * @example
 * pipeline([budget({ maxTokens: 10_000, store: memoryStore() })]).attach(server);
 */
export function budget(options: BudgetOptions = {}): Middleware {
  const settings = readOptions(options);
  const { store, toolName, maxTokens, maxBytes, maxMessageBytes } = settings;
  const directMeter = new BudgetMeter(settings);
  checkRoomForNote(directMeter, settings);
  /** The store behind `read_result`. With `maxMessageBytes` as the only limit, that tool is not added. */
  const readerStore = (options.maxTokens ?? options.maxBytes) === undefined ? undefined : store;
  const hasOnlyMessageLimit = maxMessageBytes < Infinity && Math.min(maxTokens, maxBytes) === Infinity;
  /**
   * Whether structured content is left in place, so that output schemas can stay listed. Structured content
   * that the model is never shown costs no tokens.
   */
  const keepsStructured =
    hasOnlyMessageLimit ||
    (maxBytes === Infinity && settings.shownTexts?.({ content: [], structuredContent: {} }).length === 0);
  const keepsSchemas = settings.outputSchemas ? settings.outputSchemas === "keep" : keepsStructured;

  /**
   * Returns a meter that measures a result in the form in which the client receives it: wrapped by `repack`,
   * and then in any envelopes that outer stages have announced. An envelope is a whole result that a gateway
   * has serialised as JSON text.
   */
  function meterFor(call: ToolCall, repack?: ResultWrapper): BudgetMeter {
    const wrap = announcedEnvelopeWrapper(call);
    const asSent = wrap && repack ? (result: ToolResult) => wrap(repack(result)) : (wrap ?? repack);
    return asSent ? new BudgetMeter(settings, asSent) : directMeter;
  }

  function fit(result: ToolResult, context: Context): Awaitable<ToolResult> {
    const content = blocksOf(result);
    if (!content || isWithin(meterFor(context.call), result)) return result;
    return cutToSize(result.content ? result : { ...result, content }, context);
  }

  async function cutToSize(received: ToolResult, context: Context): Promise<ToolResult> {
    const [{ shorten, shortenBlocks }, { fitOneMessage }, widgetUsage] = await Promise.all([
      import("./cut/shorten.js"),
      import("./cut/message-limit.js"),
      rendersWidgets(context) ? widgetUse(context) : undefined,
    ]);
    const unpacked = unpack(received, context.call);
    const isEnveloped = unpacked !== undefined || announcedEnvelopeWrapper(context.call) !== undefined;
    // Inside an envelope's text, a blob's base64 would count as tokens, which it doesn't in a direct call. So
    // blobs are attached as blocks of their own.
    const pack: ResultWrapper = (result) => {
      const attached = isEnveloped ? asAttachments(result) : result;
      return unpacked ? unpacked.repack(attached) : attached;
    };
    const meter = meterFor(context.call, isEnveloped ? pack : undefined);
    let result = unpacked?.result ?? received;
    // `sent` is the tool's own result, before any stage changed it. A result of an inner stage's
    // `read_result` is not a tool's output, so it has none.
    const original = isCallOf(toolName, context.call) ? undefined : resultAsSent(context);
    const sent =
      original === received ? result : original && (unpack(original, context.call)?.result ?? original);
    const cutContext = { settings, meter, context, sent };
    // A widget (an MCP Apps UI) is a program, and can't ask for the rest. So a result for the widget alone
    // ("app") is not cut, and one that it shares with the model keeps its structured content.
    if (widgetUsage !== "app" && !meter.fits(result)) {
      explain(context, "the result is too long for its reader");
      result = await (widgetUsage ? shortenBlocks : shorten)(result, cutContext);
    }
    // An unchanged result with no envelope and no widget is already known to be too large, so it is not
    // measured again.
    if ((result === received && meter.isDirect && !widgetUsage) || !meter.fitsOneMessage(result)) {
      explain(context, `the result is over the ${maxMessageBytes} bytes of one message`);
      result = await fitOneMessage(result, cutContext);
    }
    return pack(result);
  }

  /**
   * Handles a call of `read_result`. The call may come through a gateway's `call_tool`, which a model may
   * have been told to use for every tool.
   */
  async function handleReaderCall(
    store: Store,
    call: ToolCall,
    next: (call: ToolCall) => Promise<Outcome>,
    context: Context,
  ): Promise<Outcome> {
    const isDirect = call.name === toolName;
    const pack: ResultWrapper | undefined = isDirect
      ? undefined
      : (result) => putInEnvelope(result, { media: "attach", hideMeta: true });
    const args = isDirect ? call.arguments : nestedArguments(call);
    const { readResult } = await import("./read/read-result.js");
    const answer = await readResult(args, store, {
      settings,
      meter: meterFor(call, pack),
      context,
      askedBy: "tool",
    });
    const asAnswer = (result: ToolResult): ToolResult => {
      explain(context, `${toolName} is answered here, from the store`);
      return pack?.(result) ?? result;
    };
    if ("content" in answer) return asAnswer(answer);
    // The server or an inner `budget` may have a tool of the same name, so a call that this store can't serve
    // is passed on if such a tool is listed.
    if (answer.isFinal || (isDirect && !(await context.tool()))) return asAnswer(errorResult(answer.refusal));
    // The outcome is fitted here, because `when` may exclude this call from the `result` hook.
    const outcome = await next(call);
    return isComplete(outcome) ? fit(outcome, context) : outcome;
  }

  /** Lets the `references` middleware take a slice of a stored result, to use as another tool's argument. */
  const slice: Slicer = async (request, context) =>
    (await import("./read/slice-for-call.js")).sliceForCall(request, { settings, context });

  /** Shortens a JSON-RPC error that is larger than `maxMessageBytes`. */
  function withErrorShortened<Answer>(answer: Awaitable<Answer>, context: RequestContext): Awaitable<Answer> {
    if (maxMessageBytes === Infinity) return answer;
    return Promise.resolve(answer).catch(async (error: unknown) => {
      if (!(error instanceof RpcError) || isWithinSize([error.message, error.data], maxMessageBytes))
        throw error;
      throw await (await import("./cut/message-limit.js")).shortenError(error, settings, context);
    });
  }

  const middleware: MiddlewareWithInternalHooks = {
    name: "budget",
    phase: "fit",
    stores: !!store,
    [SLICER_HOOK]: () => slice,
    // If the result suggests calls of an inner `read_result`, a gateway may have renamed that tool since.
    result: (result, context) =>
      readerCallsIn(result)
        ? andThen(withListedReader(result, context), (renamed) => fit(renamed, context))
        : fit(result, context),
    async listTools(params, next, context) {
      const listed = await withErrorShortened(next(params), context);
      const page = keepsSchemas ? listed : mapTools(listed, (tool) => omit(tool, "outputSchema"));
      return readerStore ? withReaderTool(page, readerTool(toolName), params, context) : page;
    },
  };
  if (readerStore && settings.images) middleware[READER_HOOK] = () => readerFor(readerStore, settings);
  if (readerStore || maxMessageBytes < Infinity) {
    middleware.callTool = (call, next, context) =>
      withErrorShortened(
        readerStore && isCallOf(toolName, call)
          ? handleReaderCall(readerStore, call, next, context)
          : next(call),
        context,
      );
  }
  if (store) {
    const serve = serveOffloaded(store);
    middleware.readResource = (params, next, context) => {
      // A text inside a result, such as a page's visible text, has no store entry of its own. So its URI is
      // read as the query `offset=0`.
      const { id = "", query = innerDepthOf(id) > 0 ? "offset=0" : undefined } =
        parseStoreUri(params.uri) ?? {};
      const askInnerStages = async () => serve(params, next, context);
      if (query === undefined) return withErrorShortened(askInnerStages(), context);
      const answer = import("./read/resource.js").then(({ queryResource }) =>
        queryResource({ uri: params.uri, id, query, askInnerStages }, store, settings, context),
      );
      return withErrorShortened(answer, context);
    };
  }
  return middleware;
}

/**
 * Returns the arguments of a `read_result` call that was made through `call_tool`. Arguments that the model
 * has put beside `arguments` are included: no gateway sees this call, so none would reject them.
 */
function nestedArguments({ arguments: given = {} }: ToolCall): Record<string, unknown> {
  return { ...CALL_TOOL_ARGUMENTS.reduce(omit, given), ...(isRecord(given.arguments) && given.arguments) };
}

/** Whether a result meets every limit. A result that is nested too deeply to measure is let through. */
function isWithin(meter: BudgetMeter, result: ToolResult): boolean {
  return unlessTooDeep(result, () => meter.fits(result) && meter.fitsOneMessage(result)) ?? true;
}

/**
 * Throws unless the limits leave room for the longest possible note and a little text. A smaller limit could
 * not be kept.
 */
function checkRoomForNote(meter: BudgetMeter, { toolName: tool, readsResources }: BudgetSettings): void {
  // With `"too"`, the note names a resource as well as the tool, which makes it longer.
  const note = noteFor({ ...longestFacts(tool), resource: readsResources ? "too" : undefined });
  const room = meter.roomLeftBy({ content: [addedText("A line."), addedText(note)], isError: true });
  for (const [option, measure] of [
    ["maxBytes", "bytes"],
    ["maxTokens", "tokens"],
  ] as const) {
    if (room[measure] >= 0) continue;
    const least = meter.limit[measure] - room[measure];
    throw new TypeError(
      `budget: option "${option}" takes at least ${least}, to hold the note that ends a cut result`,
    );
  }
}
