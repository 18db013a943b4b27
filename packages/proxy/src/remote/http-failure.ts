import { parseJson } from "@toolpipe/core/internal";
import type { Message } from "@toolpipe/core/jsonrpc";
import { isRecord } from "@toolpipe/core/kit";
import { printable } from "../log.js";
import type { UpstreamFailure } from "../upstream/failure.js";
import { within } from "../wait.js";
import { type Response, redirectOf } from "./endpoint.js";

/**
 * The failure of an HTTP request to a remote server. `body` is the JSON-RPC error in the response, if any.
 */
export interface HttpFailure extends UpstreamFailure {
  body?: Message;
}

const MAX_BODY_BYTES = 2 ** 20;
const BODY_MS = 2000;

/**
 * Turns an unsuccessful HTTP response into a failure, with advice where its headers give any. After 5xx or
 * 303 the request may have run, and after any other status it has not.
 */
export async function readHttpFailure(response: Response): Promise<HttpFailure> {
  const { status } = response;
  const value = parseJson(await startOfBody(response));
  const body = isRecord(value) && isRecord(value.error) ? (value as unknown as Message) : undefined;
  return {
    cause: `answered with HTTP ${status}${adviceFor(response)}`,
    // A 303 redirects to the outcome of a request that was carried out.
    reached: status >= 500 || status === 303,
    detail: body?.error?.message,
    status,
    body,
  };
}

function adviceFor(response: Response): string {
  const { status, headers } = response;
  const target = redirectOf(response);
  // The redirect's query is left out, as it may repeat an API key from the server's configured URL.
  if (target)
    return `, a redirect to ${printable(`${target.protocol}//${target.host}${target.pathname}`)}; if you trust that address, give it as the URL`;
  const scope = lackingScope(response);
  if (scope) return `; the token lacks the scope "${printable(scope)}"`;
  const retryAfter = headers.get("retry-after");
  if (retryAfter)
    return `; try again ${/^\d+$/.test(retryAfter) ? `in ${retryAfter} seconds` : "later"} (Retry-After: ${printable(retryAfter)})`;
  return status === 401 || status === 403 ? "; check the Authorization header" : "";
}

/** Returns the OAuth scope that a 403 response asks for in its `WWW-Authenticate` header. */
export function lackingScope({ status, headers }: Response): string | undefined {
  const [, quoted, bare] =
    /\bscope=(?:"([^"]+)"|([^\s,"]+))/.exec(headers.get("www-authenticate") ?? "") ?? [];
  return status === 403 ? (quoted ?? bare) : undefined;
}

/**
 * Reads an error response's body, within a size and a time limit. The status is what matters, so a body that
 * stalls or never ends is not waited for.
 */
async function startOfBody({ body }: Response): Promise<string> {
  const reader = body?.getReader();
  const chunks: Uint8Array[] = [];
  async function read(): Promise<void> {
    for (let size = 0; size < MAX_BODY_BYTES; ) {
      const chunk = (await reader?.read())?.value;
      if (!chunk) return;
      chunks.push(chunk);
      size += chunk.length;
    }
  }
  const reading = read().catch(() => {});
  await within(BODY_MS, reading);
  await reader?.cancel().catch(() => {});
  return Buffer.concat(chunks).toString();
}
