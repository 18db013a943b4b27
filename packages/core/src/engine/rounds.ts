// From protocol version 2026-07-28 a server can't send its client a request. It responds with
// `input_required`, and the client repeats the call with the user's answer and the server's `requestState`:
// https://modelcontextprotocol.io/specification/2026-07-28/basic/patterns/mrtr
// Each such call is a "round", in which all stages run again. The answers of earlier rounds travel in
// `requestState`, so any replica can serve the next round, unless the tool has already run.

import { RecentMap } from "../basics/recent-map.js";
import type { Incomplete, Outcome, ToolCall } from "../contract/mcp.js";
import type { Awaitable } from "../contract/middleware.js";
import { isRecord, jsonEqual, parseJson } from "../json/values.js";
import { type Fields, INTERNAL_ERROR } from "../protocol/jsonrpc.js";
import { asksForInput } from "../protocol/outcome.js";
import { RpcError } from "../protocol/rpc-error.js";

/** Marks a `requestState` as toolpipe's. The JSON of a `RoundState` follows it. */
const PREFIX = "toolpipe-round:1:";
/** How long a user may take to answer. After that the question is asked again. */
const LIFETIME_MS = 3_600_000;

/** The params that the tool, or the next server, needs to continue after questions of its own. */
type Continuation = { requestState?: unknown; inputResponses?: unknown };

/**
 * The data in `requestState`. It is not signed, since a client that would forge it could just as well claim
 * that its user agreed.
 */
interface RoundState {
  id: string;
  expires: number;
  /** The key of the question that a stage has asked. It is absent if the questions are the tool's. */
  asked?: string;
  answers: Fields;
  /** Set if the tool has already run for this call. `heldToolRuns` then has the outcomes. */
  hasRun?: boolean;
  /** The tool's own `requestState` and `inputResponses`, which toolpipe's have displaced. */
  inner: Continuation;
}

/** One call that the stages have made to the tool, with its outcome. */
interface ToolRun {
  call: ToolCall;
  outcome: Awaitable<Outcome>;
}

/**
 * The ids of the states that clients have sent back. If a state is sent a second time, its answers are
 * ignored, so that one approval can't be used for two calls.
 */
const usedStateIds = new RecentMap<string, true>();
/**
 * The outcomes of tool runs that came before a question, by state id. The next round replays them, so that
 * the tool runs only once. They are in memory, so that round fails if it reaches another process.
 */
const heldToolRuns = new RecentMap<
  string,
  { expires: number; owner: unknown; call: ToolCall; runs: ToolRun[] }
>(1000);

export const isRoundState = (value: unknown): value is string =>
  typeof value === "string" && value.startsWith(PREFIX);

const isSameCall = (a: ToolCall, b: ToolCall): boolean =>
  a.name === b.name && jsonEqual(a.arguments, b.arguments);

/** One round of a call: the answers and tool runs of earlier rounds, and the state for the next round. */
export class Round {
  /**
   * The call for the stages and the tool. Its `requestState` and `inputResponses` are the tool's own, without
   * toolpipe's.
   */
  readonly call: ToolCall;
  /** Set once a stage has asked a question that has no answer yet. It becomes the round's response. */
  question: Incomplete | undefined;
  /** Whether the tool has run in an earlier round. */
  readonly hasRunBefore: boolean = false;

  readonly #getOwner: () => unknown;
  readonly #runs: ToolRun[] = [];
  #answers: Fields | undefined;
  #id: string | undefined;
  /** The tool runs of earlier rounds that have not been replayed in this round yet. */
  #toReplay: ToolRun[] | undefined;
  #timesAsked: Map<string, number> | undefined;

  constructor(call: ToolCall, getOwner: () => unknown) {
    this.call = call;
    this.#getOwner = getOwner;
    if (!isRoundState(call.requestState)) return;
    const { requestState, inputResponses, ...bare } = call;
    const carried = Object(parseJson(requestState.slice(PREFIX.length))) as Partial<RoundState>;
    const { id = "", expires = 0, asked, answers, hasRun } = carried;
    const inner: Continuation = Object(carried.inner);
    // If a stage has asked, the client's responses are for that stage, and the tool's own are in the state.
    const responses = asked === undefined ? inputResponses : inner.inputResponses;
    this.call = {
      ...bare,
      ...(inner.requestState !== undefined && { requestState: inner.requestState }),
      ...(responses !== undefined && { inputResponses: responses }),
    };
    this.#id = String(id).slice(0, 64);
    this.hasRunBefore = hasRun === true;
    const areAnswersValid = !usedStateIds.has(this.#id) && expires > Date.now();
    usedStateIds.set(this.#id, true);
    const latest = typeof asked === "string" &&
      isRecord(inputResponses) && { [asked]: inputResponses[asked] };
    if (areAnswersValid) this.#answers = { ...answers, ...latest };
  }

  /**
   * Counts a question, and returns how often it was asked before in this round. A stage that asks twice thus
   * gets two answers.
   */
  count(question: string): number {
    this.#timesAsked ??= new Map();
    const before = this.#timesAsked.get(question) ?? 0;
    this.#timesAsked.set(question, before + 1);
    return before;
  }

  answerTo(key: string): unknown {
    return this.#answers?.[key];
  }

  /**
   * Ends the round with a question. It waits for a tool that is still running, since the next round would
   * otherwise run it again.
   */
  async ask(key: string, params: Fields): Promise<void> {
    this.question ??= {
      resultType: "input_required",
      inputRequests: { [key]: { method: "elicitation/create", params: { mode: "form", ...params } } },
    };
    await Promise.allSettled(this.#runs.map(({ outcome }) => outcome));
  }

  /** Runs the tool, or replays the outcome if an earlier round has made the same call. */
  runTool(call: ToolCall, run: () => Awaitable<Outcome>): Awaitable<Outcome> {
    const earlier = this.hasRunBefore ? this.#earlierRun(call) : undefined;
    const entry = earlier ?? { call, outcome: run() };
    this.#runs.push(entry);
    return entry.outcome;
  }

  #earlierRun(call: ToolCall): ToolRun | undefined {
    const runs = this.#loadEarlierRuns();
    const index = runs.findIndex((run) => isSameCall(run.call, call));
    if (index < 0 && runs.length > 0)
      throw toolAlreadyRanError("a stage now makes another call than it did then");
    return runs.splice(index, 1)[0];
  }

  #loadEarlierRuns(): ToolRun[] {
    if (this.#toReplay) return this.#toReplay;
    const kept = heldToolRuns.get(this.#id as string);
    if (!kept || kept.owner !== this.#getOwner() || !isSameCall(kept.call, this.call))
      throw toolAlreadyRanError("this process doesn't have its result for this call");
    heldToolRuns.delete(this.#id as string);
    this.#toReplay = kept.runs;
    return kept.runs;
  }

  /**
   * Returns the round's response: a stage's question, or else `outcome`. A question gets toolpipe's
   * `requestState` where the next round needs it.
   */
  end(outcome: Outcome): Awaitable<Outcome> {
    const final = this.question ?? outcome;
    // A state from another toolpipe further in is wrapped too, so that each pipeline unwraps only its own.
    const isWrapped =
      asksForInput(final) && (this.#timesAsked || this.#id || isRoundState(final.requestState));
    return isWrapped ? this.#withState(final as Incomplete) : final;
  }

  /** Adds the `requestState` for the next round, and keeps the finished tool runs for replay. */
  async #withState(outcome: Incomplete): Promise<Incomplete> {
    const settled = await Promise.allSettled(this.#runs.map((run) => run.outcome));
    // A run that has asked for input is not kept, since the tool has to be called again with the answers.
    const runs = this.#runs.filter((_, index) => {
      const each = settled[index];
      return each?.status === "rejected" || !asksForInput(each?.value);
    });
    const kept = [...runs, ...(this.hasRunBefore ? this.#loadEarlierRuns() : [])];
    // A tool that has finished has used up its own state and responses.
    const { requestState, inputResponses } =
      runs.length > 0 ? ({} as Continuation) : (this.call as Continuation);
    const carried: RoundState = {
      id: crypto.randomUUID(),
      expires: Date.now() + LIFETIME_MS,
      asked: this.question && Object.keys(this.question.inputRequests as Fields)[0],
      answers: this.#answers ?? {},
      hasRun: kept.length > 0 || undefined,
      inner: this.question ? { requestState, inputResponses } : { requestState: outcome.requestState },
    };
    for (const [id, { expires }] of heldToolRuns) if (expires < Date.now()) heldToolRuns.delete(id);
    if (carried.hasRun)
      heldToolRuns.set(carried.id, {
        expires: carried.expires,
        owner: this.#getOwner(),
        call: this.call,
        runs: kept,
      });
    return { ...outcome, requestState: PREFIX + JSON.stringify(carried) };
  }
}

function toolAlreadyRanError(why: string): RpcError {
  return new RpcError(
    INTERNAL_ERROR,
    `The tool ran before the user was asked, and the call can't go on: ${why}. Check its effects before calling it again.`,
  );
}
