// Tests the approval example from the guide to writing middleware. It uses real clients of the 2025 and 2026
// protocol versions, and tries the pipeline in every position where it can be attached.
import { join } from "node:path";
import { pipeline } from "@toolpipe/core";
import { checkMiddleware } from "@toolpipe/core/testing";
import { metaTools } from "@toolpipe/envelope";
import { CELLS } from "@toolpipe/fixtures/cells";
import { configFile, proxied, serverEntry } from "@toolpipe/fixtures/cli";
import { callTool, connect, makeClient, script } from "@toolpipe/fixtures/connect";
import { ROOT } from "@toolpipe/fixtures/helpers";
import { orderTools } from "@toolpipe/fixtures/orders";
import { makeServer } from "@toolpipe/fixtures/servers";
import { clientWithUser } from "@toolpipe/fixtures/user";
import { describe, expect, onTestFinished, test } from "vitest";
import approval from "../examples/dist/approval.js";

const pipe = () => pipeline([approval({ tools: "delete_*" })]);
const said = async (client, name, args = {}, options = {}) =>
  (await callTool(client, { name, arguments: args }, options)).content[0].text;

async function inProcess(cell, client) {
  const tools = orderTools(cell.sdk);
  const factory = () => {
    if (cell.side !== "wrapHandler") return makeServer(cell, tools);
    const server = makeServer(cell, {});
    const register = server.registerTool.bind(server);
    server.registerTool = (name, config, callback) =>
      register(name, config, pipe().wrapHandler(callback, { name }));
    return makeServer(cell, tools, server);
  };
  const where = { server: { onServer: pipe() }, client: { onClient: pipe() } }[cell.side];
  await connect(cell, factory, { ...where, client });
  onTestFinished(() => client.close());
  return client;
}

async function throughProxy(cell, client) {
  const plugin = join(ROOT, "examples/dist/approval.js");
  const config = {
    mcpServers: { shop: serverEntry([process.execPath, script("orders-server.js")]) },
    use: [{ [plugin]: { tools: "delete_*" } }],
  };
  return proxied(cell, ["--config", await configFile(config)], client);
}

const CLIENTS = [{ sdk: "v1" }, { sdk: "v2" }, { sdk: "v2", era: 2026 }];
const PLACES = [
  ...CELLS.map((cell) => ({ ...cell, open: inProcess })),
  ...CELLS.filter(({ side }) => side === "server").map((cell) => ({
    ...cell,
    side: "wrapHandler",
    title: `in wrapHandler ${cell.title}`,
    open: inProcess,
  })),
  ...CLIENTS.flatMap((cell) =>
    ["stdio", "http"].map((front) => ({
      ...cell,
      front,
      title: `through the proxy on ${front}, to a ${cell.sdk} client of ${cell.era ?? 2025}`,
      open: throughProxy,
    })),
  ),
];

describe.each(PLACES)("$title", (cell) => {
  test("it asks, and obeys yes and no, also around a tool that asks", async () => {
    const client = await cell.open(cell, clientWithUser(cell));
    expect(await said(client, "delete_orders", { older: 5 })).toBe("Deleted 1");
    for (const action of ["decline", "cancel"]) {
      client.action = action;
      expect(await said(client, "delete_orders", { older: 5 })).toMatch(/not approved/);
    }
    expect(await said(client, "runs")).toBe("1");
    expect(client.asked.splice(0)).toEqual(Array(3).fill('Run delete_orders with {"older":5}?'));

    client.action = "accept";
    expect(await said(client, "delete_asking")).toBe("First? Second?");
    expect(client.asked).toEqual(["Run delete_asking with {}?", "First?", "Second?"]);
  });

  test("a client that can't ask gets an error, and the tool doesn't run", async () => {
    const client = await cell.open(cell, makeClient(cell));
    const result = await callTool(client, { name: "delete_orders", arguments: {} });
    expect(result).toMatchObject({
      isError: true,
      content: [{ text: expect.stringMatching(/ask|elicitation/) }],
    });
    expect(await said(client, "runs")).toBe("0");
  });
});

test.each(CLIENTS)("behind call_tool it asks about the hidden tool ($sdk $era)", async (cell) => {
  const client = clientWithUser(cell);
  const onServer = pipeline([metaTools(), pipe()]);
  await connect(cell, () => makeServer(cell, orderTools(cell.sdk)), { onServer, client });
  onTestFinished(() => client.close());
  expect(await said(client, "call_tool", { name: "delete_asking" })).toContain("First? Second?");
  expect(client.asked).toEqual(["Run delete_asking with {}?", "First?", "Second?"]);
});

test("it keeps the rules", () => checkMiddleware(approval(), { make: approval }));
