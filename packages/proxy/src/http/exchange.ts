import type { IncomingMessage, ServerResponse } from "node:http";
import type { AuthInfo } from "@toolpipe/core";
import type { Source } from "../wire/source.js";

/** One HTTP request with its response. */
export interface Exchange {
  request: IncomingMessage;
  response: ServerResponse;
  /** The messages of a POST. */
  sources: Source[];
  authInfo: AuthInfo | undefined;
}
