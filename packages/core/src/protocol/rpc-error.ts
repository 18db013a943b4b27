import { RPC_ERROR } from "../contract/marks.js";
import { INVALID_PARAMS, RESOURCE_NOT_FOUND } from "./jsonrpc.js";
import { isStateless } from "./revision.js";

/**
 * A JSON-RPC error. `next` rejects with one when the inner side answers with an error, and a stage throws one
 * to refuse a request. Either way the caller gets its code, message and data.
 *
 * @example
 * throw new RpcError(-32602, "This tool is switched off", { tool: call.name });
 */
export class RpcError extends Error {
  override readonly name = "RpcError";
  readonly code: number;
  readonly data: unknown;

  static {
    Object.defineProperty(RpcError.prototype, RPC_ERROR, { value: true });
  }

  /** A proxy and the middleware in its config may each have their own copy of core. */
  static override [Symbol.hasInstance](value: unknown): boolean {
    // biome-ignore lint/complexity/noThisInStatic: it is a subclass when one is asked about
    return this === RpcError ? RPC_ERROR in Object(value) : super[Symbol.hasInstance](value);
  }

  constructor(code: number, message: string, data?: unknown) {
    super(message);
    if (!Number.isInteger(code)) throw new TypeError("RpcError: the first argument takes an integer code");
    this.code = code;
    this.data = data;
  }
}

/** The code for a resource that isn't there, which changed with 2026-07-28. */
export function resourceNotFoundCode(protocolVersion: string | undefined): number {
  return isStateless(protocolVersion) ? INVALID_PARAMS : RESOURCE_NOT_FOUND;
}
