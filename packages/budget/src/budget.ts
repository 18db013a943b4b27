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
  asAttachments,
  CALL_TOOL_ARGUMENTS,
  envelopesAhead,
  innerDepthOf,
  isCallOf,
  type OwnMiddleware,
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
import { type AsSent, Meter } from "./meter.js";
import { type BudgetOptions, readOptions, type Settings } from "./options.js";
import { longestFacts, noteFor } from "./read/note.js";
import { readerFor, readerTool, withListedReader } from "./read/reader-tool.js";

// Most results fit, so the code that cuts and reads on is loaded when it is first needed, and start-up is spared it.

/**
 * Cuts a long result, lowest priority first, maps it, and adds a `read_result` tool that queries and pages it. It
 * may have to take out structured content, so it takes every `outputSchema` out of the listing.
 *
 * @example
 * pipeline([budget({ maxTokens: 10_000, store: memoryStore() })]).attach(server);
 */
export function budget(options: BudgetOptions = {}): Middleware {
  const settings = readOptions(options);
  const { store, toolName, maxTokens, maxBytes, maxMessageBytes } = settings;
  const directMeter = new Meter(settings);
  checkRoomForNote(directMeter, settings);
  const readerStore = (options.maxTokens ?? options.maxBytes) === undefined ? undefined : store;
  const hasOnlyMessageLimit = maxMessageBytes < Infinity && Math.min(maxTokens, maxBytes) === Infinity;
  /** Structured content that the reader is never shown costs nothing, so it stays, and the schemas with it. */
  const keepsData =
    hasOnlyMessageLimit ||
    (maxBytes === Infinity && settings.shownTexts?.({ content: [], structuredContent: {} }).length === 0);
  const keepsSchemas = settings.outputSchemas ? settings.outputSchemas === "keep" : keepsData;

  /** Measures a result as this call's reader gets it: packed by `repack`, and then in the envelopes that lie ahead. */
  function meterFor(call: ToolCall, repack?: AsSent): Meter {
    const wrap = envelopesAhead(call);
    const asSent = wrap && repack ? (result: ToolResult) => wrap(repack(result)) : (wrap ?? repack);
    return asSent ? new Meter(settings, asSent) : directMeter;
  }

  function fit(result: ToolResult, context: Context): Awaitable<ToolResult> {
    const content = blocksOf(result);
    if (!content || isWithin(meterFor(context.call), result)) return result;
    return cutToSize(result.content ? result : { ...result, content }, context);
  }

  async function cutToSize(received: ToolResult, context: Context): Promise<ToolResult> {
    const [{ shorten, shortenBlocks }, { fitOneMessage }, use] = await Promise.all([
      import("./cut/shorten.js"),
      import("./cut/message-limit.js"),
      rendersWidgets(context) ? widgetUse(context) : undefined,
    ]);
    const unpacked = unpack(received, context.call);
    const isEnveloped = unpacked !== undefined || envelopesAhead(context.call) !== undefined;
    // In an envelope's text a blob would count as tokens, which in a direct call it doesn't.
    const pack: AsSent = (result) => {
      const attached = isEnveloped ? asAttachments(result) : result;
      return unpacked ? unpacked.repack(attached) : attached;
    };
    const meter = meterFor(context.call, isEnveloped ? pack : undefined);
    let result = unpacked?.result ?? received;
    // The answer of a `read_result` further in is no tool's text.
    const original = isCallOf(toolName, context.call) ? undefined : resultAsSent(context);
    const sent =
      original === received ? result : original && (unpack(original, context.call)?.result ?? original);
    const cutting = { settings, meter, context, sent };
    // A widget is a program, which can't read on.
    if (use !== "app" && !meter.fits(result)) {
      explain(context, "the result is too long for its reader");
      result = await (use ? shortenBlocks : shorten)(result, cutting);
    }
    // One that is as it came, with no envelope to change, is known to be too large.
    if ((result === received && meter.isDirect && !use) || !meter.fitsOneMessage(result)) {
      explain(context, `the result is over the ${maxMessageBytes} bytes of one message`);
      result = await fitOneMessage(result, cutting);
    }
    return pack(result);
  }

  /** Answers `read_result`, also through `call_tool`, which a model may have been told to use for every tool. */
  async function read(
    store: Store,
    call: ToolCall,
    next: (call: ToolCall) => Promise<Outcome>,
    context: Context,
  ): Promise<Outcome> {
    const isDirect = call.name === toolName;
    const pack: AsSent | undefined = isDirect
      ? undefined
      : (result) => putInEnvelope(result, { media: "attach", hideMeta: true });
    const args = isDirect ? call.arguments : hiddenArguments(call);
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
    // A server or a budget further in may have a tool of this name too.
    if (answer.isOwn || (isDirect && !(await context.tool()))) return asAnswer(errorResult(answer.refusal));
    // `when` may keep this call from the `result` hook.
    const outcome = await next(call);
    return isComplete(outcome) ? fit(outcome, context) : outcome;
  }

  const slice: Slicer = async (request, context) =>
    (await import("./read/slice-for-call.js")).sliceForCall(request, { settings, context });

  function withinLimit<Answer>(answer: Awaitable<Answer>, context: RequestContext): Awaitable<Answer> {
    if (maxMessageBytes === Infinity) return answer;
    return Promise.resolve(answer).catch(async (error: unknown) => {
      if (!(error instanceof RpcError) || isWithinSize([error.message, error.data], maxMessageBytes))
        throw error;
      throw await (await import("./cut/message-limit.js")).shortenError(error, settings, context);
    });
  }

  const middleware: OwnMiddleware = {
    name: "budget",
    phase: "fit",
    stores: !!store,
    [SLICER_HOOK]: () => slice,
    result: (result, context) =>
      readerCallsIn(result)
        ? andThen(withListedReader(result, context), (renamed) => fit(renamed, context))
        : fit(result, context),
    async listTools(params, next, context) {
      const listed = await withinLimit(next(params), context);
      const page = keepsSchemas ? listed : mapTools(listed, (tool) => omit(tool, "outputSchema"));
      return readerStore ? withReaderTool(page, readerTool(toolName), params, context) : page;
    },
  };
  if (readerStore && settings.images) middleware[READER_HOOK] = () => readerFor(readerStore, settings);
  if (readerStore || maxMessageBytes < Infinity) {
    middleware.callTool = (call, next, context) =>
      withinLimit(
        readerStore && isCallOf(toolName, call) ? read(readerStore, call, next, context) : next(call),
        context,
      );
  }
  if (store) {
    const serve = serveOffloaded(store);
    middleware.readResource = (params, next, context) => {
      const { id = "", query = innerDepthOf(id) > 0 ? "offset=0" : undefined } =
        parseStoreUri(params.uri) ?? {};
      const askInward = async () => serve(params, next, context);
      if (query === undefined) return withinLimit(askInward(), context);
      const answer = import("./read/resource.js").then(({ queryResource }) =>
        queryResource({ uri: params.uri, id, query, askInward }, store, settings, context),
      );
      return withinLimit(answer, context);
    };
  }
  return middleware;
}

/** The arguments of a read through `call_tool`. No gateway sees that call, so none would refuse those that stand beside `arguments`. */
function hiddenArguments({ arguments: given = {} }: ToolCall): Record<string, unknown> {
  return { ...CALL_TOOL_ARGUMENTS.reduce(omit, given), ...(isRecord(given.arguments) && given.arguments) };
}

function isWithin(meter: Meter, result: ToolResult): boolean {
  return unlessTooDeep(result, () => meter.fits(result) && meter.fitsOneMessage(result)) ?? true;
}

/** A budget has to hold the longest note and a little text, or it could not be kept. */
function checkRoomForNote(meter: Meter, { toolName: tool, readsResources }: Settings): void {
  const note = noteFor({ ...longestFacts(tool), resource: readsResources ? "too" : undefined });
  const room = meter.roomBeside({ content: [addedText("A line."), addedText(note)], isError: true });
  for (const [option, measure] of [
    ["maxBytes", "bytes"],
    ["maxTokens", "tokens"],
  ] as const) {
    if (room[measure] >= 0) continue;
    const least = meter.limit[measure] - room[measure];
    throw new TypeError(
      `budget: option "${option}" takes at least ${least}, to hold the note on how to go on`,
    );
  }
}
