import type { ServerResponse } from "node:http";
import { errorResponse, type Id } from "@toolpipe/core/jsonrpc";
import { unmarkDigits } from "../wire/marked-digits.js";

interface RejectionDetails {
  code?: number;
  id?: Id | null;
  data?: unknown;
  headers?: Record<string, string>;
}

/**
 * Thrown to refuse an HTTP request without passing it to a server. The handler writes it as an HTTP status
 * with a JSON-RPC error in the body.
 */
export class Rejection extends Error {
  readonly #status: number;
  readonly #details: RejectionDetails;

  constructor(status: number, message: string, details: RejectionDetails = {}) {
    super(message);
    this.#status = status;
    this.#details = details;
  }

  writeTo(response: ServerResponse): void {
    const { code = -32_000, id = null, data, headers } = this.#details;
    response.writeHead(this.#status, { "content-type": "application/json", ...headers });
    response.end(unmarkDigits(JSON.stringify(errorResponse(id, code, this.message, data))));
  }
}
