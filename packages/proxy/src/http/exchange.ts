import type { IncomingMessage, ServerResponse } from "node:http";
import type { AuthInfo } from "@toolpipe/core";

/** One HTTP request with its response. */
export interface Exchange {
  request: IncomingMessage;
  response: ServerResponse;
  authInfo: AuthInfo | undefined;
}
