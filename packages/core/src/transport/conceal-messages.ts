// Removes secrets from the server's messages that no hook sees: prompts, requests to the client, resource
// listings and errors.

import { concealIn } from "../engine/conceal.js";
import type { Stage } from "../engine/stage.js";
import { mapStrings } from "../json/values.js";
import type { Message } from "../protocol/jsonrpc.js";

/**
 * The members whose strings are meant to be read. Other members hold names, URIs and types, which a client
 * validates or sends back, and so must not change.
 */
const READABLE_MEMBERS = ["text", "blob", "message", "systemPrompt", "title", "description"];
/**
 * The methods whose results hold a server's data. `tools/list` is not among them: a tool's author has written
 * its definition, which has to arrive intact.
 */
const WITH_DATA = ["prompts/get", "resources/list"];
/** The methods whose errors the stages' hooks already see. */
const WITH_HOOKS = ["tools/call", "resources/read"];

/**
 * Passes a message's readable strings through the stages' `conceal` functions. `method` is the request's
 * method, also if the message is its response.
 */
export function concealInMessage(stages: readonly Stage[], message: Message, method: string): Message {
  if (!stages.some(({ middleware }) => middleware.conceal)) return message;
  const concealReadable = (value: unknown): unknown =>
    mapStrings(value, (text, _parent, key = "") =>
      READABLE_MEMBERS.includes(key) ? concealIn(stages, text) : text,
    );
  const withMember = (member: keyof Message, value: unknown): Message =>
    value === message[member] ? message : { ...message, [member]: value };
  const { params, result, error } = message;
  if (message.method) return withMember("params", concealReadable(params));
  if (error) return WITH_HOOKS.includes(method) ? message : withMember("error", concealReadable(error));
  const hasData = WITH_DATA.includes(method) || result?.resultType === "input_required";
  return hasData ? withMember("result", concealReadable(result)) : message;
}
