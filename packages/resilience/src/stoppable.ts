// Passes a call to the inner stages in such a way that `timeout` or `keepAlive` can cancel it later, and
// respond with an error result.

import type { Context, Next, Outcome, ToolCall } from "@toolpipe/core";
import { callFailure } from "@toolpipe/core/kit";

/** A call that is running in the inner stages. */
export interface StoppableCall {
  outcome: Promise<Outcome>;
  /**
   * Cancels the call, unless it has ended. `outcome` then resolves to an error result that has `statement`
   * and says whether the tool may have run.
   */
  stop(statement: string, cause: "timeout" | "cancelled"): void;
}

/**
 * A controller left over from a finished call. Creating an `AbortSignal` costs more than all the rest of a
 * call's stages, so a controller that was never aborted is reused.
 */
let spareController: AbortController | undefined;

/**
 * Calls `next` with a signal that `stop` aborts. `middleware` is the stage's name for the error result.
 * `onEnd` is called when the call has ended, in whichever way.
 */
export function stoppable(
  call: ToolCall,
  next: Next,
  context: Context,
  middleware: string,
  onEnd: () => void,
): StoppableCall {
  const controller = spareController ?? new AbortController();
  spareController = undefined;
  let stopped: { statement: string; cause: string } | undefined;
  let hasEnded = false;

  async function run(): Promise<Outcome> {
    try {
      return await next(call, { signal: controller.signal });
    } catch (error) {
      if (!stopped) throw error;
      return callFailure(context, stopped.statement, { middleware, cause: stopped.cause });
    } finally {
      hasEnded = true;
      if (!stopped) spareController = controller;
      onEnd();
    }
  }
  return {
    outcome: run(),
    stop(statement, cause) {
      if (hasEnded || stopped) return;
      stopped = { statement, cause };
      controller.abort(new DOMException(statement, cause === "timeout" ? "TimeoutError" : "AbortError"));
    },
  };
}
