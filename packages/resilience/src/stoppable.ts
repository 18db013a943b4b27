import type { Context, Next, Outcome, ToolCall } from "@toolpipe/core";
import { callFailure } from "@toolpipe/core/kit";

/** A call that has been passed on. */
export interface Stoppable {
  outcome: Promise<Outcome>;
  /** Cancels the call, unless it has ended. Its outcome is then an error with this statement, and whether the tool may have run. */
  stop(statement: string, cause: "timeout" | "cancelled"): void;
}

/** A signal costs more to make than all the rest of a call's stages, and one that hasn't aborted can serve again. */
let spare: AbortController | undefined;

/** Passes a call on in the name of `middleware`. `onEnd` is called when the call has ended, in whichever way. */
export function stoppable(
  call: ToolCall,
  next: Next,
  context: Context,
  middleware: string,
  onEnd: () => void,
): Stoppable {
  const controller = spare ?? new AbortController();
  spare = undefined;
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
      if (!stopped) spare = controller;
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
