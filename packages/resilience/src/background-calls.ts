// The calls that `keepAlive` has moved to the background. When a host would give up on a slow call, the model
// is sent a note with an id while the tool keeps running. It collects the outcome later by calling the tool
// `read_result` with that id.

import type { Context, Outcome, ToolCall, ToolResult } from "@toolpipe/core";
import {
  type BackgroundOutcomeCollector,
  continueInBackground,
  isCallOf,
  OUTCOME_NOT_KNOWN,
  ownerOf,
  READ_RESULT,
  RUNNING_PREFIX,
  readerCall,
  withReaderCall,
} from "@toolpipe/core/internal";
import { errorResult, explain, isRecord } from "@toolpipe/core/kit";
import type { StoppableCall } from "./stoppable.js";
import { wait } from "./time.js";

/**
 * How long an outcome is kept: a day if nobody collects it, and five minutes after it is collected, in case
 * that response was lost.
 */
const KEPT_MS = { uncollected: 24 * 60 * 60_000, collected: 5 * 60_000 };

const CANCELLED = "The call was cancelled.";

interface BackgroundCall {
  call: Pick<ToolCall, "name" | "arguments">;
  /**
   * A hash of the caller's identity. Only that caller may collect the outcome, or anyone if it is
   * `undefined`.
   */
  owner: string | undefined;
  /** Resolves when the tool has ended, with a function that returns its result or throws its error. */
  ended: Promise<BackgroundOutcomeCollector>;
  stop: StoppableCall["stop"];
  /** How many calls of `read_result` are waiting for the outcome. */
  waiting: number;
  expiry?: ReturnType<typeof setTimeout>;
}

/**
 * Returns the id that a `read_result` call asks for, if it is the id of a background call. `read_result` may
 * also be called through a gateway's `call_tool`, which nests the arguments.
 */
export function backgroundIdIn(call: ToolCall): string | undefined {
  if (!isCallOf(READ_RESULT, call)) return undefined;
  const { id, arguments: nested } = call.arguments ?? {};
  const asked = isRecord(nested) ? nested.id : id;
  return typeof asked === "string" && asked.startsWith(RUNNING_PREFIX) ? asked : undefined;
}

/**
 * The calls that got a "still running" note in place of their result. They are kept only in memory, since the
 * tools' work ends with this process anyway.
 */
export class BackgroundCalls {
  readonly #calls = new Map<string, BackgroundCall>();
  readonly #waitMs: number;

  /** `waitMs` is how long `read_result` waits for the outcome before it returns the note again. */
  constructor(waitMs: number) {
    this.#waitMs = waitMs;
  }

  /**
   * Moves a call to the background, and returns the note to respond with. Returns `undefined` if a response
   * would end the tool's work, as under `wrapHandler` or on a server that is created for each request.
   */
  moveToBackground(
    { name, arguments: args }: ToolCall,
    { outcome, stop }: StoppableCall,
    context: Context,
  ): Promise<ToolResult> | undefined {
    const ended = continueInBackground(context, outcome);
    if (!ended) return undefined;
    context.signal.addEventListener("abort", () => stop(CANCELLED, "cancelled"));
    const id = RUNNING_PREFIX + crypto.randomUUID().replaceAll("-", "");
    return ownerOf(context).then((owner) => {
      const kept: BackgroundCall = { call: { name, arguments: args }, owner, ended, stop, waiting: 0 };
      this.#calls.set(id, kept);
      void ended.then(() => this.#forgetAfter(KEPT_MS.uncollected, id, kept));
      return noteFor(id, context);
    });
  }

  /**
   * Handles a `read_result` call: returns the outcome of the background call `id`, or the note again if the
   * tool is still running. `passOn` sends a call to the inner stages.
   */
  async collect(
    id: string,
    context: Context,
    passOn: (call: ToolCall) => Promise<Outcome>,
  ): Promise<Outcome> {
    const { call } = context;
    const kept = this.#calls.get(id);
    if (!kept || (kept.owner !== undefined && kept.owner !== (await ownerOf(context)))) {
      // The id may come from another toolpipe closer to the server, which then lists a `read_result` of its
      // own.
      return (await context.tool(READ_RESULT)) ? passOn(call) : errorResult(OUTCOME_NOT_KNOWN);
    }
    // The collected outcome was a question for the user (`input_required`), and the client has repeated this
    // call with the user's answer. That answer is for the original tool, so call that tool with it.
    if (call.inputResponses !== undefined || call.requestState !== undefined) {
      this.#calls.delete(id);
      return passOn({ ...call, ...kept.call });
    }
    const collectOutcome = await this.#waitFor(kept, context);
    if (!collectOutcome) return noteFor(id, context);
    this.#forgetAfter(KEPT_MS.collected, id, kept);
    explain(context, "this is the outcome of an earlier call");
    return collectOutcome(context);
  }

  /**
   * Waits up to `waitMs` for the tool to end. If the last waiting `read_result` is cancelled, the tool is
   * cancelled too, since a user who stops the wait means to stop the tool.
   */
  async #waitFor(kept: BackgroundCall, { signal }: Context): Promise<BackgroundOutcomeCollector | undefined> {
    kept.waiting++;
    try {
      return await wait(this.#waitMs, signal, kept.ended);
    } finally {
      if (--kept.waiting === 0 && signal.aborted) kept.stop(CANCELLED, "cancelled");
    }
  }

  #forgetAfter(ms: number, id: string, kept: BackgroundCall): void {
    clearTimeout(kept.expiry);
    kept.expiry = setTimeout(() => this.#calls.delete(id), ms);
    (kept.expiry as { unref?(): void }).unref?.();
  }
}

/**
 * Builds the "still running" note. It is an error result, so that nobody takes the work for done. Its text
 * also says that there is no result yet, since some hosts drop `isError`.
 */
function noteFor(id: string, context: Context): ToolResult {
  explain(context, "the tool is still running, and its caller would give up");
  const note = `[No result yet: the tool is still running. Do not repeat the call, which would run it a second time. Wait for its result with ${readerCall(READ_RESULT, id, {})}]`;
  return withReaderCall(errorResult(note), READ_RESULT, id);
}
