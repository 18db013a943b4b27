// Describes a call that ended without a result. A framework shows its model only an error's message, so the
// message has to include everything, above all whether the tool may have run.
import type { Tool } from "@toolpipe/core";
import {
  causesOf,
  MAY_HAVE_RUN,
  NEVER_CONNECTED,
  PayloadLifter,
  REACHED_KEY,
  UNANSWERED_CODES,
} from "@toolpipe/core/internal";
import { isRecord, omit, stringifyExact } from "@toolpipe/core/kit";

/**
 * Wraps a client's error in one whose message is meant for the model. It has the `code` and `data` of its
 * `cause`.
 */
export class CallError extends Error {
  readonly code: unknown;
  readonly data: unknown;

  constructor(message: string, cause: unknown) {
    super(message, { cause });
    if (isRecord(cause)) ({ code: this.code, data: this.data } = cause);
  }
}

/**
 * The text that tells a model about a client's error: its message, whether the tool may have run, and its
 * data.
 */
export function describeError(error: unknown, tool: Tool): string {
  const causes = causesOf(error);
  const [outermost = { message: String(error) }] = causes;
  // The message of a network error is only "fetch failed".
  const systemCode = causes.slice(1).find(({ code }) => typeof code === "string")?.code;
  return [
    `The call failed: ${outermost.message}${systemCode ? ` (${systemCode})` : ""}`,
    ...(mayHaveRun(outermost, causes) || mayBeAboutResult(outermost, tool) ? [MAY_HAVE_RUN] : []),
    ...dataLine(outermost.data),
  ].join("\n");
}

/**
 * Whether the request may have reached the server with its outcome unknown, as after a timeout, a broken
 * connection or an HTTP status of 5xx.
 */
function mayHaveRun(error: Record<string, unknown>, causes: Record<string, unknown>[]): boolean {
  const { name, code, data, status, statusCode } = error;
  // An error with this mark comes from toolpipe's proxy, whose message already says whether the tool may have
  // run.
  if (isRecord(data) && REACHED_KEY in data) return false;
  // "NOT_CONNECTED" is SDK v2's code for a request that it has not sent.
  if (causes.some(({ code }) => code === "NOT_CONNECTED" || NEVER_CONNECTED.test(String(code)))) return false;
  // This is an HTTP status or a JSON-RPC code. SDK v1 puts both in `code`. The `code` of a `DOMException` is
  // neither.
  const statusOrCode = error instanceof DOMException ? undefined : (status ?? statusCode ?? code);
  if (typeof statusOrCode === "number")
    return UNANSWERED_CODES.includes(statusOrCode) || (statusOrCode >= 500 && statusOrCode < 600);
  // Clients throw an error with no code and no cause when they are not connected or not logged in.
  const isBare =
    (name === "Error" || name === "UnauthorizedError") && code === undefined && causes.length === 1;
  return !isBare;
}

/**
 * Whether the client may have rejected the result after the tool ran. When a result doesn't match the output
 * schema, SDK clients throw the same codes with which a server refuses a request: -32600 (invalid request)
 * and -32602 (invalid params).
 */
function mayBeAboutResult({ code, data }: Record<string, unknown>, { outputSchema }: Tool): boolean {
  return !!outputSchema && (code === -32600 || code === -32602) && data === undefined;
}

/**
 * The error's `data` as a line of text, if any is left without `_meta`, toolpipe's marks and base64 payloads.
 */
function dataLine(data: unknown): string[] {
  const isPrivate = (key: string): boolean => key === "_meta" || key.startsWith("toolpipe/");
  const shown = isRecord(data) ? Object.keys(data).filter(isPrivate).reduce(omit, data) : data;
  const lifter = new PayloadLifter([], { advice: "an error can hold only text here" });
  const json = stringifyExact(lifter.fromValue(shown ?? {}));
  return json === "{}" ? [] : [`The error's data: ${json}`];
}
