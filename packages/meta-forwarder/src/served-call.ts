// Tracks the tool calls that this process is serving, and whether those of different callers have overlapped.
// Async context says which call started a piece of work, which is not always the call that the work is for: a
// shared queue runs every job in the context of the handler that started its worker. So async context is
// trusted only while no other caller has had a call open.

import type { Meta, ToolCall } from "@toolpipe/core";
import { isRecord, jsonEqual } from "@toolpipe/core/kit";

/** What is kept of a backend's result, when the backend was called in the async context of a served call. */
export interface BackendResult {
  /** The keys of the result's `_meta` that may be forwarded. */
  meta: Meta | undefined;
  /**
   * The evidence to weigh when the served call ends. It is absent if the result is known to belong to that
   * call.
   */
  doubt?: {
    content: BlockFingerprint[];
    /** Whether the backend call had the served call's arguments, which no other caller's open call had. */
    hadServedArguments: boolean;
    /** Whether the result has a short text that contains an argument of the backend call. */
    hasQuotedArgument: boolean;
  };
}

/** Identifies a block's text or data by its length and its two ends, so that no result is kept in memory. */
export interface BlockFingerprint {
  length: number;
  key: string;
}

/**
 * How long a call still counts for overlaps after it was cancelled, timed out or became a task, since its
 * handler may still be running.
 */
const LINGER_MS = 60_000;

/**
 * A set of concurrent calls: either the top-level calls of the process, or the calls that this process serves
 * as the backend of one of its own served calls.
 */
class OpenCalls {
  readonly all = new Set<ServedCall>();
  /** Goes up whenever a call starts while another caller's call is open or lingering. */
  overlaps = 0;
  readonly #countByCaller = new Map<unknown, number>();
  /** The caller whose call has ended while its handler may still be running, and until when that counts. */
  #lingering: { caller: unknown; until: number } | undefined;

  add(call: ServedCall): void {
    const { caller } = call;
    this.all.add(call);
    this.#countByCaller.set(caller, (this.#countByCaller.get(caller) ?? 0) + 1);
    if (this.#countByCaller.size > 1 || this.#lingersOtherThan(caller)) this.overlaps++;
  }

  remove(call: ServedCall, mayStillRun: boolean): void {
    const { caller } = call;
    const count = this.#countByCaller.get(caller) as number;
    this.all.delete(call);
    if (count > 1) this.#countByCaller.set(caller, count - 1);
    else this.#countByCaller.delete(caller);
    // If several callers linger, a new object represents them all, since it differs from every caller.
    if (mayStillRun)
      this.#lingering = {
        caller: this.#lingersOtherThan(caller) ? {} : caller,
        until: Date.now() + LINGER_MS,
      };
  }

  #lingersOtherThan(caller: unknown): boolean {
    if (this.#lingering && this.#lingering.until < Date.now()) this.#lingering = undefined;
    return !!this.#lingering && this.#lingering.caller !== caller;
  }
}

/** Shared by all forwarders, since a server may make a pipeline for each request and keep one queue for all. */
const topLevelCalls = new OpenCalls();
let started = 0;

/**
 * A logical clock: the number of served calls started so far. It shows whether something has happened since a
 * given call began.
 */
export const logicalTime = (): number => started;

export const oldestOpenCall = (): ServedCall | undefined => topLevelCalls.all.values().next().value;

/**
 * A tool call that this process is serving, with the results of the backend calls made in its async context.
 */
export class ServedCall {
  /** The request's `callerKey`, which is equal only for requests from the same caller. */
  readonly caller: unknown;
  readonly startedAt = ++started;
  /** The keys of the request's `_meta` that may be forwarded to a backend. */
  readonly meta: Meta | undefined;
  /**
   * False once the call has ended. Timers and sockets created during the call keep its async context for
   * ever.
   */
  isOpen = true;
  backendResults: BackendResult[] = [];

  #arguments: ToolCall["arguments"];
  #parent: ServedCall | undefined;
  readonly #siblings: OpenCalls;
  readonly #overlapsBefore: number;
  #children: OpenCalls | undefined;

  /**
   * `parent` is the served call whose handler made this call, if a server and its backend share one process.
   */
  constructor(call: ToolCall, caller: unknown, meta: Meta | undefined, parent: ServedCall | undefined) {
    this.caller = caller;
    this.meta = meta;
    this.#arguments = call.arguments;
    this.#parent = parent;
    if (parent) parent.#children ??= new OpenCalls();
    this.#siblings = parent ? (parent.#children as OpenCalls) : topLevelCalls;
    this.#overlapsBefore = this.#siblings.overlaps;
    this.#siblings.add(this);
  }

  /** Whether another caller has had a call open since this one began. */
  get hasOverlapped(): boolean {
    return this.#siblings.overlaps !== this.#overlapsBefore || !!this.#parent?.hasOverlapped;
  }

  /**
   * Whether a backend call has exactly this call's arguments, and no other caller's open call has the same.
   * That is evidence that the backend call was made for this call. Empty arguments are no evidence.
   */
  hasUniqueArgumentsOf({ arguments: given }: ToolCall): boolean {
    if (!isRecord(given) || Object.keys(given).length === 0 || !jsonEqual(given, this.#arguments))
      return false;
    for (const other of this.#siblings.all) {
      if (other.caller !== this.caller && jsonEqual(given, other.#arguments)) return false;
    }
    // If the parent has overlapped with another caller, the arguments have to identify the parent too.
    return !this.#parent?.hasOverlapped || this.#parent.hasUniqueArgumentsOf({ name: "", arguments: given });
  }

  /**
   * Ends the call, and releases the data that a timer or socket would keep alive through its async context.
   */
  close({ mayStillRun }: { mayStillRun: boolean }): void {
    this.isOpen = false;
    this.backendResults = [];
    this.#arguments = this.#parent = undefined;
    this.#siblings.remove(this, mayStillRun);
  }
}
