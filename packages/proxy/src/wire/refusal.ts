import {
  errorResponse,
  type Id,
  INTERNAL_ERROR,
  INVALID_REQUEST,
  type Message,
} from "@toolpipe/core/jsonrpc";
import type { Unreadable } from "./codec.js";

/**
 * Fails the one call that an unreadable message belongs to. A request is answered `back` to its sender, and a
 * response is replaced on its way `onward`.
 */
export function refusalOf({ fault, id, kind }: Unreadable): { back?: Message; onward?: Message } {
  if (id === undefined) return {};
  if (kind === "response") {
    return { onward: errorResponse(id, INTERNAL_ERROR, `The request was served, but its answer ${fault}`) };
  }
  return { back: errorResponse(id, INVALID_REQUEST, `The request ${fault}, and was not passed on`) };
}

/** Two answers under one id could not be told apart. */
export function idInUse(id: Id): Message {
  return errorResponse(id, INVALID_REQUEST, "The id is in use, so the request was not passed on");
}
