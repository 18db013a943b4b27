import { tryOr } from "../basics/try-or.js";
import { RPC_ERROR } from "../contract/marks.js";
import { isRecord, parseJson } from "../json/values.js";
import {
  errorResponse,
  type Id,
  INTERNAL_ERROR,
  INVALID_PARAMS,
  METHOD_NOT_FOUND,
  type Message,
  RESOURCE_NOT_FOUND,
} from "./jsonrpc.js";
import { isStateless } from "./protocol-version.js";

/**
 * A JSON-RPC error. `next` rejects with one when the server responds with an error, and a stage throws one to
 * refuse a request. Either way the caller gets its code, message and data.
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

  /**
   * Makes `instanceof` work across copies of core, since the proxy and the middleware in its config may each
   * have their own.
   */
  static override [Symbol.hasInstance](value: unknown): boolean {
    // biome-ignore lint/complexity/noThisInStatic: `this` is the subclass when `instanceof` tests for one
    return this === RpcError ? RPC_ERROR in Object(value) : super[Symbol.hasInstance](value);
  }

  constructor(code: number, message: string, data?: unknown) {
    super(message);
    if (!Number.isInteger(code)) throw new TypeError("RpcError: the first argument takes an integer code");
    this.code = code;
    this.data = data;
  }
}

/** The fields of an error that are sent to the caller. Only an `RpcError` has a code and data. */
export interface ErrorFields {
  code?: number;
  message: string;
  data?: unknown;
}

/** Extracts those fields from any thrown value, even one that can't be converted to a string. */
export function errorFields(error: unknown): ErrorFields {
  return error instanceof RpcError
    ? { code: error.code, message: error.message, data: error.data }
    : { message: tryOr(() => String((error as Error)?.message ?? error), "An error with no message") };
}

/** The error code for a missing resource, which changed with protocol version 2026-07-28. */
export function resourceNotFoundCode(protocolVersion: string | undefined): number {
  return isStateless(protocolVersion) ? INVALID_PARAMS : RESOURCE_NOT_FOUND;
}

/** The error response for a value that was thrown while a request was being served. */
export function failureResponse(id: Id | null, error: unknown): Message {
  const { code = INTERNAL_ERROR, message, data } = errorFields(error);
  return errorResponse(id, code, message, data);
}

export function errorIn({ error }: Message): RpcError | undefined {
  if (!error) return undefined;
  return new RpcError(Number.isInteger(error.code) ? error.code : INTERNAL_ERROR, error.message, error.data);
}

/**
 * Whether an error means "method not found". Over HTTP from 2026-07-28, that error comes with status 404. The
 * client's transport then throws an error of its own, with the response's body in `data.text`.
 */
export function isMethodNotFound(error: unknown): boolean {
  if (!isRecord(error)) return false;
  const body =
    isRecord(error.data) && typeof error.data.text === "string" ? parseJson(error.data.text) : undefined;
  return (isRecord(body) && isRecord(body.error) ? body.error : error).code === METHOD_NOT_FOUND;
}
