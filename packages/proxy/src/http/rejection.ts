import type { ServerResponse } from "node:http";
import { errorResponse, type Id } from "@toolpipe/core/jsonrpc";
import { unmarkDigits } from "../wire/marked-digits.js";

interface Details {
  code?: number;
  id?: Id | null;
  data?: unknown;
  headers?: Record<string, string>;
}

/** A request that the proxy refuses by itself. */
export class Rejection extends Error {
  readonly #status: number;
  readonly #details: Details;

  constructor(status: number, message: string, details: Details = {}) {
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
