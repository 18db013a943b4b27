import type { Caller } from "../middleware.js";
import type { Reader } from "../offload/pages.js";
import type { ToolsByName } from "../protocol/listing.js";
import { RpcError } from "../protocol/rpc-error.js";
import type { Tool, ToolCall, ToolResult } from "../protocol/types.js";
import type { Stage } from "./stage.js";

/** Tool definitions as the stages from index `first` inward list them. */
export interface Definitions {
  all(first: number): Promise<Tool[]>;
  /**
   * The tools, which are asked for again only if the named one is not among them. With `isAnswerReady`, the caller is
   * waiting for nothing else, and a slow listing is not waited for.
   */
  listingFor(first: number, name: string, isAnswerReady?: boolean): Promise<ToolsByName>;
  /** The tools as far as they are known without waiting for the inner side. */
  known(first: number, name: string): Promise<ToolsByName>;
  /** The same array for all requests of one caller on one connection, with room for an object for each stage. */
  scopes(): object[];
}

/** The state of one request on its way through the stages and back. */
export class RequestState {
  readonly stages: readonly Stage[];
  readonly caller: Caller;
  readonly definitions: Definitions;
  original: ToolResult | undefined;
  toolRan: "no" | "maybe" | "yes" = "no";
  /** The call as each `result` stage received it, kept when the result is yet to come. */
  deferredCalls: ToolCall[] | undefined;
  /** Set once the request is over for the caller; `next` rejects from then on. */
  ended = false;
  /** Set once a stage has asked who the caller is, after which its answer may be for that caller alone. */
  dependsOnCaller = false;
  /** The tools with which this request's caller can read on in a store, as the stages have announced them. */
  readers: Reader[] | undefined;
  /** Whether the inner side is sent the digits of a number that a double can't hold. */
  keepsDigits = false;

  #aborted: { reason: unknown } | undefined;
  #controller: AbortController | undefined;
  #innerErrors: unknown[] | undefined;
  #promises: Promise<unknown>[] | undefined;

  constructor(stages: readonly Stage[], caller: Caller, definitions: Definitions) {
    this.stages = stages;
    this.caller = caller;
    this.definitions = definitions;
  }

  /** Made on first use: a controller costs more than a whole pipeline of stages. */
  get signal(): AbortSignal {
    this.#controller ??= new AbortController();
    if (this.#aborted) this.#controller.abort(this.#aborted.reason);
    return this.#controller.signal;
  }

  /** Gives the function that aborts the request. One that nobody can abort has less to keep track of. */
  makeAbortable(): (reason: unknown) => void {
    const promises: Promise<unknown>[] = [];
    this.#promises = promises;
    return (reason) => {
      if (this.#aborted) return;
      this.#aborted = { reason };
      this.ended = true;
      for (const promise of promises) promise.catch(ignore);
      this.#controller?.abort(reason);
    };
  }

  /** Notes a promise that a stage may have walked away from, so that an abort can't go unhandled there. */
  track<T>(promise: Promise<T>): Promise<T> {
    this.#promises?.push(promise);
    return promise;
  }

  /** What `next` gives once the request has ended. */
  refuse(): Promise<never> {
    const reason = this.#aborted ? this.#aborted.reason : new Error("The request has already been answered");
    const refusal = Promise.reject(this.fromInside(reason));
    refusal.catch(ignore);
    return refusal;
  }

  /** Marks an error as the handler's or the transport's, so that no stage is blamed for it. */
  fromInside(error: unknown): unknown {
    this.#innerErrors ??= [];
    this.#innerErrors.push(error);
    return error;
  }

  /** Whether an error that a stage threw goes to the caller as it is. */
  letsThrough(error: unknown): boolean {
    return error instanceof RpcError || this.#aborted !== undefined || !!this.#innerErrors?.includes(error);
  }
}

function ignore(): void {}
