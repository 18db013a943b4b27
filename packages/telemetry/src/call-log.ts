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
  concealedWithArguments,
  type Ending,
  observe,
  type PayloadOptions,
  payloadRules,
  type Sizes,
  sizesOf,
  type Verdict,
  verdictOn,
} from "./observe.js";

export interface CallRecord extends Verdict {
  /** When the call came, in ISO 8601. */
  time: string;
  requestId?: string | number;
  /** As far as it is known: the host's name, the OAuth client, `authInfo.extra.sub` and the HTTP session. Never a token. */
  caller: { client?: string; clientId?: string; subject?: string; sessionId?: string };
  tool: string;
  durationMs: number;
  /** Set if the tool's own result has no text, no other block and no structured content. */
  isEmpty?: true;
  /**
   * Why the tool gave no result: it was `"not-called"`, it answered with an `"error"`, its server was `"unreachable"` or
   * had stopped, or the call ended `"unanswered"`.
   */
  whyNoOriginal?: "not-called" | "error" | "unreachable" | "unanswered";
  sizes: Sizes;
  /** What the stages inside have done to the result or the error: the first hundred changes. */
  changes: ExplainedChange[];
  /** How many more there were. */
  moreChanges?: number;
  arguments?: unknown;
  /** The result as the tool gave it, where a stage has changed that. */
  original?: ToolResult;
  /** The error that the tool gave, where a stage has changed it or answered in its place. */
  originalError?: { code?: number; message: string; data?: unknown };
  result?: Outcome;
  error?: string;
  errorData?: unknown;
}

export interface CallLogOptions extends PayloadOptions {
  /** Records the tool's own result or error too, where a stage has changed it. */
  originals?: boolean;
}

const optionRules = { ...payloadRules, originals: rules.boolean };

export const callLogDescription: MiddlewareDescription = { name: "call-log", options: optionRules };

interface Start {
  time: number;
  clock: number;
  requestId: CallRecord["requestId"];
}

const MAX_CHANGES = 100;

/**
 * Gives `log` one record for each call, when it has ended, and a second one for a task's result. Put it outermost.
 *
 * @example
 * pipeline([callLog((record) => console.error(JSON.stringify(record))), forHost()]).attach(server);
 */
export function callLog(log: (record: CallRecord) => unknown, options: CallLogOptions = {}): Middleware {
  check("callLog", "the first argument", log, rules.function);
  const wanted = checkOptions("callLog", options, optionRules);
  /** For each call that was answered with no result, and so may be a task's: when it came. */
  let pending: WeakMap<ToolCall, Start> | undefined;

  function logEnding(start: Start, ending: Ending, changes: ExplainedChange[], context: Context): unknown {
    const { call, original } = context;
    const { outcome, errorType } = verdictOn(ending, context);
    if (outcome === "pending") pending = (pending ?? new WeakMap()).set(call, start);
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
    if (wanted.arguments || wanted.originals || wanted.results) addPayloads(record, ending, context);
    return log(record);
  }

  function addPayloads(record: CallRecord, ending: Ending, context: Context): void {
    const [ofTool, given] = [
      toolRunOf(context).error,
      "error" in ending ? errorFields(ending.error) : undefined,
    ];
    const [args, original, originalError, result, error] = concealedWithArguments(
      context,
      wanted.originals && context.original !== ending.answer ? context.original : undefined,
      wanted.originals && ofTool && !jsonEqual(ofTool, given)
        ? ([ofTool.message, ofTool.data] as const)
        : undefined,
      wanted.results ? ending.answer : undefined,
      wanted.results && given ? ([given.message, given.data] as const) : undefined,
    );
    if (wanted.arguments) record.arguments = args;
    if (original !== undefined) record.original = original;
    if (originalError)
      record.originalError = { code: ofTool?.code, message: originalError[0], data: originalError[1] };
    if (result !== undefined) record.result = result;
    if (error) record.error = error[0];
    if (error?.[1] !== undefined) record.errorData = error[1];
  }

  return {
    name: "callLog",
    phase: "observe",
    callTool(call, next, context) {
      pending?.delete(call);
      const start = { time: Date.now(), clock: performance.now(), requestId: context.requestId };
      const changesSoFar = watchChanges(context);
      return observe(next(call), context, (ending) => logEnding(start, ending, changesSoFar(), context));
    },
    // A task's result comes later, and passes only this hook.
    result(result, context) {
      const start = pending?.get(context.call);
      if (!start) return result;
      pending?.delete(context.call);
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

/** Formatting a date costs more than the rest of a record, so the calls of one second share that. */
let latest = { second: Number.NaN, text: "" };

function isoTime(ms: number): string {
  const second = Math.floor(ms / 1000);
  if (second !== latest.second)
    latest = { second, text: new Date(ms).toISOString().slice(0, -"000Z".length) };
  return `${latest.text}${String(ms % 1000).padStart(3, "0")}Z`;
}
