// The hub's handshakes. `initialize` and `server/discover` go to all of its members (its servers), and their
// results are merged into one. A server that is down or slow is left out, and can join later.

import { type Fields, INTERNAL_ERROR, SERVER_INFO_KEY } from "@toolpipe/core/jsonrpc";
import { isRecord } from "@toolpipe/core/kit";
import { type Log, printable } from "../log.js";
import { OWN_INFO } from "../own-info.js";
import { isProxyError } from "../upstream/failure.js";
import { within } from "../wait.js";
import { DISCOVER, LIST_KINDS, methodNotFound, type ResultOrError, UNCACHED } from "../wire/messages.js";
import type { HubMember } from "./member.js";

export const NOT_FOUND: ResultOrError = { error: methodNotFound(null).error };

/** How long one slow server may hold up the others. Hosts give a server as little as ten seconds to start. */
export const SLOW_SERVER_MS = 5000;

/**
 * How long the other servers are waited for after the first has responded, even beyond `SLOW_SERVER_MS`.
 * Servers that download themselves on first use are all slow together.
 */
const AFTER_FIRST_MS = 2000;

/**
 * The capabilities that are declared for a server that is late. A host asks only for what the handshake
 * declared, and a late server may offer anything.
 */
const LATE_CAPABILITIES = { prompts: {}, resources: {}, logging: {}, completions: {} };

/**
 * Sends `initialize` to all servers, and returns the merged result when all have responded, or when the time
 * is up and at least one has succeeded. It returns an error if all of them fail.
 */
export async function initializeAll(
  members: HubMember[],
  params: Fields | undefined,
  log: Log,
): Promise<ResultOrError> {
  const responses = members.map((member) => member.initialize(params));
  const all = Promise.all(responses);
  const first = Promise.any(responses.map(async (response) => (await response).result ?? Promise.reject()));
  // A server that ignored `server/discover` has already held the others up once, and is not waited for again.
  const waitMs = members.some(({ isSilent }) => isSilent) ? 0 : SLOW_SERVER_MS;
  await Promise.all([within(waitMs, all), first.then(() => within(AFTER_FIRST_MS, all)).catch(() => {})]);

  const versions = members.flatMap(({ handshakeResult }) =>
    handshakeResult ? [printable(handshakeResult.protocolVersion)] : [],
  );
  if (versions.length === 0) {
    const causes = (await all).map(({ error }) => printable(error?.message, 1000)).join(" ");
    return { error: { code: INTERNAL_ERROR, message: `No server is available. ${causes}` } };
  }
  for (const member of members) member.isLate = member.mayStillJoin;
  for (const { name } of members.filter(({ joining }) => joining))
    log(`The server "${name}" has not answered yet; its tools will be added when it does`);
  // Prefer the host's own protocol version, since a host may disconnect if it is offered another. Otherwise
  // take the latest, because what a server of an earlier version sends is valid in a later one.
  const protocolVersion =
    versions.find((version) => version === params?.protocolVersion) ?? versions.sort().at(-1);
  return { result: { protocolVersion, serverInfo: OWN_INFO, ...mergeHandshakes(members) } };
}

/**
 * Sends `server/discover` to all servers, and offers the stateless protocol versions that every running
 * server supports. If there is none, it returns "method not found", and the host falls back to `initialize`.
 */
export async function discoverAll(members: HubMember[], params: Fields | undefined): Promise<ResultOrError> {
  const responses = await Promise.all(
    members.map(async (member) => {
      const response = await within(SLOW_SERVER_MS, member.ask(DISCOVER, params));
      member.handshakeResult = response?.result;
      member.isSilent = !response;
      member.isLate = !!response && isProxyError(response) && member.mayStillJoin;
      return response;
    }),
  );
  // A server that could not be reached is left out. One that timed out or refused supports no version.
  const [first = [], ...others] = responses
    .filter((response) => !response || !isProxyError(response))
    .map((response) => [response?.result?.supportedVersions ?? []].flat());
  const supportedVersions = first.filter((version) => others.every((own) => own.includes(version)));
  if (supportedVersions.length === 0) return NOT_FOUND;
  const _meta = { [SERVER_INFO_KEY]: OWN_INFO };
  return { result: { ...UNCACHED, supportedVersions, ...mergeHandshakes(members), _meta } };
}

/** Returns a server's instructions, under a line that says which tools they apply to. */
export function instructionsOf({ prefix, handshakeResult }: HubMember): string | undefined {
  const instructions = handshakeResult?.instructions;
  return instructions && typeof instructions === "string"
    ? `For the tools that start with ${prefix}:\n${instructions}`
    : undefined;
}

/** Merges the servers' capabilities and instructions. */
function mergeHandshakes(members: HubMember[]): Fields {
  const instructions = members.flatMap((member) => instructionsOf(member) ?? []).join("\n\n");
  const lateCapabilities = members.some(({ isLate }) => isLate) && LATE_CAPABILITIES;
  const capabilities = members
    .map(({ handshakeResult }) => handshakeResult?.capabilities)
    .filter(isRecord)
    .reduce<unknown>(union, { tools: {}, ...lateCapabilities }) as Fields;
  // Every list is declared with `listChanged`, because it changes when a server joins or goes down.
  const changing = LIST_KINDS.filter((kind) => isRecord(capabilities[kind]));
  return {
    capabilities: union(
      capabilities,
      Object.fromEntries(changing.map((kind) => [kind, { listChanged: true }])),
    ),
    ...(instructions && { instructions }),
  };
}

/** Merges two capability values at every depth. Of two flags, one that is set wins. */
function union(a: unknown, b: unknown): unknown {
  if (!isRecord(a) || !isRecord(b)) return a || (b ?? a);
  return Object.fromEntries(Object.keys({ ...a, ...b }).map((key) => [key, union(a[key], b[key])]));
}
