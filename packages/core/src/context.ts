import type { Exchange } from "./exchange.js";
import type { Context } from "./middleware.js";
import type { ToolCall } from "./protocol.js";

/** Stands in where there is no call, or where it is no longer known. */
export const UNKNOWN_CALL: ToolCall = Object.freeze({ name: "" });

/**
 * The exchange as one stage sees it. Its members are getters, so that they cost nothing until they are read
 * and the functions still work when they are destructured.
 */
export class StageContext implements Context {
  readonly call: ToolCall;
  readonly #exchange: Exchange;
  readonly #index: number;

  constructor(exchange: Exchange, index: number, call: ToolCall) {
    this.call = call;
    this.#exchange = exchange;
    this.#index = index;
  }

  get original(): Context["original"] {
    return this.#exchange.original;
  }

  get side(): Context["side"] {
    return this.#exchange.caller.side;
  }

  get protocolVersion(): Context["protocolVersion"] {
    return this.#exchange.caller.protocolVersion;
  }

  get clientInfo(): Context["clientInfo"] {
    return this.#exchange.caller.clientInfo;
  }

  get authInfo(): Context["authInfo"] {
    return this.#exchange.caller.authInfo;
  }

  get signal(): Context["signal"] {
    return this.#exchange.signal;
  }

  get reportError(): Context["reportError"] {
    return (error) => this.#exchange.stages[this.#index]?.reportError(error, this.call.name);
  }

  get tool(): Context["tool"] {
    return (name = this.call.name) => {
      if (!name) return Promise.resolve(undefined);
      // A definition only informs a stage; failing to get one must not cost the caller a result.
      return this.#exchange.definitions.find(this.#index + 1, name).catch(() => undefined);
    };
  }

  get listTools(): Context["listTools"] {
    const exchange = this.#exchange;
    return () =>
      exchange.definitions.all(this.#index + 1).catch((cause: unknown) => {
        // Once the tool has run, a protocol error would look as if it never had.
        if (exchange.toolRan !== "no") throw new Error("The tools could not be listed", { cause });
        throw exchange.fromInside(cause);
      });
  }
}
