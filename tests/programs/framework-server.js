// A server built with a third-party MCP framework, to test that a pipeline can be attached to it. Its tool
// returns the secret in the variable KEY, which the pipeline has to redact.
// Usage: framework-server.js FRAMEWORK WAY PORT, where WAY selects how the pipeline is attached.
import { createServer } from "node:http";
import { budget } from "@toolpipe/budget";
import { pipeline } from "@toolpipe/core";
import { importFromPrograms } from "@toolpipe/fixtures/from-programs";
import { redact } from "@toolpipe/redact";
import { memoryStore } from "@toolpipe/store";
import approval from "../../examples/dist/approval.js";

importFromPrograms(
  /^(?:fastmcp|@mastra\/|mastra-mcp-1|mcp-handler|hono|@hono\/|@modelcontextprotocol\/|zod)/,
);

const [framework, way, port] = process.argv.slice(2);
const pipe = pipeline([redact()]);
const said = `The key is ${process.env.KEY}`;
const INFO = { name: "bakery", version: "1.0.0" };
const register = (server) =>
  server.registerTool("say", {}, () => ({ content: [{ type: "text", text: said }] }));
const serve = async (fetch) =>
  (await import("@hono/node-server")).serve({ fetch, port: Number(port), hostname: "127.0.0.1" });

async function mastra(name) {
  const [{ MCPServer }, { createTool }, { z }] = await Promise.all([
    import(name),
    import("@mastra/core/tools"),
    import("zod"),
  ]);
  const say = createTool({
    id: "say",
    description: "Says",
    inputSchema: z.object({}),
    execute: async () => said,
  });
  const server = new MCPServer({ ...INFO, tools: { say } });
  if (way === "attach") pipe.attach(server);
  if (way.startsWith("getServer")) pipe.attach(server.getServer());
  if (way.endsWith("stdio")) return server.startStdio();
  createServer((req, res) =>
    server.startHTTP({ url: new URL(req.url, "http://127.0.0.1"), httpPath: "/mcp", req, res }),
  ).listen(port, "127.0.0.1");
}

const frameworks = {
  async fastmcp() {
    const { FastMCP, FastMCPSession } = await import("fastmcp");
    const server = new FastMCP(INFO);
    const execute = async () => said;
    server.addTool({ name: "say", execute: way === "wrapHandler" ? pipe.wrapHandler(execute) : execute });
    if (way === "connect") {
      const { StdioServerTransport } = await import("@modelcontextprotocol/sdk/server/stdio.js");
      return pipe.attach(server).connect(new StdioServerTransport());
    }
    if (way === "attach") pipe.attach(server);
    else if (way !== "wrapHandler") pipe.attach(FastMCPSession);
    const httpStream = { port: Number(port), host: "127.0.0.1", stateless: way === "stateless" };
    await server.start(port ? { transportType: "httpStream", httpStream } : { transportType: "stdio" });
    if (way === "late") pipe.attach(server);
  },
  /**
   * A server that identifies users by their Authorization header. The tool `till` has its own pipeline, which
   * stores results, inside the one that redacts. The tool `stored` says whether the secret has reached the
   * store.
   */
  async "fastmcp with users"() {
    const { FastMCP, FastMCPSession } = await import("fastmcp");
    const server = new FastMCP({
      ...INFO,
      authenticate: async ({ headers }) => ({ user: headers.authorization }),
    });
    const cut = () => budget({ maxTokens: 1000, store });
    const store = memoryStore();
    const long = async () => `${said}\n`.repeat(2000);
    server.addTool({ name: "salaries", execute: long });
    server.addTool({ name: "till", execute: pipeline([cut()]).wrapHandler(long) });
    server.addTool({
      name: "stored",
      execute: async () => String(stored.some((data) => data.includes(process.env.KEY))),
    });
    const stored = [];
    const { put } = store;
    store.put = (entry, owner) => stored.push(Buffer.from(entry.data)) && put(entry, owner);
    pipeline([cut(), approval({ tools: "salaries" }), pipe]).attach(FastMCPSession);
    await server.start({
      transportType: "httpStream",
      httpStream: { port: Number(port), host: "127.0.0.1" },
    });
  },
  mastra: () => mastra("@mastra/mcp"),
  "mastra 1": () => mastra("mastra-mcp-1"),
  async "mcp-handler"() {
    const { createMcpHandler } = await import("mcp-handler");
    const handler = createMcpHandler((server) => {
      pipe.attach(server);
      register(server);
    });
    await serve(handler);
  },
  async "@hono/mcp"() {
    const [{ Hono }, { StreamableHTTPTransport }, { McpServer }] = await Promise.all([
      import("hono"),
      import("@hono/mcp"),
      import("@modelcontextprotocol/sdk/server/mcp.js"),
    ]);
    const [server, transport] = [new McpServer(INFO), new StreamableHTTPTransport()];
    register(server);
    await pipe.attach(server).connect(transport);
    await serve(new Hono().all("/mcp", (context) => transport.handleRequest(context)).fetch);
  },
};

await frameworks[framework]();
