// Helps to decide, from the error of an SDK client or of the network, whether a failed request may have
// reached the server. A call that may have run must not be repeated blindly.

import { isRecord } from "../json/values.js";

export const MAY_HAVE_RUN = "The tool may have run; check its effects before calling it again.";
/** The SDKs' codes for a connection that has closed and for a request that has timed out. */
export const UNANSWERED_CODES: readonly unknown[] = [-32000, -32001];
/** The system's codes for a connection that was never made. */
export const NEVER_CONNECTED: RegExp = /^(?:ECONNREFUSED|ENOTFOUND|EAI_AGAIN|UND_ERR_CONNECT_TIMEOUT)$/;
const MAX_CAUSES = 5;

/** An error and its chain of `cause` errors, up to five in all. */
export function causesOf(error: unknown): Record<string, unknown>[] {
  const causes: Record<string, unknown>[] = [];
  for (let cause = error; isRecord(cause) && causes.length < MAX_CAUSES; cause = cause.cause)
    causes.push(cause);
  return causes;
}
