import type { Context, Middleware, MiddlewareDescription, Next, Outcome, ToolCall } from "@toolpipe/core";
import { toolProgress, WAITING_READER, wantsProgress, withReaderTool } from "@toolpipe/core/internal";
import { checkOptions } from "@toolpipe/core/kit";
import { BackgroundCalls, runningIdIn } from "./background-calls.js";
import { type Stoppable, stoppable } from "./stoppable.js";
import { inWords, timeLimit } from "./time.js";

export interface KeepAliveOptions {
  /** How long a tool may go with no answer and no progress of its own before its call is cancelled. One hour. */
  giveUpAfterMs?: number;
  /** How often a caller that has asked for progress is sent some while the tool is silent. 10 seconds. `Infinity` sends none. */
  progressEveryMs?: number;
  /**
   * When a call that gets no progress is answered with a note, by which a model collects the result with `read_result`. A
   * program would not understand that note, so by default there is none.
   */
  noteAfterMs?: number;
}

const defaults = { giveUpAfterMs: 60 * 60_000, progressEveryMs: 10_000, noteAfterMs: Infinity };
const optionRules = { giveUpAfterMs: timeLimit, progressEveryMs: timeLimit, noteAfterMs: timeLimit };

export const keepAliveDescription: MiddlewareDescription = { name: "keep-alive", options: optionRules };

/**
 * Keeps a caller from giving up on a slow call, and gives up on a tool that hangs. `forHost` has it already for the hosts
 * that need it.
 *
 * @example
 * pipeline([keepAlive({ giveUpAfterMs: 600_000 })]).attach(server);
 */
export function keepAlive(options: KeepAliveOptions = {}): Middleware {
  const { giveUpAfterMs, progressEveryMs, noteAfterMs } = {
    ...defaults,
    ...checkOptions("keepAlive", options, optionRules),
  };
  const background = noteAfterMs < Infinity ? new BackgroundCalls(noteAfterMs) : undefined;

  /** Passes a call on. Most calls end soon, so one timer serves for all that may fall due. */
  function watch(call: ToolCall, next: Next, context: Context): Promise<Outcome> {
    const startedAt = performance.now();
    const everyMs = wantsProgress(context) ? progressEveryMs : Infinity;
    // The caller of a task waits for its handle, which a note is not.
    let noteAt = everyMs < Infinity || call.task !== undefined ? Infinity : startedAt + noteAfterMs;
    let progressAt = startedAt + everyMs;
    let timer: ReturnType<typeof setTimeout> | undefined;
    let answerEarly: ((note: Promise<Outcome>) => void) | undefined;

    function wakeAfter(now: number, giveUpAt: number): void {
      const delay = Math.min(noteAt, progressAt, giveUpAt) - now;
      if (delay < Infinity) timer = setTimeout(onTime, Math.ceil(delay));
    }

    function onTime(): void {
      const now = performance.now();
      const { at: heardAt = startedAt, total } = toolProgress(context) ?? {};
      if (now >= heardAt + giveUpAfterMs) {
        running.stop(
          `The tool was silent for ${inWords(giveUpAfterMs)}, so the call was cancelled.`,
          "timeout",
        );
        return;
      }
      progressAt = Math.max(progressAt, heardAt + everyMs);
      if (now >= progressAt) {
        progressAt = now + everyMs;
        // Core raises this just above the latest figure, so that the tool's own figures stay true.
        context.progress({ progress: 0, total });
      }
      if (now >= noteAt) {
        noteAt = Infinity;
        const note = background?.keep(call, running, context);
        if (note) answerEarly?.(note);
      }
      wakeAfter(now, heardAt + giveUpAfterMs);
    }

    wakeAfter(startedAt, startedAt + giveUpAfterMs);
    const running: Stoppable = stoppable(call, next, context, "keepAlive", () => clearTimeout(timer));
    if (noteAt === Infinity) return running.outcome;
    return new Promise((resolve, reject) => {
      answerEarly = resolve;
      running.outcome.then(resolve, reject);
    });
  }

  if (!background) return { name: "keepAlive", phase: "fit", callTool: watch };
  return {
    name: "keepAlive",
    phase: "fit",
    // A result that is collected later is the answer to another tool, for which `when` may not run a redactor further out.
    stores: true,
    listTools: async (params, next, context) =>
      withReaderTool(await next(params), WAITING_READER, params, context),
    callTool(call, next, context) {
      const id = runningIdIn(call);
      if (id === undefined) return watch(call, next, context);
      return background.collect(id, context, (inner) => watch(inner, next, context));
    },
  };
}
