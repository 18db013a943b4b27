// What `telemetry` and `callLog` both find out about a request.
import { type Context, isComplete, type Outcome, type RequestContext, RpcError } from "@toolpipe/core";
import { abandonment, FAILURE_KEY } from "@toolpipe/core/internal";
import { concealed, isRecord, jsonSize, rules } from "@toolpipe/core/kit";

/** What is recorded only when asked for. Where the pipeline has `redact`, it is redacted. */
export interface PayloadOptions {
  /** Records each call's arguments. */
  arguments?: boolean;
  /** Records each result, and an error's message. `callLog` has its `data` too. */
  results?: boolean;
}

export const payloadRules = { arguments: rules.boolean, results: rules.boolean };

/** In bytes of JSON. Each is absent if there was no such thing. */
export interface Sizes {
  arguments?: number;
  /** The result as the tool gave it. */
  original?: number;
  /** The result as the stages have left it. */
  result?: number;
}

/** How a request ended: with an answer, or with an error in its place. */
export type Ending<Answer = Outcome> =
  { answer: Answer; error?: undefined } | { answer?: undefined; error: unknown };

export interface Verdict {
  /** An `"error"` is a result with `isError`, and `"failed"` is no result at all. `"pending"` is a task or a question. */
  outcome: "ok" | "error" | "failed" | "cancelled" | "pending";
  /** `tool_error`, `timeout`, `rate-limit`, `cancelled`, a JSON-RPC code, or an error's name. */
  errorType?: string;
}

/** The causes that toolpipe's stages give. A server's own word could be anything, and would become a label. */
const CAUSES: unknown[] = ["timeout", "rate-limit"];

/** Tells `onEnd` how a request has ended. A fault in that must not cost the caller its answer. */
export function observe<Answer>(
  answer: Promise<Answer>,
  context: RequestContext,
  onEnd: (ending: Ending<Answer>) => unknown,
): Promise<Answer> {
  const tell = (ending: Ending<Answer>): void => {
    try {
      (onEnd(ending) as Promise<unknown> | undefined)?.catch?.(context.reportError);
    } catch (error) {
      context.reportError(error);
    }
  };
  answer.then(
    (value) => {
      const abandoned = abandonment(context);
      tell(abandoned ? { error: abandoned.reason } : { answer: value });
    },
    (error: unknown) => tell({ error }),
  );
  return answer;
}

export function verdictOn(ending: Ending<unknown>, context: RequestContext): Verdict {
  const { answer, error } = ending;
  if ("error" in ending) {
    if (context.signal.aborted) return { outcome: "cancelled", errorType: "cancelled" };
    const errorType =
      error instanceof RpcError ? String(error.code) : error instanceof Error ? error.name : "_OTHER";
    return { outcome: "failed", errorType };
  }
  if (!isRecord(answer)) return { outcome: "ok" };
  if (!isComplete(answer as Outcome)) return { outcome: "pending" };
  if (!answer.isError) return { outcome: "ok" };
  const failure = (answer as Outcome)._meta?.[FAILURE_KEY];
  return {
    outcome: "error",
    errorType: isRecord(failure) && CAUSES.includes(failure.cause) ? String(failure.cause) : "tool_error",
  };
}

export function sizesOf({ answer }: Ending, { call, original }: Context): Sizes {
  const result = sizeOf(answer);
  return {
    arguments: sizeOf(call.arguments),
    original: original === answer ? result : sizeOf(original),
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
 * A call's arguments and what it gave, without their secrets. They are concealed together, since a server may repeat a
 * password from the arguments where nothing names it as one: "wrong password" and the password, for one.
 */
export function concealedWithArguments<Values extends readonly unknown[]>(
  context: RequestContext & Partial<Pick<Context, "call">>,
  ...values: Values
): [unknown, ...Values] {
  return concealed(context, [context.call?.arguments, ...values]);
}
