import { setMaxListeners } from "node:events";
import {
  CreateMessageRequestSchema,
  ElicitRequestSchema,
  ListToolsResultSchema,
} from "@modelcontextprotocol/sdk/types.js";
import { callTool, makeClient, script, serve, stdio } from "@toolpipe/fixtures/connect";
import { matrixPipeline, matrixTools } from "@toolpipe/fixtures/matrix";
import { RICH, text } from "@toolpipe/fixtures/results";
import { makeServer } from "@toolpipe/fixtures/servers";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";

// The SDKs' stdio transports add a listener for each write that has to wait.
setMaxListeners(2000);

// On SDK v2, `serveStdio` serves stdio, and also the in-memory transport for protocol version 2026-07-28.
const CELLS = [
  ...["memory", "stdio", "http", "sse"].map((transport) => ({ sdk: "v1", era: 2025, transport })),
  ...["memory", "stdio", "http", "createMcpHandler"].map((transport) => ({
    sdk: "v2",
    era: 2025,
    transport,
  })),
  ...["memory", "stdio", "createMcpHandler"].map((transport) => ({ sdk: "v2", era: 2026, transport })),
].flatMap((cell) => ["McpServer", "Server"].map((api) => ({ ...cell, api })));

const TOOLS = Object.keys(matrixTools());

async function open(cell, position) {
  const client = makeClient(cell, { capabilities: { elicitation: { form: {} }, sampling: {} } });
  const [elicit, sample] =
    cell.sdk === "v1"
      ? [ElicitRequestSchema, CreateMessageRequestSchema]
      : ["elicitation/create", "sampling/createMessage"];
  client.setRequestHandler(elicit, () => ({ action: "accept", content: { loaf: "rye" } }));
  client.setRequestHandler(sample, () => ({
    role: "assistant",
    model: "stand-in",
    content: text("Borodinsky"),
  }));

  const [pipe, tools] = [matrixPipeline(), matrixTools()];
  const factory = () =>
    position === "server" ? pipe.attach(makeServer(cell, tools)) : makeServer(cell, tools);
  const { transport, stop } =
    cell.transport === "stdio"
      ? {
          transport: stdio(cell, [script("matrix-server.js"), cell.sdk, cell.api, position]),
          stop: () => process.kill(transport.pid, "SIGKILL"),
        }
      : await serve(cell, factory);
  await (position === "client" ? pipe.attach(client) : client).connect(transport);

  const call = (name, args = {}, options = {}) => callTool(client, { name, arguments: args }, options);
  const said = async (...args) => JSON.parse((await call(...args)).content[0].text);
  return { client, call, said, stop };
}

describe.each(CELLS)("$sdk $api, $era, $transport", (cell) => {
  // A stateless server of the 2025 protocol is gone by the time that the client's cancellation, or its
  // response to the server's request, arrives.
  const hasBackChannel = cell.era === 2026 || cell.transport !== "createMcpHandler";
  const bare = {};

  // The position "nowhere" has no pipeline. It shows that the behaviour expected in the other positions is
  // what the SDKs do by themselves.
  describe.each(["nowhere", "server", "client"])("attached to: %s", (position) => {
    let peer;
    beforeAll(async () => {
      peer = await open(cell, position);
      if (position !== "nowhere") return;
      for (const name of ["rich", "failing"]) bare[name] = await peer.call(name);
    });
    afterAll(async () => {
      await peer.client.close();
      if (cell.transport !== "stdio") await peer.stop();
    });

    test("every block type, annotations, _meta, isError and structured content arrive", async () => {
      expect(await peer.call("rich")).toMatchObject(RICH);
      expect(await peer.call("rich")).toEqual(bare.rich);
      expect(await peer.call("failing")).toEqual({ ...bare.failing, isError: true });
    });

    if (position !== "nowhere") {
      test("a call and a result built from scratch are valid", async () => {
        expect(await peer.call("empty", { stage: "rebuild" })).toEqual(bare.rich);
        expect(await peer.call("empty", { stage: "answer" })).toMatchObject(RICH);
      });

      test("a stage knows its context, and sees no per-hop field", async () => {
        const knowsClient = position === "client" || hasBackChannel;
        expect(await peer.said("gather", { stage: "describe" }, { onprogress() {} })).toEqual({
          side: position,
          protocolVersion: cell.era === 2026 ? "2026-07-28" : "2025-11-25",
          client: knowsClient ? "test-client" : undefined,
          tool: "gather",
          count: TOOLS.length,
        });
      });

      test("progress arrives from both runs when next is called twice", async () => {
        const steps = [];
        await peer.call(
          "progress",
          { stage: "twice" },
          { onprogress: ({ progress }) => steps.push(progress) },
        );
        expect(steps).toEqual([1, 2, 3, 1, 2, 3]);
      });
    }

    test("progress arrives in order, also for a call built from scratch", async () => {
      const steps = [];
      await peer.call(
        "progress",
        { stage: "rebuild" },
        { onprogress: ({ progress }) => steps.push(progress) },
      );
      expect(steps).toEqual([1, 2, 3]);
    });

    test("the listing comes in the same pages", async () => {
      const pages = [];
      let cursor;
      do {
        const page = await peer.client.request(
          { method: "tools/list", params: { cursor } },
          ...(cell.sdk === "v1" ? [ListToolsResultSchema] : []),
        );
        pages.push(page.tools.map(({ name }) => name));
        cursor = page.nextCursor;
      } while (cursor);
      expect(pages.flat()).toEqual(TOOLS);
      expect(pages).toHaveLength(cell.api === "Server" ? 3 : 1);
    });

    if (cell.api === "Server") {
      test("a JSON-RPC error keeps its code, message and data", async () => {
        const message = cell.sdk === "v1" ? "MCP error -32050: No flour" : "No flour";
        await expect(peer.call("refuse")).rejects.toMatchObject({
          code: -32050,
          message,
          data: { shelf: 4 },
        });
      });
    }

    if (hasBackChannel) {
      test("a cancellation reaches the tool", async () => {
        const controller = new AbortController();
        const hanging = peer.call(
          "hang",
          {},
          { signal: controller.signal, onprogress: () => controller.abort("enough") },
        );
        await expect(hanging).rejects.toThrow("enough");
        await vi.waitFor(async () => expect(await peer.said("cancelled")).toBe(1), 10_000);
      });
    }

    if (cell.era === 2025 && hasBackChannel) {
      test("the tool can elicit and sample during the call", async () => {
        expect(await peer.said("ask")).toEqual(["rye", "Borodinsky"]);
      });
    }

    if (cell.era === 2026) {
      test("input_required rounds complete, also for a call built from scratch", async () => {
        expect(await peer.said("rounds")).toBe("ryerye");
        const rebuilt = await peer.call("rounds", { stage: "rebuild" });
        expect(rebuilt.content).toEqual(position === "nowhere" ? [text('"ryerye"')] : RICH.content);
      });
    }

    // Over HTTP each call holds a socket, and many systems allow a process only 1,024 of them.
    const count = ["memory", "stdio"].includes(cell.transport) ? 1000 : 50;
    test(`${count} concurrent calls, answered last first, each get their own result`, async () => {
      const numbers = Array.from({ length: count }, (_, n) => n);
      expect(await Promise.all(numbers.map((n) => peer.said("gather", { n, of: count })))).toEqual(numbers);
    });

    // Over HTTP, the SDKs notice a dead peer only when their timeout expires.
    if (["memory", "stdio"].includes(cell.transport)) {
      test("a peer that dies mid-call fails the call at once", async () => {
        await expect(peer.call("hang", {}, { onprogress: () => peer.stop() })).rejects.toThrow(
          "Connection closed",
        );
      });
    }
  });
});
