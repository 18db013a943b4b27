import { parseJson } from "@toolpipe/core/internal";
import type { Message } from "@toolpipe/core/jsonrpc";
import { isRecord } from "@toolpipe/core/kit";
import { printable } from "../log.js";
import type { Failure } from "../upstream/failure.js";
import { within } from "../wait.js";
import { type Response, redirectOf } from "./endpoint.js";

/** A failure by an HTTP status, with the JSON-RPC error that its body held. */
export interface Refusal extends Failure {
  body?: Message;
}

const MAX_BODY_BYTES = 2 ** 20;
const BODY_MS = 2000;

/** Reads a response that is no success. */
export async function refusalIn(response: Response): Promise<Refusal> {
  const { status } = response;
  const value = parseJson(await startOfBody(response));
  const body = isRecord(value) && isRecord(value.error) ? (value as unknown as Message) : undefined;
  return {
    cause: `answered with HTTP ${status}${adviceFor(response)}`,
    // A 303 points at the outcome of a request that was carried out.
    reached: status >= 500 || status === 303,
    detail: body?.error?.message,
    status,
    body,
  };
}

function adviceFor(response: Response): string {
  const { status, headers } = response;
  const target = redirectOf(response);
  // Its query may repeat a key from that of the server's own address.
  if (target)
    return `, a redirect to ${printable(`${target.protocol}//${target.host}${target.pathname}`)}; if you trust that address, give it as the URL`;
  const scope = lackingScope(response);
  if (scope) return `; the token lacks the scope "${printable(scope)}"`;
  const retryAfter = headers.get("retry-after");
  if (retryAfter)
    return `; try again ${/^\d+$/.test(retryAfter) ? `in ${retryAfter} seconds` : "later"} (Retry-After: ${printable(retryAfter)})`;
  return status === 401 || status === 403 ? "; check the Authorization header" : "";
}

/** The scope that a 403 asks for. */
export function lackingScope({ status, headers }: Response): string | undefined {
  const [, quoted, bare] =
    /\bscope=(?:"([^"]+)"|([^\s,"]+))/.exec(headers.get("www-authenticate") ?? "") ?? [];
  return status === 403 ? (quoted ?? bare) : undefined;
}

/** The status has said what matters, so a body that stalls or has no end is not waited for. */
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
