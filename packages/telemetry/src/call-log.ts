import type {
  Context,
  Middleware,
  MiddlewareDescription,
  Outcome,
  ToolCall,
  ToolResult,
} from "@toolpipe/core";
import {
  check,
  type ExplainedChange,
  errorFields,
  FAILURE_KEY,
  REACHED_KEY,
  toolRunOf,
} from "@toolpipe/core/internal";
import { checkOptions, isEmptyResult, isRecord, jsonEqual, rules, watchChanges } from "@toolpipe/core/kit";
import {
  classifyOutcome,
  concealedWithArguments,
  observe,
  type PayloadOptions,
  payloadRules,
  type RecordedOutcome,
  type RequestEnding,
  type Sizes,
  sizesOf,
} from "./observe.js";

/** What `callLog` records about one tool call. */
export interface CallRecord extends RecordedOutcome {
  /** When the call arrived, in ISO 8601. */
  time: string;
  /** The JSON-RPC id that the caller sent. */
  requestId?: string | number;
  /**
   * Who made the call, as far as that is known: the host's name, the OAuth client id, `authInfo.extra.sub`
   * and the HTTP session id. It never has a token.
   */
  caller: { client?: string; clientId?: string; subject?: string; sessionId?: string };
  /** The tool's name, as the caller sent it. */
  tool: string;
  durationMs: number;
  /** Set if the tool's own result has no text, no other block and no structured content. */
  isEmpty?: true;
  /**
   * Why there is no result from the tool itself: the tool was `"not-called"`, it responded with an `"error"`,
   * its server was `"unreachable"` or had stopped, or the call ended `"unanswered"`.
   */
  whyNoOriginal?: "not-called" | "error" | "unreachable" | "unanswered";
  sizes: Sizes;
  /**
   * The first hundred changes that the inner stages made to the result or the error, each with its reason.
   */
  changes: ExplainedChange[];
  /** How many changes there were beyond those in `changes`. */
  moreChanges?: number;
  /** With the option `arguments`: the call's arguments. */
  arguments?: unknown;
  /** With the option `originals`: the result as the tool gave it, if a stage has changed it. */
  original?: ToolResult;
  /**
   * With the option `originals`: the tool's own error, if a stage has changed it or replaced it with a
   * result.
   */
  originalError?: { code?: number; message: string; data?: unknown };
  /** With the option `results`: the result that the caller was given. */
  result?: Outcome;
  /** With the option `results`: the message of the error that the caller was given. */
  error?: string;
  /** With the option `results`: the `data` of that error. */
  errorData?: unknown;
}

export interface CallLogOptions extends PayloadOptions {
  /** Also records the tool's own result or error, if a stage has changed it. The default is `false`. */
  originals?: boolean;
}

const optionRules = { ...payloadRules, originals: rules.boolean };

/** The name and option rules by which the proxy offers this middleware, as in `--use call-log`. */
export const callLogDescription: MiddlewareDescription = { name: "call-log", options: optionRules };

interface LoggedCallStart {
  /** `Date.now()`, for the record's timestamp. */
  time: number;
  /** `performance.now()`, for the duration. */
  clock: number;
  requestId: CallRecord["requestId"];
}

const MAX_CHANGES = 100;

/**
 * Calls `log` with a record of each tool call when the call has ended, and with a second record when a task's
 * result arrives. If `log` throws, the error goes to `onError` and the call is not affected. Put this
 * outermost, so that it sees what all other stages do.
 *
 * @example
 * pipeline([callLog((record) => console.error(JSON.stringify(record))), forHost()]).attach(server);
 */
export function callLog(log: (record: CallRecord) => unknown, options: CallLogOptions = {}): Middleware {
  check("callLog", "the first argument", log, rules.function);
  const recorded = checkOptions("callLog", options, optionRules);
  /**
   * The start of each call whose response was not a final result, so that a task's result can be logged
   * later.
   */
  let pendingStarts: WeakMap<ToolCall, LoggedCallStart> | undefined;

  function logEnding(
    start: LoggedCallStart,
    ending: RequestEnding,
    changes: ExplainedChange[],
    context: Context,
  ): unknown {
    const { call, original } = context;
    const { outcome, errorType } = classifyOutcome(ending, context);
    if (outcome === "pending") pendingStarts = (pendingStarts ?? new WeakMap()).set(call, start);
    const record: CallRecord = {
      time: isoTime(start.time),
      requestId: start.requestId,
      caller: callerOf(context),
      tool: call.name,
      durationMs: Math.round((performance.now() - start.clock) * 1000) / 1000,
      outcome,
      errorType,
      sizes: sizesOf(ending, context),
      changes: changes.slice(0, MAX_CHANGES),
    };
    if (changes.length > MAX_CHANGES) record.moreChanges = changes.length - MAX_CHANGES;
    if (original && isEmptyResult(original)) record.isEmpty = true;
    if (original === undefined && outcome !== "pending") record.whyNoOriginal = whyNoOriginal(context);
    if (recorded.arguments || recorded.originals || recorded.results) addContent(record, ending, context);
    return log(record);
  }

  /** Adds the arguments, results and errors that the options ask for, with their secrets removed. */
  function addContent(record: CallRecord, ending: RequestEnding, context: Context): void {
    const [toolError, sentError] = [
      toolRunOf(context).error,
      "error" in ending ? errorFields(ending.error) : undefined,
    ];
    const [args, original, originalError, result, error] = concealedWithArguments(
      context,
      recorded.originals && context.original !== ending.response ? context.original : undefined,
      recorded.originals && toolError && !jsonEqual(toolError, sentError)
        ? ([toolError.message, toolError.data] as const)
        : undefined,
      recorded.results ? ending.response : undefined,
      recorded.results && sentError ? ([sentError.message, sentError.data] as const) : undefined,
    );
    if (recorded.arguments) record.arguments = args;
    if (original !== undefined) record.original = original;
    if (originalError)
      record.originalError = { code: toolError?.code, message: originalError[0], data: originalError[1] };
    if (result !== undefined) record.result = result;
    if (error) record.error = error[0];
    if (error?.[1] !== undefined) record.errorData = error[1];
  }

  return {
    name: "callLog",
    phase: "observe",
    callTool(call, next, context) {
      pendingStarts?.delete(call);
      const start = { time: Date.now(), clock: performance.now(), requestId: context.requestId };
      const changesSoFar = watchChanges(context);
      return observe(next(call), context, (ending) => logEnding(start, ending, changesSoFar(), context));
    },
    // A task's result arrives in a later request, and passes only through this hook.
    result(result, context) {
      const start = pendingStarts?.get(context.call);
      if (!start) return result;
      pendingStarts?.delete(context.call);
      const changes = watchChanges(context)();
      return observe(Promise.resolve(result), context, (ending) =>
        logEnding(start, ending, changes, context),
      );
    },
  };
}

function whyNoOriginal(context: Context): CallRecord["whyNoOriginal"] {
  const { wasCalled, error } = toolRunOf(context);
  if (!error) return wasCalled ? "unanswered" : "not-called";
  // Only toolpipe's own errors about the connection to the server have `REACHED_KEY`, whatever its value.
  const { [REACHED_KEY]: reached, [FAILURE_KEY]: failure } = isRecord(error.data) ? error.data : {};
  if (isRecord(failure) && failure.toolRan === "no") return "not-called";
  return reached === undefined ? "error" : "unreachable";
}

function callerOf({ clientInfo, authInfo, sessionId }: Context): CallRecord["caller"] {
  const subject = authInfo?.extra?.sub ?? undefined;
  return {
    client: clientInfo?.name,
    clientId: authInfo?.clientId,
    subject: subject === undefined ? subject : String(subject),
    sessionId,
  };
}

/**
 * The latest second that was formatted. Formatting a date costs more than the rest of a record, so calls in
 * the same second share the text.
 */
let latest = { second: Number.NaN, text: "" };

function isoTime(ms: number): string {
  const second = Math.floor(ms / 1000);
  if (second !== latest.second)
    latest = { second, text: new Date(ms).toISOString().slice(0, -"000Z".length) };
  return `${latest.text}${String(ms % 1000).padStart(3, "0")}Z`;
}
