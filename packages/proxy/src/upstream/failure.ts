// Describes why a server gave no response to a request, and builds the error that the host gets instead. The
// error always says whether the request may have run, so that nobody repeats a tool call by mistake.

import { MAY_HAVE_RUN, REACHED_KEY } from "@toolpipe/core/internal";
import { errorResponse, type Id, INTERNAL_ERROR, type Message } from "@toolpipe/core/jsonrpc";
import { isRecord } from "@toolpipe/core/kit";
import { printable } from "../log.js";

/** Why a request gets no response from its server. */
export interface UpstreamFailure {
  /** What happened, as the rest of a sentence about the server: "exited with code 1". */
  cause: string;
  /** Whether the server may have acted on the request. */
  reached: boolean;
  /**
   * The server's own error text. It goes to the caller but not to the log, as it may repeat what was sent.
   */
  detail?: unknown;
  /** The JSON-RPC code, where the server gave one. */
  code?: number;
  /** The HTTP status, where there was one. */
  status?: number;
  /**
   * Set if the request was refused because its session has ended. It may be sent once more in a new session.
   */
  isSessionGone?: boolean;
  /** Set if the request was refused for lack of a login, which a person may still complete. */
  awaitsLogin?: boolean;
}

/** Carries an `UpstreamFailure` out of code that can only throw. */
export class UpstreamFailureError extends Error {
  readonly failure: UpstreamFailure;

  constructor(failure: UpstreamFailure) {
    super(failure.cause);
    this.failure = failure;
  }
}

/**
 * Builds the error response for a failed request. `statement` is the cause as a whole sentence, with no full
 * stop. For a tool call, the message ends by saying whether the tool may have run. The same fact is in
 * `data["toolpipe/reached"]`, for code to read.
 */
export function failureResponse(
  statement: string,
  { id, method }: { id: Id; method: string },
  { reached, detail, code = INTERNAL_ERROR }: Omit<UpstreamFailure, "cause">,
): Message {
  const quotedDetail = detail === undefined ? "" : `: ${printable(detail, 1000).replace(/\.$/, "")}`;
  const verdict = reached ? ` ${MAY_HAVE_RUN}` : " The tool did not run.";
  const text = `${statement}${quotedDetail}.${method === "tools/call" ? verdict : ""}`;
  return errorResponse(id, code, text, { [REACHED_KEY]: reached });
}

/** Whether a response is an error that the proxy made because the server gave no response. */
export function isProxyError({ error }: Message): boolean {
  return isRecord(error?.data) && REACHED_KEY in error.data;
}

/** Whether a response is such an error, for a request that the server may still be working on. */
export function mayHaveReached({ error }: Message): boolean {
  return isRecord(error?.data) && error.data[REACHED_KEY] === true;
}

/** Converts a server's error with a `null` or missing id into the failure of the request that it was for. */
export function failureFromErrorWithoutId(
  { error }: Message,
  { reached }: { reached: boolean },
): UpstreamFailure {
  const code = Number.isInteger(error?.code) ? error?.code : undefined;
  return { cause: "answered with an error that has no id", detail: error?.message ?? error, code, reached };
}

/** Whether a failure is temporary, so that the same request may succeed later. */
export function isOutage({ status }: UpstreamFailure): boolean {
  return status === undefined || status >= 500 || status === 408 || status === 409 || status === 429;
}
