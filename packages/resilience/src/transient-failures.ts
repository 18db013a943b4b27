// Classifies failed calls for `retry`. A transient failure is a timeout or a transport failure, which another
// attempt may not meet. A tool's own error is never transient.
import { type Context, type Outcome, RpcError } from "@toolpipe/core";
import {
  causesOf,
  FAILURE_KEY,
  NEVER_CONNECTED,
  REACHED_KEY,
  RESTARTED_KEY,
  UNANSWERED_CODES,
} from "@toolpipe/core/internal";
import { isRecord } from "@toolpipe/core/kit";

export interface TransientFailure {
  /** False only if it is certain that the tool did not run. */
  mayHaveRun: boolean;
  /**
   * Set if the proxy refused the call because its server restarted and lost its state: the sentence that says
   * so.
   */
  restart?: string;
}

/** The error codes of Node and undici for a connection that broke. */
const BROKEN_CONNECTION =
  /^(?:ECONNRESET|ECONNABORTED|EPIPE|ETIMEDOUT|E(?:HOST|NET)UNREACH|UND_ERR_(?:SOCKET|\w+_TIMEOUT))$/;
/**
 * The HTTP statuses by which a server turns a request away for now: Request Timeout and Too Many Requests.
 */
const TRY_LATER_STATUSES: unknown[] = [408, 429];

/**
 * Recognises the error result of a call that `timeout` or `keepAlive` has timed out. No other result is a
 * transient failure.
 */
export function failureInResult(outcome: Outcome): TransientFailure | undefined {
  const failure = outcome?.isError ? outcome._meta?.[FAILURE_KEY] : undefined;
  return isRecord(failure) && failure.cause === "timeout"
    ? { mayHaveRun: failure.toolRan !== "no" }
    : undefined;
}

/** Classifies a thrown error. Returns `undefined` if it is not transient, or if the call was cancelled. */
export function failureInError(error: unknown, { side, signal }: Context): TransientFailure | undefined {
  if (signal.aborted) return undefined;
  if (error instanceof RpcError) {
    // The proxy says in an error's data whether the request reached the server, and whether the server
    // restarted.
    const { [REACHED_KEY]: reached, [RESTARTED_KEY]: restart } = isRecord(error.data) ? error.data : {};
    if (typeof restart === "string") return { mayHaveRun: reached !== false, restart };
    return typeof reached === "boolean" || UNANSWERED_CODES.includes(error.code)
      ? { mayHaveRun: reached !== false }
      : undefined;
  }
  const causes = causesOf(error);
  const hasCode = (codes: RegExp): boolean => causes.some(({ code }) => codes.test(String(code)));
  // When the pipeline is not on a client, the error comes from the tool's handler. So the tool has started,
  // even if a connection that it tried to make never opened.
  if (side !== "client") {
    const isTimeout = causes.some(
      ({ name, code }) => name === "TimeoutError" || UNANSWERED_CODES.includes(code),
    );
    return isTimeout || hasCode(BROKEN_CONNECTION) || hasCode(NEVER_CONNECTED)
      ? { mayHaveRun: true }
      : undefined;
  }
  const status = causes.map(statusOf).find(Boolean);
  if (TRY_LATER_STATUSES.includes(status) || hasCode(NEVER_CONNECTED)) return { mayHaveRun: false };
  // The SDK has to see an HTTP 3xx or 4xx or an `UnauthorizedError` unchanged, to log in or to open a new
  // session.
  const isRefusal = status ? status < 500 : causes[0]?.constructor.name === "UnauthorizedError";
  return isRefusal ? undefined : { mayHaveRun: true };
}

/** Returns an error's HTTP status, if it has one of 300 or above. SDK v1 puts the status in `code`. */
function statusOf({ status, code }: Record<string, unknown>): number | undefined {
  return [status, code].find((each): each is number => typeof each === "number" && each >= 300 && each < 600);
}
