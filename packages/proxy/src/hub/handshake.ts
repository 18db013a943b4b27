import { type Fields, INTERNAL_ERROR, SERVER_INFO_KEY } from "@toolpipe/core/jsonrpc";
import { isRecord } from "@toolpipe/core/kit";
import { type Log, printable } from "../log.js";
import { OWN_INFO } from "../own-info.js";
import { isFailure } from "../upstream/failure.js";
import { within } from "../wait.js";
import { type Answer, DISCOVER, LIST_KINDS, methodNotFound, UNCACHED } from "../wire/messages.js";
import type { Member } from "./member.js";

export const NOT_FOUND: Answer = { error: methodNotFound(null).error };

/** How long one slow server may hold up the others. Hosts give a server as little as ten seconds to start. */
export const PATIENCE_MS = 5000;

/** How long the others are waited for after the first has answered. Servers that download themselves are all slow together. */
const AFTER_FIRST_MS = 2000;

/** A host asks only for what it was told of in the handshake, and a late server may have anything. */
const LATE_CAPABILITIES = { prompts: {}, resources: {}, logging: {}, completions: {} };

/** Answers when all have, or when time is up and at least one has. */
export async function initialize(members: Member[], params: Fields | undefined, log: Log): Promise<Answer> {
  const answers = members.map((member) => member.initialize(params));
  const all = Promise.all(answers);
  const first = Promise.any(answers.map(async (answer) => (await answer).result ?? Promise.reject()));
  // A server that left `server/discover` unanswered has held the others up once, and is not waited for again.
  const patience = members.some(({ isSilent }) => isSilent) ? 0 : PATIENCE_MS;
  await Promise.all([within(patience, all), first.then(() => within(AFTER_FIRST_MS, all)).catch(() => {})]);

  const versions = members.flatMap(({ greeting }) => (greeting ? [printable(greeting.protocolVersion)] : []));
  if (versions.length === 0) {
    const causes = (await all).map(({ error }) => printable(error?.message, 1000)).join(" ");
    return { error: { code: INTERNAL_ERROR, message: `No server is available. ${causes}` } };
  }
  for (const member of members) member.isLate = member.mayCome;
  for (const { name } of members.filter(({ joining }) => joining))
    log(`The server "${name}" has not answered yet; its tools will be added when it does`);
  // A host may leave if it is offered another revision than its own. Failing that, what a server of an earlier
  // revision sends is valid in a later one.
  const protocolVersion =
    versions.find((version) => version === params?.protocolVersion) ?? versions.sort().at(-1);
  return { result: { protocolVersion, serverInfo: OWN_INFO, ...together(members) } };
}

/** The stateless era is offered only if every server that is up has it. The host otherwise goes on to `initialize`. */
export async function discover(members: Member[], params: Fields | undefined): Promise<Answer> {
  const answers = await Promise.all(
    members.map(async (member) => {
      const answer = await within(PATIENCE_MS, member.ask(DISCOVER, params));
      member.greeting = answer?.result;
      member.isSilent = !answer;
      member.isLate = !!answer && isFailure(answer) && member.mayCome;
      return answer;
    }),
  );
  const [first = [], ...others] = answers
    .filter((answer) => !answer || !isFailure(answer))
    .map((answer) => [answer?.result?.supportedVersions ?? []].flat());
  const supportedVersions = first.filter((version) => others.every((own) => own.includes(version)));
  if (supportedVersions.length === 0) return NOT_FOUND;
  const _meta = { [SERVER_INFO_KEY]: OWN_INFO };
  return { result: { ...UNCACHED, supportedVersions, ...together(members), _meta } };
}

export function instructionsOf({ prefix, greeting }: Member): string | undefined {
  const instructions = greeting?.instructions;
  return instructions && typeof instructions === "string"
    ? `For the tools that start with ${prefix}:\n${instructions}`
    : undefined;
}

function together(members: Member[]): Fields {
  const instructions = members.flatMap((member) => instructionsOf(member) ?? []).join("\n\n");
  const ofLateOnes = members.some(({ isLate }) => isLate) && LATE_CAPABILITIES;
  const capabilities = members
    .map(({ greeting }) => greeting?.capabilities)
    .filter(isRecord)
    .reduce<unknown>(union, { tools: {}, ...ofLateOnes }) as Fields;
  // The lists change when a server comes or goes.
  const changing = LIST_KINDS.filter((kind) => isRecord(capabilities[kind]));
  return {
    capabilities: union(
      capabilities,
      Object.fromEntries(changing.map((kind) => [kind, { listChanged: true }])),
    ),
    ...(instructions && { instructions }),
  };
}

function union(a: unknown, b: unknown): unknown {
  if (!isRecord(a) || !isRecord(b)) return a || (b ?? a);
  return Object.fromEntries(Object.keys({ ...a, ...b }).map((key) => [key, union(a[key], b[key])]));
}
