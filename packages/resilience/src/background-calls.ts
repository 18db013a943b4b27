import type { Context, Outcome, ToolCall, ToolResult } from "@toolpipe/core";
import {
  goOnInBackground,
  type Handover,
  isCallOf,
  OUTCOME_NOT_KNOWN,
  ownerOf,
  READ_RESULT,
  RUNNING_PREFIX,
  readerCall,
  withReaderCall,
} from "@toolpipe/core/internal";
import { errorResult, explain, isRecord } from "@toolpipe/core/kit";
import type { Stoppable } from "./stoppable.js";
import { wait } from "./time.js";

/** How long an outcome is kept: until it is collected, and after that, in case the answer did not arrive. */
const KEPT_MS = { uncollected: 24 * 60 * 60_000, collected: 5 * 60_000 };

const CANCELLED = "The call was cancelled.";

interface BackgroundCall {
  call: Pick<ToolCall, "name" | "arguments">;
  owner: string | undefined;
  ended: Promise<Handover>;
  stop: Stoppable["stop"];
  /** How many calls of `read_result` are waiting for the outcome. */
  waiting: number;
  expiry?: ReturnType<typeof setTimeout>;
}

/** The id that a call of `read_result` asks for, if it is that of a call in the background. */
export function runningIdIn(call: ToolCall): string | undefined {
  if (!isCallOf(READ_RESULT, call)) return undefined;
  const { id, arguments: hidden } = call.arguments ?? {};
  const asked = isRecord(hidden) ? hidden.id : id;
  return typeof asked === "string" && asked.startsWith(RUNNING_PREFIX) ? asked : undefined;
}

/** The calls that were answered with a note while their tools ran on. They are in memory, as the work ends with this process. */
export class BackgroundCalls {
  readonly #calls = new Map<string, BackgroundCall>();
  readonly #waitMs: number;

  /** `waitMs` is how long `read_result` waits before it gives the note again. */
  constructor(waitMs: number) {
    this.#waitMs = waitMs;
  }

  /** Moves a call to the background, and gives its note; `undefined` where an answer would end the call. */
  keep(
    { name, arguments: args }: ToolCall,
    { outcome, stop }: Stoppable,
    context: Context,
  ): Promise<ToolResult> | undefined {
    const ended = goOnInBackground(context, outcome);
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

  /** Answers a call of `read_result`. `passOn` sends a call inward. */
  async collect(
    id: string,
    context: Context,
    passOn: (call: ToolCall) => Promise<Outcome>,
  ): Promise<Outcome> {
    const { call } = context;
    const kept = this.#calls.get(id);
    if (!kept || (kept.owner !== undefined && kept.owner !== (await ownerOf(context)))) {
      // The note may be that of a hop further in.
      return (await context.tool(READ_RESULT)) ? passOn(call) : errorResult(OUTCOME_NOT_KNOWN);
    }
    // The outcome was the tool's question to the user, and the client has sent this call again with the answer.
    if (call.inputResponses !== undefined || call.requestState !== undefined) {
      this.#calls.delete(id);
      return passOn({ ...call, ...kept.call });
    }
    const handover = await this.#waitFor(kept, context);
    if (!handover) return noteFor(id, context);
    this.#forgetAfter(KEPT_MS.collected, id, kept);
    explain(context, "this is the outcome of an earlier call");
    return handover(context);
  }

  /** A user who stops the wait means to stop the tool. */
  async #waitFor(kept: BackgroundCall, { signal }: Context): Promise<Handover | undefined> {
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

/** The note is an error, so that nobody takes the work for done. Its words say so too, since some hosts drop that flag. */
function noteFor(id: string, context: Context): ToolResult {
  explain(context, "the tool is still running, and its caller would give up");
  const note = `[No result yet: the tool is still running. Do not repeat the call, which would run it a second time. Wait for its result with ${readerCall(READ_RESULT, id, {})}]`;
  return withReaderCall(errorResult(note), READ_RESULT, id);
}
