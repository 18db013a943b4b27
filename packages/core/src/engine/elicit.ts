// Implements `context.elicit`, by which a stage asks the user a question. Up to protocol version 2025-11-25
// it sends the client an `elicitation/create` request. From 2026-07-28 the call ends with `input_required`,
// and the client repeats it with the answer. Each such repeat is a "round" (see `rounds.ts`).

import type { ElicitParams, ElicitResult } from "../contract/mcp.js";
import type { Context } from "../contract/middleware.js";
import { stringifyExact } from "../json/stringify.js";
import { isRecord } from "../json/values.js";
import { check, rules } from "../options/rules.js";
import type { Fields } from "../protocol/jsonrpc.js";
import { isStateless } from "../protocol/protocol-version.js";
import { ownerOf, sha256 } from "./caller.js";
import type { CallerChannel } from "./channel.js";
import type { RequestState } from "./request-state.js";
import type { Round } from "./rounds.js";

/** How long the client has to respond to a ping, which tests whether requests reach it. */
const PING_MS = 5000;

/**
 * Says why the user could not be asked. Unless the stage catches it, its message goes into the call's error
 * result.
 */
export class CannotAsk extends Error {
  override readonly name = "CannotAsk";
}

export async function elicit(
  state: RequestState,
  stageName: string,
  context: Context,
  question: ElicitParams,
): Promise<ElicitResult> {
  const { message, requestedSchema = { type: "object", properties: {} } } = Object(question) as ElicitParams;
  check("elicit", '"message"', message, rules.name);
  check("elicit", '"requestedSchema"', requestedSchema, {
    takes: 'a schema with type: "object" and properties',
    test: (schema) => isRecord(schema) && schema.type === "object" && isRecord(schema.properties),
  });
  const params = { message, requestedSchema };
  const { round, channel } = state;
  context.signal.throwIfAborted();
  // In rounds, the question is the call's response, so it can't be asked once the call has had one.
  if (round ? state.isAnswered : state.ended) throw new CannotAsk("the call has been answered");
  if (!round && !channel) throw new CannotAsk("no client is waiting for this call");
  // Under `wrapHandler` before 2026-07-28, only the SDK knows the client's capabilities.
  const isLeftToSdk = channel?.sdk && !isStateless(context.protocolVersion);
  if (!isLeftToSdk && !supportsForms(context.clientCapabilities))
    throw new CannotAsk("the client has not declared that it can ask (elicitation)");

  const answer = round
    ? await askInRounds(round, stageName, context, params)
    : await askByRequest(channel as CallerChannel, params, context.signal);
  const { action, content } = Object(answer) as Fields;
  if (action === "accept") return isRecord(content) ? { action, content } : { action };
  if (action === "decline" || action === "cancel") return { action };
  throw new CannotAsk("the client's answer has no valid action");
}

/** Whether the client supports elicitation by form. A client that declares neither `form` nor `url` does. */
function supportsForms(capabilities: Fields | undefined): boolean {
  const modes = capabilities?.elicitation;
  return isRecord(modes) && (modes.form !== undefined || modes.url === undefined);
}

/**
 * Returns the answer from an earlier round, or else ends this round with the question. The answer's key is a
 * hash of the stage, the call, the question and the caller, so that an answer can't be reused for anything
 * else.
 */
async function askInRounds(
  round: Round,
  stageName: string,
  context: Context,
  params: Fields,
): Promise<unknown> {
  const { name, arguments: args } = context.call;
  const subject = stringifyExact([stageName, name, args, params]) as string;
  const times = round.count(subject);
  const key = `toolpipe-${(await sha256(`${times} ${await ownerOf(context)} ${subject}`)).slice(0, 22)}`;
  const answer = round.answerTo(key);
  if (answer !== undefined) return answer;
  await round.ask(key, params);
  // The throw only stops the stage's hook. Even if the stage catches it, the caller gets the question.
  throw new DOMException(
    "The user is being asked, and the call will come again with the answer",
    "AbortError",
  );
}

async function askByRequest(channel: CallerChannel, params: Fields, signal: AbortSignal): Promise<unknown> {
  if (channel.mayDropRequests) {
    const timeout = AbortSignal.timeout(PING_MS);
    // An error response also proves that the ping has arrived.
    await channel.request("ping", undefined, timeout).catch(() => {
      if (timeout.aborted)
        throw new CannotAsk(
          "no request reaches the client during a call, as when a server answers in plain JSON",
        );
    });
  }
  return channel.request("elicitation/create", params, signal).catch((cause: unknown) => {
    signal.throwIfAborted();
    throw new CannotAsk(`the client could not ask: ${(cause as Error)?.message}`, { cause });
  });
}
