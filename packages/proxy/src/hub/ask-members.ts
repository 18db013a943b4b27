// How the hub sends a request to its members (its servers) when it doesn't know which one the request is for.

import { deferred } from "@toolpipe/core/internal";
import { METHOD_NOT_FOUND, type Request } from "@toolpipe/core/jsonrpc";
import { within } from "../wait.js";
import type { ResultOrError } from "../wire/messages.js";
import { NOT_FOUND } from "./handshake.js";
import type { HubMember } from "./member.js";

/** How long a lookup waits for a server that may not have the item, before it asks the next one too. */
const NEXT_SERVER_AFTER_MS = 250;

/**
 * Sends a request to one server after another, until one responds with anything but "method not found". It is
 * for methods that the hub doesn't know, which may have side effects and so must not run on two servers.
 * Servers that have been unresponsive are asked last.
 */
export async function askInTurn(
  members: HubMember[],
  { method, params }: Request,
  signal: AbortSignal,
): Promise<ResultOrError> {
  for (const member of members.toSorted((a, b) => Number(a.isSilent) - Number(b.isSilent))) {
    const response = await member.ask(method, params, signal);
    if (response.error?.code !== METHOD_NOT_FOUND) return response;
  }
  return NOT_FOUND;
}

/**
 * Sends a request with no side effects to one server after another. Returns the first result, or else the
 * first error other than "method not found". With `isGuessing`, none of the servers is known to have the
 * item, so the next is asked without waiting long for a slow one.
 */
export async function lookUp(
  members: HubMember[],
  { method, params }: Request,
  signal: AbortSignal,
  { isGuessing }: { isGuessing: boolean },
): Promise<ResultOrError> {
  const found = deferred<ResultOrError>();
  const stop = new AbortController();
  signal.addEventListener("abort", () => stop.abort());
  const responses: Promise<ResultOrError>[] = [];
  for (const member of members) {
    if (signal.aborted || stop.signal.aborted) break;
    const response = member.ask(method, params, stop.signal).then((received) => {
      if (!received.error) {
        found.resolve(received);
        stop.abort();
      }
      return received;
    });
    responses.push(response);
    const turn = Promise.race([response, found.promise]);
    await (isGuessing ? within(member.isSilent ? 0 : NEXT_SERVER_AFTER_MS, turn) : turn);
  }
  const firstError = async (): Promise<ResultOrError> =>
    (await Promise.all(responses)).find(({ error }) => error?.code !== METHOD_NOT_FOUND) ?? NOT_FOUND;
  return Promise.race([found.promise, firstError()]);
}
