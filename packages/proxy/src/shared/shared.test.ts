import { Server } from "@modelcontextprotocol/server";
import { eventually, isRunning } from "@toolpipe/fixtures/cli";
import { httpHandler } from "@toolpipe/fixtures/connect";
import { bareHost, greeted, logMessage, proxyOf, rawServer, serving } from "@toolpipe/fixtures/library";
import { expect, test } from "vitest";
import { Multiplexer } from "./multiplexer.js";

const SAMPLES = { capabilities: { sampling: {} } };
const SETTINGS = { "logging/setLevel": {}, "resources/subscribe": {}, "resources/unsubscribe": {} };
const progress = (progressToken, step) => ({
  method: "notifications/progress",
  params: { progressToken, progress: step },
});
const dataOf = (host) => host.heardOf("notifications/message").map(({ params }) => params.data);

async function team(answers, hellos = [SAMPLES, SAMPLES], options) {
  const proxy = proxyOf({ a: rawServer(answers, { shared: true }) }, options);
  return Object.assign(await Promise.all(hellos.map((hello) => greeted(proxy, hello))), { proxy });
}

test("sessions have one process and one handshake, each in its own revision, and it outlives them", async () => {
  const hosts = await team({}, [{}, { protocolVersion: "2025-03-26" }]);
  const [ann, bob] = hosts;
  expect(hosts.map(({ greeting }) => greeting.protocolVersion)).toEqual(["2025-11-25", "2025-03-26"]);
  const { pid } = await ann.said("about");
  expect((await bob.said("received")).map(({ method }) => method)).toEqual([
    "initialize",
    "notifications/initialized",
  ]);
  const hung = ann.call("hang");
  await Promise.all([ann.close(), bob.close()]);
  expect((await hung).error.message).toContain("may have run");
  expect(await (await greeted(hosts.proxy)).said("about")).toMatchObject({
    pid,
    cancelled: [expect.any(Number)],
  });
  await hosts.proxy.close();
  expect(isRunning(pid)).toBe(false);
});

test("the same ids and tokens keep answers, progress and cancellations apart", async () => {
  const hosts = await team();
  const [ann, bob] = hosts;
  const echo = async (host) =>
    JSON.parse(
      (await host.ask("tools/call", { name: "echo", _meta: { progressToken: "t" } }, "x")).result.content[0]
        .text,
    );
  expect(
    new Set((await Promise.all(hosts.map(echo))).map(({ params }) => params._meta.progressToken)).size,
  ).toBe(2);

  // The proxy numbers the requests, and has now had two.
  const slow = (host, token, step) =>
    host.ask(
      "tools/call",
      {
        name: "notify",
        arguments: { messages: [progress(token, step)], beforeMs: 100 },
        _meta: { progressToken: "t" },
      },
      1,
    );
  const answer = slow(ann, 3, 30);
  slow(bob, 4, 40);
  await bob.send({ method: "notifications/cancelled", params: { requestId: 1 } });
  expect(await answer).toHaveProperty("result");
  expect((await bob.said("about")).cancelled).toEqual([4]);
  expect(hosts.map(({ heard }) => heard)).toMatchObject([[progress("t", 30)], []]);
});

test("a server's cancellation of its own request ends no call that has the same number", async () => {
  const [ann] = await team();
  const messages = [{ method: "notifications/cancelled", params: { requestId: 1 } }];
  expect(await ann.said("notify", { messages })).toBe("sent");
  expect(ann.heard).toEqual([]);
});

test("a call that was cancelled doesn't keep its client in memory", async () => {
  const multiplexer = new Multiplexer(() => {});
  const gone = ((client) => {
    multiplexer.join(client);
    multiplexer.fromClient(client, { id: 1, method: "tools/call" });
    multiplexer.leave(client);
    return new WeakRef(client);
  })({ onMessage() {} });
  await new Promise(setImmediate);
  globalThis.gc();
  expect([gone.deref(), multiplexer.isIdle]).toEqual([undefined, true]);
});

test("a server's request reaches the one client that can have caused it, and no other may answer it", async () => {
  const [ann, bob, cid] = await team({}, [SAMPLES, SAMPLES, {}]);
  const SAMPLE = { method: "sampling/createMessage", params: {} };
  const asking = bob.said("ask", SAMPLE);
  const id = await eventually(() => bob.heard[0].id);
  await ann.send({ id, result: { by: "ann" } });
  await bob.send({ id, result: { by: "bob" } });
  expect((await asking).result).toEqual({ by: "bob" });

  expect((await cid.said("ask", SAMPLE)).error.code).toBe(-32601);
  expect((await ann.said("ask", { method: "roots/list" })).error.code).toBe(-32601);
  bob.call("hang");
  expect((await ann.said("ask", SAMPLE)).error.message).toContain("can't tell which client");
  expect([ann.heard, bob.heard.length, cid.heard]).toEqual([[], 1, []]);
});

test("log messages go to their client at its own level, and to none after it has left", async () => {
  const hosts = await team(SETTINGS);
  const [ann, bob] = hosts;
  await bob.ask("logging/setLevel", { level: "error" });
  for (const [name, host] of Object.entries({ ann, bob }))
    await host.call("notify", {
      messages: [logMessage(`${name} info`), logMessage(`${name} error`, "error")],
    });
  bob.call("notify", { messages: [logMessage("bob's secret", "error")], beforeMs: 100, afterMs: 200 });
  await bob.close();
  await ann.call("notify", { afterMs: 200 });
  expect(hosts.map(dataOf)).toEqual([["ann info", "ann error"], ["bob error"]]);
  expect(hosts.proxy.logged).toEqual([expect.stringContaining("can't tell which client")]);
});

test("a remote server's stream says whose each message is, with any number of calls open", async () => {
  const { url } = await serving(
    httpHandler({ transport: "http" }, () => {
      const server = new Server({ name: "a", version: "1" }, { capabilities: { tools: {}, logging: {} } });
      server.setRequestHandler("tools/call", async ({ params }, { mcpReq }) => {
        await mcpReq.notify(logMessage(params.name));
        await new Promise((resolve) => setTimeout(resolve, 50));
        return { content: [] };
      });
      return server;
    }),
  );
  const proxy = proxyOf({ a: { url, shared: true } });
  const hosts = [await greeted(proxy), await greeted(proxy)];
  await Promise.all(hosts.map((host, index) => host.call(`tool ${index}`)));
  expect(hosts.map(dataOf)).toEqual([["tool 0"], ["tool 1"]]);
});

test("updates go to subscribers and changes to all, also after a restart", async () => {
  const hosts = await team(SETTINGS, [{}, {}, {}]);
  const [ann, bob, cid] = hosts;
  for (const host of [ann, bob]) await host.ask("resources/subscribe", { uri: "x://menu" });
  await ann.ask("resources/unsubscribe", { uri: "x://menu" });
  await cid.call("die");
  const messages = [
    { method: "notifications/resources/updated", params: { uri: "x://menu" } },
    { method: "notifications/tools/list_changed" },
  ];
  await cid.call("notify", { messages });
  expect(hosts.map(({ heard }) => heard)).toMatchObject([messages.slice(1), messages, messages.slice(1)]);
  await bob.close();
  expect((await cid.said("received")).slice(2).map(({ method }) => method)).toEqual([
    "resources/subscribe",
    "resources/unsubscribe",
  ]);
});

test("a task is its client's alone", async () => {
  const hosts = await team({ "tasks/get": {}, "tasks/list": { tasks: [{ taskId: "1" }] } });
  const [ann, bob] = hosts;
  await ann.call("raw", { line: '{"jsonrpc":"2.0","id":$ID,"result":{"task":{"taskId":"1"}}}' });
  await bob.call("notify", { messages: [{ method: "notifications/tasks/status", params: { taskId: "1" } }] });
  const view = async (host) => [
    (await host.ask("tasks/list")).result.tasks.length,
    (await host.ask("tasks/get", { taskId: "1" })).error?.message,
    host.heard.length,
  ];
  expect(await Promise.all(hosts.map(view))).toEqual([
    [1, undefined, 1],
    [0, "Task not found", 0],
  ]);
});

test("once it is given up its sessions end, and the next gets a new process", async () => {
  const hosts = await team({}, [{}, {}], { maxRestarts: 0 });
  await hosts[0].call("die");
  await Promise.all(hosts.map(({ closed }) => closed));
  expect(await (await greeted(hosts.proxy)).said("text", { length: 1 })).toBe("x");
});

test("a host that probes for the stateless era in vain goes on in the sessions' process", async () => {
  const hosts = await team({}, [{}]);
  const late = await bareHost(hosts.proxy);
  const _meta = { "io.modelcontextprotocol/protocolVersion": "2026-07-28" };
  const probed = JSON.parse(
    (await late.ask("tools/call", { name: "about", _meta })).result.content[0].text,
  ).pid;
  await late.ask("initialize", {});
  expect((await late.said("about")).pid).toBe((await hosts[0].said("about")).pid);
  await eventually(() => expect(isRunning(probed)).toBe(false));
});
