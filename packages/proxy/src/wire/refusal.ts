// The error responses for messages that the proxy won't relay.

import {
  errorResponse,
  type Id,
  INTERNAL_ERROR,
  INVALID_REQUEST,
  type Message,
} from "@toolpipe/core/jsonrpc";
import type { UnreadableMessage } from "./codec.js";

/**
 * Returns the error response that fails the one request which an unreadable message belongs to. For a
 * request, the error goes back to its sender. For a response, the error goes to the recipient in its place.
 * With no id, neither is possible.
 */
export function errorForUnreadable({ fault, id, kind }: UnreadableMessage): {
  toSender?: Message;
  toRecipient?: Message;
} {
  if (id === undefined) return {};
  if (kind === "response") {
    return {
      toRecipient: errorResponse(id, INTERNAL_ERROR, `The request was served, but its answer ${fault}`),
    };
  }
  return { toSender: errorResponse(id, INVALID_REQUEST, `The request ${fault}, and was not passed on`) };
}

/** Refuses a request that reuses the id of a pending one, since their responses could not be told apart. */
export function idInUse(id: Id): Message {
  return errorResponse(id, INVALID_REQUEST, "The id is in use, so the request was not passed on");
}
