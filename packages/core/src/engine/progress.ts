import type { Progress } from "../contract/mcp.js";
import { check } from "../options/rules.js";
import type { RequestState } from "./request-state.js";

const NUMBER = { takes: "a finite number", test: Number.isFinite };

/**
 * Implements `context.progress` for the stage at `index`. The notification passes the `notify` hooks of the
 * outer stages. Nothing is sent if the caller has not asked for progress, or once the call has ended.
 */
export function sendProgress(state: RequestState, index: number, given: Progress): void {
  const { progress, total, message } = Object(given) as Progress;
  check("progress", '"progress"', progress, NUMBER);
  check("progress", '"total"', total ?? 0, NUMBER);
  check("progress", '"message"', message ?? "", {
    takes: "a string",
    test: (text) => typeof text === "string",
  });
  const progressToken = state.channel?.progressToken;
  if (progressToken === undefined || state.isAnswered || state.aborted) return;
  const params = { progressToken, progress, ...(total != null && { total }), ...(message && { message }) };
  state.notifyFrom?.(index, { method: "notifications/progress", params });
}
