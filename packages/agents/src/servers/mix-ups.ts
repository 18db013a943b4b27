// The OpenAI Agents SDK has classes and a function with the same names as those in this folder, but the two
// sets are incompatible. Mixing them would silently send images as text or drop a guardrail, so each mix-up
// throws an error that shows the code to use instead.
import { isOpenAiServer } from "../clients/openai-server.js";

const OURS = '"@toolpipe/agents/servers"';
const REMEDY =
  'Give the Agent `tools: await mcpTools(server)`, with mcpTools from "@toolpipe/agents/openai-agents".';

/**
 * The options of OpenAI Agents' classes that restrict what a tool may do or what a model sees. Ours don't
 * have them.
 */
const AGENT_OPTIONS = [
  "toolFilter",
  "toolInputGuardrails",
  "toolOutputGuardrails",
  "toolMetaResolver",
  "customDataExtractor",
  "errorFunction",
];

export function refuseAgentOptions(owner: string, options: object): void {
  const [name] =
    Object.entries(options).find(([key, value]) => AGENT_OPTIONS.includes(key) && value !== undefined) ?? [];
  if (name)
    throw new TypeError(
      `${owner}: the class of ${OURS} has no option "${name}". Use the class of "@openai/agents". ${REMEDY}`,
    );
}

export function refuseAgentServer(server: object): void {
  if (isOpenAiServer(server))
    throw new TypeError(`mcpToFunctionTool of ${OURS} doesn't take a server of "@openai/agents". ${REMEDY}`);
}

/**
 * Makes one of our servers throw when it is passed to OpenAI Agents. That SDK reads a server's guardrails
 * whenever it makes a tool from it, both for `mcpServers` and in its `mcpToFunctionTool`.
 */
export function refuseAsAgentServer(server: object): void {
  const problem = `A server of ${OURS} fits neither \`mcpServers\` nor the mcpToFunctionTool of "@openai/agents".`;
  throwOnRead(server, "toolInputGuardrails", problem);
}

/**
 * Makes one of our function tools throw when it is passed to OpenAI Agents, which reads a tool's `type`
 * first.
 */
export function refuseAsAgentTool<Made extends object>(tool: Made): Made {
  return throwOnRead(
    tool,
    "type",
    `mcpToFunctionTool of ${OURS} doesn't make a tool for an Agent of "@openai/agents".`,
  );
}

/** Adds a getter that throws. It isn't enumerable, so the object can still be copied and printed. */
function throwOnRead<Value extends object>(target: Value, property: string, problem: string): Value {
  return Object.defineProperty(target, property, {
    get() {
      throw new TypeError(`${problem} ${REMEDY}`);
    },
  });
}
