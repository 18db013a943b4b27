// What `telemetry` and `callLog` share: watching a request end, classifying its outcome, measuring its sizes,
// and removing secrets from what is recorded.
import { type Context, isComplete, type Outcome, type RequestContext, RpcError } from "@toolpipe/core";
import { callerAbortOf, FAILURE_KEY } from "@toolpipe/core/internal";
import { concealed, isRecord, jsonSize, rules } from "@toolpipe/core/kit";

/**
 * The content of calls that is recorded only on request. It is redacted if the pipeline has `redact`, and a
 * secret found in the arguments is then also removed from the result and the error.
 */
export interface PayloadOptions {
  /** Records each call's arguments. The default is `false`. */
  arguments?: boolean;
  /**
   * Records each result, or the error's message. `callLog` also records the error's `data`. The default is
   * `false`.
   */
  results?: boolean;
}

export const payloadRules = { arguments: rules.boolean, results: rules.boolean };

/** The sizes of a call, in bytes of JSON. A size is absent if there was no such value. */
export interface Sizes {
  arguments?: number;
  /** The result as the tool gave it, after `redact`. */
  original?: number;
  /** The result after the inner stages have changed it. */
  result?: number;
}

/** How a request ended: with a response, or with a thrown error. */
export type RequestEnding<ResponseValue = Outcome> =
  { response: ResponseValue; error?: undefined } | { response?: undefined; error: unknown };

/** How a request ended, in terms that are safe to log and to use as a metric's label. */
export interface RecordedOutcome {
  /**
   * `"error"` is a result with `isError`, and `"failed"` is a JSON-RPC error or an exception. `"pending"` is
   * a task handle or a question for the user (`input_required`).
   */
  outcome: "ok" | "error" | "failed" | "cancelled" | "pending";
  /** `tool_error`, `timeout`, `rate-limit`, `cancelled`, a JSON-RPC code, or an error's name. */
  errorType?: string;
}

/**
 * The failure causes that toolpipe's own stages give. Any other cause is reported as `tool_error`, since a
 * server could send any text there, and it would become a metric's label.
 */
const CAUSES: unknown[] = ["timeout", "rate-limit"];

/**
 * Calls `onEnd` when `response` settles, and returns `response` itself. An error in `onEnd` is only reported,
 * so that a logging fault never costs the caller its response.
 */
export function observe<ResponseValue>(
  response: Promise<ResponseValue>,
  context: RequestContext,
  onEnd: (ending: RequestEnding<ResponseValue>) => unknown,
): Promise<ResponseValue> {
  const notify = (ending: RequestEnding<ResponseValue>): void => {
    try {
      (onEnd(ending) as Promise<unknown> | undefined)?.catch?.(context.reportError);
    } catch (error) {
      context.reportError(error);
    }
  };
  response.then(
    (value) => {
      // A response that comes after the caller has given up is never delivered, so it is recorded as an
      // error.
      const abandoned = callerAbortOf(context);
      notify(abandoned ? { error: abandoned.reason } : { response: value });
    },
    (error: unknown) => notify({ error }),
  );
  return response;
}

export function classifyOutcome(ending: RequestEnding<unknown>, context: RequestContext): RecordedOutcome {
  const { response, error } = ending;
  if ("error" in ending) {
    if (context.signal.aborted) return { outcome: "cancelled", errorType: "cancelled" };
    // `_OTHER` is OpenTelemetry's value for an error of no known type.
    const errorType =
      error instanceof RpcError ? String(error.code) : error instanceof Error ? error.name : "_OTHER";
    return { outcome: "failed", errorType };
  }
  if (!isRecord(response)) return { outcome: "ok" };
  if (!isComplete(response as Outcome)) return { outcome: "pending" };
  if (!response.isError) return { outcome: "ok" };
  const failure = (response as Outcome)._meta?.[FAILURE_KEY];
  return {
    outcome: "error",
    errorType: isRecord(failure) && CAUSES.includes(failure.cause) ? String(failure.cause) : "tool_error",
  };
}

export function sizesOf({ response }: RequestEnding, { call, original }: Context): Sizes {
  const result = sizeOf(response);
  return {
    arguments: sizeOf(call.arguments),
    original: original === response ? result : sizeOf(original),
    result,
  };
}

function sizeOf(value: unknown): number | undefined {
  try {
    return value === undefined ? undefined : jsonSize(value);
  } catch {
    return undefined; // It is cyclic or has a BigInt, and so no JSON.
  }
}

/**
 * Returns the call's arguments, followed by `values`, all with their secrets removed. They are redacted
 * together, since a server may repeat a password from the arguments in a text that doesn't label it as one,
 * such as "wrong password" followed by the password.
 */
export function concealedWithArguments<Values extends readonly unknown[]>(
  context: RequestContext & Partial<Pick<Context, "call">>,
  ...values: Values
): [unknown, ...Values] {
  return concealed(context, [context.call?.arguments, ...values]);
}
