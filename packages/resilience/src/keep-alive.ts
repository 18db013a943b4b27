import type { Context, Middleware, MiddlewareDescription, Next, Outcome, ToolCall } from "@toolpipe/core";
import { toolProgress, WAIT_ONLY_READ_RESULT, wantsProgress, withReaderTool } from "@toolpipe/core/internal";
import { checkOptions } from "@toolpipe/core/kit";
import { BackgroundCalls, backgroundIdIn } from "./background-calls.js";
import { type StoppableCall, stoppable } from "./stoppable.js";
import { formatDuration, timeLimit } from "./time.js";

export interface KeepAliveOptions {
  /**
   * How long a tool may send neither a result nor progress before its call is cancelled, in milliseconds. The
   * default is one hour. `Infinity` sets no limit.
   */
  giveUpAfterMs?: number;
  /**
   * How often progress is sent while the tool is silent, in milliseconds, if the caller has asked for
   * progress. The default is 10,000. `Infinity` sends none.
   */
  progressEveryMs?: number;
  /**
   * After how many milliseconds a call that is sent no progress gets an error result with a "still running"
   * note. The tool keeps running, and the model collects its result with `read_result`, which waits as long
   * again. The outcome is kept in memory for a day, or for five minutes once it has been collected.
   *
   * A program would not understand the note, so by default there is none. Nor is there one under
   * `wrapHandler` or on a server that is created for each request, where a response would end the tool's
   * work.
   */
  noteAfterMs?: number;
}

const defaults = { giveUpAfterMs: 60 * 60_000, progressEveryMs: 10_000, noteAfterMs: Infinity };
const optionRules = { giveUpAfterMs: timeLimit, progressEveryMs: timeLimit, noteAfterMs: timeLimit };

/** The name and option rules by which the proxy offers this middleware, as in `--use keep-alive`. */
export const keepAliveDescription: MiddlewareDescription = { name: "keep-alive", options: optionRules };

/**
 * Keeps a host from giving up on a slow call, and cancels a tool that hangs. Some hosts drop a call that is
 * silent for a minute, although the tool keeps running. This sends them progress or, with `noteAfterMs`, a
 * note that says how to collect the result later. `forHost` already includes it for the hosts that need it.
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

  /**
   * Passes a call on and watches three deadlines: the next progress, the note, and giving up. Most calls end
   * before any of them, so a single timer is set, for the earliest.
   */
  function watch(call: ToolCall, next: Next, context: Context): Promise<Outcome> {
    const startedAt = performance.now();
    const everyMs = wantsProgress(context) ? progressEveryMs : Infinity;
    // A call that is sent progress needs no note. Nor does a task get one, since its caller expects a task
    // handle.
    let noteAt = everyMs < Infinity || call.task !== undefined ? Infinity : startedAt + noteAfterMs;
    let progressAt = startedAt + everyMs;
    let timer: ReturnType<typeof setTimeout> | undefined;
    let respondEarly: ((note: Promise<Outcome>) => void) | undefined;

    function scheduleTimer(now: number, giveUpAt: number): void {
      const delay = Math.min(noteAt, progressAt, giveUpAt) - now;
      if (delay < Infinity) timer = setTimeout(onTimer, Math.ceil(delay));
    }

    function onTimer(): void {
      const now = performance.now();
      const { at: lastProgressAt = startedAt, total } = toolProgress(context) ?? {};
      if (now >= lastProgressAt + giveUpAfterMs) {
        running.stop(
          `The tool was silent for ${formatDuration(giveUpAfterMs)}, so the call was cancelled.`,
          "timeout",
        );
        return;
      }
      progressAt = Math.max(progressAt, lastProgressAt + everyMs);
      if (now >= progressAt) {
        progressAt = now + everyMs;
        // Progress has to rise with each notification. Core raises this 0 to just above the latest value
        // sent, so that the tool's own values can still be sent unchanged.
        // https://modelcontextprotocol.io/specification/2025-11-25/basic/utilities/progress
        context.progress({ progress: 0, total });
      }
      if (now >= noteAt) {
        noteAt = Infinity;
        const note = background?.moveToBackground(call, running, context);
        if (note) respondEarly?.(note);
      }
      scheduleTimer(now, lastProgressAt + giveUpAfterMs);
    }

    scheduleTimer(startedAt, startedAt + giveUpAfterMs);
    const running: StoppableCall = stoppable(call, next, context, "keepAlive", () => clearTimeout(timer));
    if (noteAt === Infinity) return running.outcome;
    return new Promise((resolve, reject) => {
      respondEarly = resolve;
      running.outcome.then(resolve, reject);
    });
  }

  if (!background) return { name: "keepAlive", phase: "fit", callTool: watch };
  return {
    name: "keepAlive",
    phase: "fit",
    // A collected result is returned as the result of `read_result`, so an outer `redact` that is limited to
    // certain tools may not see it. With `stores`, secrets are removed before this stage keeps the result.
    stores: true,
    listTools: async (params, next, context) =>
      withReaderTool(await next(params), WAIT_ONLY_READ_RESULT, params, context),
    callTool(call, next, context) {
      const id = backgroundIdIn(call);
      if (id === undefined) return watch(call, next, context);
      return background.collect(id, context, (inner) => watch(inner, next, context));
    },
  };
}
