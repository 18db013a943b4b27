// Adapts the `Client` of the official MCP SDK, v1 and v2.
import type { ToolCall, ToolResult } from "@toolpipe/core";
import { isStateless } from "@toolpipe/core/kit";
import {
  allTools,
  type ElicitationQuestions,
  type ListPage,
  type McpToolsConnection,
  type RequestOptions,
  withCappedTimeout,
} from "./connection.js";

export interface SdkClient {
  listTools: ListPage;
  callTool(...params: unknown[]): Promise<ToolResult>;
  getServerVersion(): { name: string } | undefined;
  assertCanSetRequestHandler(method: string): void;
  /** Only SDK v2 has this method. */
  getNegotiatedProtocolVersion?(): string | undefined;
}

export function sdkConnection(client: SdkClient): McpToolsConnection {
  // In SDK v1, `callTool` takes a result schema before the options. `undefined` selects its default.
  const schema = client.getNegotiatedProtocolVersion ? [] : [undefined];
  return {
    list: () => allTools((params) => client.listTools(params)),
    call({ name }, args, { askUser, signal, timeout }) {
      const options = withCappedTimeout({ signal, timeout });
      const call = { name, arguments: args };
      return askUser && leavesQuestionsToCaller(client)
        ? callInRounds(client, call, options, askUser)
        : client.callTool(call, ...schema, options);
    },
  };
}

/**
 * Whether this file has to handle a server's questions. From protocol version 2026-07-28 they arrive as an
 * `input_required` result, which a client handles itself if it has request handlers.
 * `assertCanSetRequestHandler` throws if there is one.
 */
function leavesQuestionsToCaller(client: SdkClient): boolean {
  if (!isStateless(client.getNegotiatedProtocolVersion?.())) return false;
  try {
    for (const method of ["elicitation/create", "sampling/createMessage", "roots/list"])
      client.assertCanSetRequestHandler(method);
    return true;
  } catch {
    return false;
  }
}

interface InputRequired {
  resultType?: string;
  inputRequests?: Record<string, { params: object }>;
  requestState?: string;
}

/** Declares on a request that the client supports elicitation. A server may not ask anything otherwise. */
const ELICITATION_META = {
  "io.modelcontextprotocol/clientCapabilities": { elicitation: { form: {}, url: {} } },
};
/**
 * As in the SDK: the most retries of one call, and the pause after a round in which the server asked nothing.
 */
const MAX_ROUNDS = 10;
const PAUSE_MS = 250;

/**
 * Calls a tool, and retries with the user's answers for as long as the server requires input:
 * https://modelcontextprotocol.io/specification/2026-07-28/basic/patterns/mrtr
 */
async function callInRounds(
  client: SdkClient,
  call: ToolCall,
  options: RequestOptions,
  askUser: NonNullable<RequestOptions["askUser"]>,
): Promise<ToolResult> {
  let retryParams = {};
  for (let round = 0; round <= MAX_ROUNDS; round++) {
    const result: ToolResult & InputRequired = await client.callTool(
      { ...call, ...retryParams, _meta: ELICITATION_META },
      { ...options, allowInputRequired: true },
    );
    if (result.resultType !== "input_required") return result;
    const asked = Object.entries(result.inputRequests ?? {}).map(([key, { params }]) => [key, params]);
    const questions: ElicitationQuestions = {
      server: client.getServerVersion()?.name ?? "",
      tool: call.name,
      arguments: call.arguments,
      requests: Object.fromEntries(asked),
    };
    if (asked.length === 0) await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
    retryParams = {
      requestState: result.requestState,
      ...(asked.length > 0 && { inputResponses: await askUser(questions) }),
    };
  }
  throw new RangeError(`The server still asks for input after ${MAX_ROUNDS} rounds`);
}
