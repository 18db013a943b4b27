import type { IncomingMessage, ServerResponse } from "node:http";
import type { AuthInfo } from "@toolpipe/core";

/** One HTTP request from a host, with its response and the result of any authentication. */
export interface HttpExchange {
  request: IncomingMessage;
  response: ServerResponse;
  authInfo: AuthInfo | undefined;
}
