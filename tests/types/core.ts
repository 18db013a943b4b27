// Compiled by types.test.ts, and never run. It checks that core's types are assignable to and from those of
// both MCP SDKs.
import type * as client2 from "@modelcontextprotocol/client";
import type { Client } from "@modelcontextprotocol/sdk/client/index.js";
import type { AuthInfo as AuthInfo1 } from "@modelcontextprotocol/sdk/server/auth/types.js";
import type { Server } from "@modelcontextprotocol/sdk/server/index.js";
import type { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import type * as v1 from "@modelcontextprotocol/sdk/types.js";
import type * as v2 from "@modelcontextprotocol/server";
import { restoreAnnotations } from "@toolpipe/annotation-preserver";
import type * as core from "@toolpipe/core";
import { isComplete, pipeline } from "@toolpipe/core";
import { toToolOutput } from "@toolpipe/structured-merger";
import { z } from "zod";

/** Stands in for any value of type `T`. */
declare function a<T>(): T;

a<v1.CallToolResult>() satisfies core.ToolResult;
a<v2.CallToolResult>() satisfies core.ToolResult;
a<core.ToolResult>() satisfies v2.CallToolResult;
a<core.ToolResult<Record<string, unknown>>>() satisfies v1.CallToolResult;
// @ts-expect-error SDK v1 takes only objects as structured content
a<core.ToolResult>() satisfies v1.CallToolResult;

a<v1.ContentBlock | v2.ContentBlock>() satisfies core.ContentBlock;
a<core.ContentBlock>() satisfies v1.ContentBlock;
a<core.ContentBlock>() satisfies v2.ContentBlock;
a<v1.CallToolRequest["params"] | v2.CallToolRequest["params"]>() satisfies core.ToolCall;
a<core.ToolCall>() satisfies v1.CallToolRequest["params"];
a<core.ToolCall>() satisfies v2.CallToolRequest["params"];
a<v1.ListToolsResult | v2.ListToolsResult>() satisfies core.ListToolsResult;
a<core.Tool>() satisfies v2.Tool;
a<core.Tool & { outputSchema?: { type: "object" } }>() satisfies v1.Tool;
a<v1.ReadResourceResult | v2.ReadResourceResult>() satisfies core.ReadResourceResult;
a<core.ReadResourceResult>() satisfies v1.ReadResourceResult;
a<core.ReadResourceResult>() satisfies v2.ReadResourceResult;
a<AuthInfo1 | v2.AuthInfo>() satisfies core.AuthInfo;
a<core.AuthInfo>() satisfies AuthInfo1 & v2.AuthInfo;
a<v2.InputRequiredResult | v1.CreateTaskResult>() satisfies core.Outcome;

const pipe = pipeline([]);
pipe.attach(a<McpServer>()) satisfies McpServer;
pipe.attach(a<Server>()) satisfies Server;
pipe.attach(a<Client>()) satisfies Client;
pipe.attach(a<v2.McpServer>()) satisfies v2.McpServer;
pipe.attach(a<v2.Server>()) satisfies v2.Server;
pipe.attach(a<client2.Client>()) satisfies client2.Client;
pipe.wrapTransport(a<Transport>()) satisfies Transport;
pipe.wrapTransport(
  a<client2.StreamableHTTPClientTransport>(),
) satisfies client2.StreamableHTTPClientTransport;
// @ts-expect-error a transport is no server or client
pipe.attach(a<Transport>());

(await pipe.transform(a<v1.CallToolResult>())) satisfies v1.CallToolResult;
(await pipe.transform(a<v2.CallToolResult>())) satisfies v2.CallToolResult;
(await pipe.run({ name: "a" }, () => a<v1.CallToolResult>())) satisfies v1.CallToolResult;
(await pipe.run({ name: "a" }, async () => ({ content: [{ type: "text", text: "a" }] })))
  .content satisfies core.ContentBlock[];
restoreAnnotations(a<v1.CallToolResult>(), a<v2.CallToolResult>()) satisfies v1.CallToolResult;
toToolOutput(await a<Client>().callTool({ name: "a" }));

const outcome = await pipe.run({ name: "a" }, () => a<core.Outcome>());
// @ts-expect-error an outcome has to be checked first
outcome satisfies core.ToolResult;
if (isComplete(outcome)) outcome.content satisfies core.ContentBlock[];

// A wrapped callback still gets its arguments' types from the schema.
const inputSchema = z.object({ n: z.number() });
a<McpServer>().registerTool(
  "a",
  { inputSchema },
  pipe.wrapHandler(async ({ n }) => ({ content: [{ type: "text", text: n.toFixed() }] })),
);
a<v2.McpServer>().registerTool(
  "a",
  { inputSchema },
  pipe.wrapHandler(async ({ n }) => ({ content: [{ type: "text", text: n.toFixed() }] })),
);

pipeline([
  a<boolean>() && pipe,
  undefined,
  {
    name: "inline",
    callTool: (call, next, { signal }) => next(call, { signal }),
    notify(notification, { requestId, headers }) {
      console.error(notification.params, requestId, headers?.host);
    },
  },
  { name: "older", callTool: (call, next: (call: core.ToolCall) => Promise<core.Outcome>) => next(call) },
]);
declare class Session {
  connect(transport: Transport): Promise<void>;
}
pipe.attach(Session) satisfies typeof Session;

// A wrapped callback returns a promise of a result, whatever the callback itself returns.
pipe.wrapHandler((n: number) => ({ content: [], n }))(1) satisfies Promise<{ n: number }>;
pipe.wrapHandler(() => "Baked")() satisfies Promise<{ content: unknown[] }>;
