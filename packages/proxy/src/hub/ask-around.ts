import { deferred } from "@toolpipe/core/internal";
import { METHOD_NOT_FOUND, type Request } from "@toolpipe/core/jsonrpc";
import { within } from "../wait.js";
import type { Answer } from "../wire/messages.js";
import { NOT_FOUND } from "./handshake.js";
import type { Member } from "./member.js";

/** How long a server that may not even have a thing keeps the next from being asked. */
const TURN_MS = 250;

/** For a method that the hub doesn't know, and that may have effects: the first server that has it answers. */
export async function askInTurn(
  members: Member[],
  { method, params }: Request,
  signal: AbortSignal,
): Promise<Answer> {
  for (const member of members.toSorted((a, b) => Number(a.isSilent) - Number(b.isSilent))) {
    const answer = await member.ask(method, params, signal);
    if (answer.error?.code !== METHOD_NOT_FOUND) return answer;
  }
  return NOT_FOUND;
}

/**
 * For a lookup: the first result, or else the first error. Among `guesses`, a slow server is not waited for
 * before the next is asked.
 */
export async function lookUp(
  members: Member[],
  { method, params }: Request,
  signal: AbortSignal,
  { guesses }: { guesses: boolean },
): Promise<Answer> {
  const found = deferred<Answer>();
  const stop = new AbortController();
  signal.addEventListener("abort", () => stop.abort());
  const answers: Promise<Answer>[] = [];
  for (const member of members) {
    if (signal.aborted || stop.signal.aborted) break;
    const answer = member.ask(method, params, stop.signal).then((response) => {
      if (!response.error) {
        found.resolve(response);
        stop.abort();
      }
      return response;
    });
    answers.push(answer);
    const turn = Promise.race([answer, found.promise]);
    await (guesses ? within(member.isSilent ? 0 : TURN_MS, turn) : turn);
  }
  const refusal = async (): Promise<Answer> =>
    (await Promise.all(answers)).find(({ error }) => error?.code !== METHOD_NOT_FOUND) ?? NOT_FOUND;
  return Promise.race([found.promise, refusal()]);
}
