import { UriTemplate } from "@modelcontextprotocol/server";
import { pipeline } from "@toolpipe/core";
import { SEEDED } from "@toolpipe/fixtures/arbitraries";
import { eventually } from "@toolpipe/fixtures/cli";
import { httpHandler, makeClient } from "@toolpipe/fixtures/connect";
import { bareHost, DISCOVERY, greeted, proxyOf, rawServer, serving } from "@toolpipe/fixtures/library";
import { text } from "@toolpipe/fixtures/results";
import { makeServer } from "@toolpipe/fixtures/servers";
import { forHost } from "@toolpipe/hosts";
import fc from "fast-check";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { matchesTemplate } from "./templates.js";

const reply = (result) => ({ line: `{"jsonrpc":"2.0","id":$ID,"result":${JSON.stringify(result)}}` });

describe("resources", () => {
  /** It answers every read, as a careless server does. */
  const withResources = (from, templates, resources = []) =>
    rawServer({
      initialize: { capabilities: { tools: {}, resources: {} } },
      "resources/list": { resources: resources.map((uri) => ({ uri, name: uri })) },
      "resources/templates/list": {
        resourceTemplates: templates.map((uriTemplate) => ({ uriTemplate, name: "t" })),
      },
      "resources/read": { from },
    });

  test("go to the server that lists them, has their template or linked to them, also before any listing", async () => {
    const host = await greeted(
      proxyOf({
        a: withResources("a", ["db://{table}", "notes://{+path}"]),
        b: withResources("b", ["db://{table}/{id}{?fields}", "notes://shared/{name}"], ["db://listed"]),
      }),
    );
    const readerOf = async (uri) => (await host.ask("resources/read", { uri })).result.from;
    const uris = [
      "db://loaves/7?fields=name",
      "db://loaves",
      "db://listed",
      "notes://shared/x",
      "notes://own/x",
    ];
    expect(await Promise.all(uris.map(readerOf))).toEqual(["b", "a", "b", "b", "a"]);
    await host.call("b__raw", reply({ content: [{ type: "resource_link", uri: "once://1", name: "1" }] }));
    expect(await readerOf("once://1")).toBe("b");
  });

  test("a template matches whatever the SDK expands it to", () => {
    const part = fc.constantFrom(
      "x://",
      "/",
      "a",
      ".",
      "{v}",
      "{w}",
      "{+v}",
      "{/w}",
      "{.v}",
      "{#w}",
      "{?v,w}",
    );
    fc.assert(
      fc.property(fc.array(part), fc.string(), fc.string(), (parts, v, w) => {
        const template = parts.join("");
        fc.pre(parts.filter((each) => each.startsWith("{?")).length < 2);
        expect(matchesTemplate(`s:${template}`, `s:${new UriTemplate(template).expand({ v, w })}`)).toBe(
          true,
        );
        expect(matchesTemplate(`s:${template}`, `t:${new UriTemplate(template).expand({ v, w })}`)).toBe(
          false,
        );
      }),
      SEEDED,
    );
  });
});

test("a task's requests go to its server, also where two use one id", async () => {
  const withTasks = (from) =>
    rawServer({
      initialize: { capabilities: { tools: {}, tasks: { list: {} } } },
      "tasks/get": { from, taskId: "1", status: "working" },
      "tasks/list": { tasks: [{ taskId: "1" }] },
    });
  const host = await greeted(proxyOf({ a: withTasks("a"), b: withTasks("b") }));
  const start = async (server) =>
    (await host.call(`${server}__raw`, reply({ task: { taskId: "1", status: "working" } }))).result.task
      .taskId;
  const ids = [await start("b"), await start("a")];
  expect(ids).toEqual(["1", "a__1"]);
  expect(
    await Promise.all(ids.map(async (taskId) => (await host.ask("tasks/get", { taskId })).result)),
  ).toMatchObject([
    { from: "b", taskId: "1", asked: { taskId: "1" } },
    { from: "a", taskId: "a__1", asked: { taskId: "1" } },
  ]);
  expect((await host.ask("tasks/list")).result.tasks).toEqual([{ taskId: "a__1" }, { taskId: "1" }]);
  await host.call("a__notify", {
    messages: [{ method: "notifications/tasks/status", params: { taskId: "1" } }],
  });
  expect(host.heard[0].params.taskId).toBe("a__1");
});

test("the host gets its own revision if a server agrees to it", async () => {
  const servers = {
    agrees: rawServer(),
    newer: rawServer({ initialize: { protocolVersion: "2025-11-25" } }),
  };
  expect((await greeted(proxyOf(servers), { protocolVersion: "2025-03-26" })).greeting.protocolVersion).toBe(
    "2025-03-26",
  );
});

describe("a widget's call by a tool's own name", () => {
  const tool = (name, ui) => ({ name, inputSchema: { type: "object" }, ...(ui && { _meta: { ui } }) });
  const listing = (...tools) => rawServer({ "tools/list": { tools } });
  const CHART = tool("chart", { resourceUri: "ui://chart" });

  test("reaches the server that has widgets, and gets its data whole", async () => {
    const servers = {
      plain: listing(tool("raw"), tool("echo")),
      charts: listing(CHART, tool("raw"), tool("about", { visibility: ["model"] })),
    };
    const host = await greeted(proxyOf(servers, { pipeline: forHost() }), {
      clientInfo: { name: "Visual Studio Code", version: "1" },
      capabilities: { extensions: { "io.modelcontextprotocol/ui": {} } },
    });
    const result = { content: [text("A chart")], structuredContent: { points: [1, 2] } };
    expect((await host.call("raw", reply(result))).result.structuredContent).toEqual({ points: [1, 2] });
    for (const name of ["echo", "about"])
      expect((await host.call(name)).error.message).toContain("No server has");
  });

  test("reaches a tool that is listed under an alias", async () => {
    const servers = {
      plain: listing(tool("echo")),
      a_server_with_a_name_that_takes_all_the_room: listing(CHART, tool("echo")),
    };
    const host = await greeted(proxyOf(servers, { pipeline: forHost("generic") }));
    expect((await host.said("echo", {})).params.name).toBe("echo");
  });

  test("is refused where it could mean two, or a stage hides the tool", async () => {
    const hides = {
      name: "hides",
      listTools: async (params, next) => ({
        tools: (await next(params)).tools.filter(({ name }) => name !== "a__die"),
      }),
    };
    const servers = { a: listing(CHART, tool("echo"), tool("die")), b: listing(CHART, tool("echo")) };
    const host = await greeted(proxyOf(servers, { pipeline: pipeline([hides]) }));
    expect((await host.call("echo")).error.message).toContain("could mean a__echo and b__echo");
    expect((await host.call("die")).error.message).toContain("No server has");
  });
});

describe("with a server that is out of reach", () => {
  /** Its connections are reset until `isUp` is set. */
  async function away(cell) {
    const handler = httpHandler(cell, () => makeServer(cell, { bake: () => ({ content: [] }) }));
    const state = await serving((request, response) =>
      state.isUp ? handler(request, response) : response.destroy(),
    );
    return state;
  }
  const serversIn = async (client) => [
    ...new Set((await client.listTools()).tools.map(({ name }) => name.split("__")[0])),
  ];

  test.each([
    [{ sdk: "v1", transport: "http" }, undefined],
    [{ sdk: "v1", transport: "sse" }, "sse"],
    [{ sdk: "v2", transport: "createMcpHandler", era: 2026 }, undefined],
  ])("the others are served, and its tools are announced when it comes (%j)", async (cell, type) => {
    const remote = await away(cell);
    const near = rawServer({ "server/discover": DISCOVERY });
    const broken = { command: process.execPath, args: ["-e", "process.exit(1)"] };
    const client = makeClient({ ...cell, sdk: "v2" });
    let changes = 0;
    client.setNotificationHandler("notifications/tools/list_changed", () => changes++);
    await client.connect(
      proxyOf(
        { near, far: { url: remote.url, type }, broken, missing: { command: "no-such-server" } },
        { pipeline: forHost() },
      ).transport(),
    );
    expect(client.getNegotiatedProtocolVersion()).toBe(cell.era ? "2026-07-28" : "2025-11-25");
    if (cell.era) await client.listen({ toolsListChanged: true });
    expect(await serversIn(client)).toEqual(["near"]);

    changes = 0;
    remote.isUp = true;
    await eventually(() => expect(changes).toBeGreaterThan(0));
    expect(await serversIn(client)).toEqual(["near", "far"]);
    expect((await client.callTool({ name: "far__bake", arguments: {} })).content).toEqual([]);
  });
});

test("on the stateless era, a subscriber hears of a server that has gone", async () => {
  const host = await bareHost(
    proxyOf(
      { a: rawServer(), b: rawServer({ "subscriptions/listen": { afterMs: 60_000 } }) },
      { maxRestarts: 0 },
    ),
  );
  await host.send({
    id: "s",
    method: "subscriptions/listen",
    params: { notifications: { toolsListChanged: true } },
  });
  await host.call("a__die");
  await eventually(() =>
    expect(host.heard.slice(1)).toMatchObject([
      {
        method: "notifications/tools/list_changed",
        params: { _meta: { "io.modelcontextprotocol/subscriptionId": "s" } },
      },
    ]),
  );
  process.kill((await host.said("b__about")).pid);
});

test("stateless clients get a server back that was given up, since they can't open a new session", async () => {
  vi.useFakeTimers({ toFake: ["performance"] });
  onTestFinished(vi.useRealTimers);
  const host = await bareHost(proxyOf({ a: rawServer(), b: rawServer() }, { maxRestarts: 0 }));
  const call = (name) =>
    host.ask("tools/call", { name, _meta: { "io.modelcontextprotocol/protocolVersion": "2026-07-28" } });
  await call("a__die");
  expect((await call("a__echo")).error.message).toContain("was killed by SIGKILL. The tool did not run");
  vi.advanceTimersByTime(30_000);
  expect(await call("a__echo")).toHaveProperty("result");
});
