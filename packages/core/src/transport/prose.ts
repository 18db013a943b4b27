// Takes secrets out of the messages of a server's that no hook sees: prompts, questions to the client, listed resources and errors.

import { concealIn } from "../engine/conceal.js";
import type { Stage } from "../engine/stage.js";
import { mapStrings } from "../json/values.js";
import type { Message } from "../protocol/jsonrpc.js";

/** The members that are there to be read. The others are names, addresses and types, which a client checks or sends back. */
const PROSE = ["text", "blob", "message", "systemPrompt", "title", "description"];
/** The results that hold a server's data. A definition of a tool is its author's own, and has to arrive whole. */
const WITH_DATA = ["prompts/get", "resources/list"];
/** The hooks see the errors of these. */
const WITH_HOOKS = ["tools/call", "resources/read"];

/** `method` is that of the request which the message is, or answers. */
export function concealProse(stages: readonly Stage[], message: Message, method: string): Message {
  if (!stages.some(({ middleware }) => middleware.conceal)) return message;
  const inProse = (value: unknown): unknown =>
    mapStrings(value, (text, _parent, key = "") => (PROSE.includes(key) ? concealIn(stages, text) : text));
  const changing = (member: keyof Message, value: unknown): Message =>
    value === message[member] ? message : { ...message, [member]: value };
  const { params, result, error } = message;
  if (message.method) return changing("params", inProse(params));
  if (error) return WITH_HOOKS.includes(method) ? message : changing("error", inProse(error));
  const hasData = WITH_DATA.includes(method) || result?.resultType === "input_required";
  return hasData ? changing("result", inProse(result)) : message;
}
