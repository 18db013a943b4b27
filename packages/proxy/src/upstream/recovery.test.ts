import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { configFile, eventually, HELLO, isRunning, RAW, rawHost, serverEntry } from "@toolpipe/fixtures/cli";
import { makeClient, script } from "@toolpipe/fixtures/connect";
import { scratch } from "@toolpipe/fixtures/helpers";
import { bareHost, greeted, proxyOf, rawServer } from "@toolpipe/fixtures/library";
import { describe, expect, onTestFinished, test } from "vitest";

const SETTINGS = {
  initialize: { capabilities: { tools: { listChanged: true }, resources: { subscribe: true }, logging: {} } },
  "logging/setLevel": {},
  "resources/subscribe": {},
  "resources/unsubscribe": {},
};
const line = (message) => JSON.stringify({ jsonrpc: "2.0", ...message });

describe("a server that dies", () => {
  test("fails its pending call, and its successor is told what the host had set up", async () => {
    const host = await greeted(proxyOf({ a: rawServer(SETTINGS) }));
    await host.ask("logging/setLevel", { level: "debug" });
    await host.ask("logging/setLevel", { level: "error" });
    for (const uri of ["x://kept", "x://dropped"]) await host.ask("resources/subscribe", { uri });
    await host.ask("resources/unsubscribe", { uri: "x://dropped" });
    const before = await host.said("about");

    const { error } = await host.call("die");
    expect(error.message).toMatch(/was killed by SIGKILL. The tool may have run/);
    expect(error.data).toEqual({ "toolpipe/reached": true });
    expect((await host.call("received")).error.message).toContain("is started again");
    expect((await host.said("received")).map(({ method, params }) => [method, params])).toEqual([
      ["initialize", HELLO],
      ["notifications/initialized", undefined],
      ["resources/subscribe", { uri: "x://kept" }],
      ["logging/setLevel", { level: "error" }],
    ]);
    expect((await host.said("about")).pid).not.toBe(before.pid);
    expect(host.heard.map(({ method }) => method)).toEqual(["notifications/tools/list_changed"]);
  });

  test("is started again any number of times while it serves calls in between", async () => {
    const host = await greeted(proxyOf({ a: rawServer() }, { maxRestarts: 1 }));
    for (let round = 0; round < 3; round++) {
      await host.call("die");
      if (round > 0) expect((await host.call("echo")).error.message).toContain("is started again");
      expect(await host.said("text", { length: 1 })).toBe("x");
    }
  });

  test("is given up after longer and longer pauses, and the proxy then ends", async () => {
    const BROKEN = join(await scratch(onTestFinished), "broken");
    const host = rawHost(["--config", await configFile({ maxRestarts: 3 }), "--", ...RAW], {
      env: { BROKEN },
    });
    await host.ask("initialize", HELLO);
    await writeFile(BROKEN, "");
    await host.call("die");
    expect((await host.call("echo")).error.message).toMatch(
      /exited with code 7, after 3 restarts in a row. The tool did not run/,
    );
    expect(await host.exited).toBe(1);
    expect(host.stderr.match(/\d+ ms/g)).toEqual(["100 ms", "200 ms", "400 ms"]);
  });

  test("withdraws its questions, and a late answer to one doesn't reach its successor", async () => {
    const host = await greeted(proxyOf({ a: rawServer() }));
    const questionAt = (index) => eventually(() => host.heardOf("roots/list")[index].id);
    const first = host.call("ask", { method: "roots/list" });
    const stale = await questionAt(0);
    await Promise.all([host.call("die"), first]);
    expect(host.heardOf("notifications/cancelled")[0].params.requestId).toBe(stale);

    const second = host.said("ask", { method: "roots/list" });
    const fresh = await questionAt(1);
    await host.send({ id: stale, result: { for: "the dead" } });
    await host.send({ id: fresh, result: { for: "the living" } });
    expect(await second).toMatchObject({ id: 0, result: { for: "the living" } });
  });

  test("on the stateless era, gets its subscriptions again, and the host hears that its tools may have changed", async () => {
    const client = makeClient({ sdk: "v2", era: 2026 });
    let changes = 0;
    client.setNotificationHandler("notifications/tools/list_changed", () => changes++);
    const journal = join(await scratch(onTestFinished), "journal");
    const proxy = proxyOf({
      a: serverEntry([process.execPath, script("journal-server.js"), journal, "stdio"]),
    });
    await client.connect(proxy.transport());
    const { honoredFilter } = await client.listen({ toolsListChanged: true });
    process.kill(Number((await readFile(journal, "utf8")).slice("pid ".length)), "SIGKILL");
    await eventually(() => expect([honoredFilter, changes]).toEqual([{ toolsListChanged: true }, 1]));
  });

  test("leaves none of its own children behind", async () => {
    const host = await greeted(proxyOf({ a: rawServer() }));
    const [, inGroup, outside] = await host.said("stubborn");
    onTestFinished(() => process.kill(outside, "SIGKILL"));
    await host.call("die");
    await host.ask("ping");
    expect(isRunning(inGroup)).toBe(false);
  });
});

describe("on stdio", () => {
  test("an error with no id fails the request that no other answer comes for", async () => {
    const host = await greeted(proxyOf({ a: rawServer() }));
    const error = { code: -32603, message: "the cellar is locked" };
    const [slow, failed] = await Promise.all([
      host.said("notify", { afterMs: 100 }),
      host.call("raw", { line: line({ id: null, error }) }),
    ]);
    expect(slow).toBe("sent");
    expect(failed.error.message).toContain("the cellar is locked. The tool may have run");
  });

  test("such a reply to a notification fails no request", async () => {
    const host = await greeted(proxyOf({ a: rawServer() }));
    const messages = [{ id: null, error: { code: -32601, message: "Method not found" } }];
    expect(await host.said("notify", { messages, afterMs: 600 })).toBe("sent");
  });

  test.each([[[]], [["--use", "none"]]])(
    "a second request under an id is refused, and the first is answered (%j)",
    async (options) => {
      const host = rawHost([...options, "--", ...RAW]);
      const request = (name, args) =>
        line({ id: 7, method: "tools/call", params: { name, arguments: args } });
      await host.exchange(7, `${request("notify", { afterMs: 100 })}\n${request("die")}`);
      await eventually(() => expect(host.lines).toHaveLength(2));
      expect(host.lines).toEqual([
        expect.stringContaining("The id is in use"),
        expect.stringContaining("sent"),
      ]);
    },
  );

  test.each([
    ["alone", {}, ""],
    ["among others", { b: rawServer() }, "a__"],
    ["shared", { a: rawServer({}, { shared: true }) }, ""],
  ])("no value in the place of an id, a method or a name ends the proxy (%s)", async (_, others, prefix) => {
    const odd = { toString: 1, valueOf: 1 };
    const lists = {
      "resources/list": { resources: [{ uri: odd }, null] },
      "prompts/list": { prompts: [{ name: odd }] },
    };
    const initialize = {
      protocolVersion: odd,
      instructions: odd,
      capabilities: { tools: odd, prompts: {}, resources: {} },
    };
    const host = await greeted(proxyOf({ a: rawServer({ initialize, ...lists }), ...others }));
    const messages = [odd, [odd], true, null].flatMap((value) => [
      { id: value, result: {} },
      { id: value, method: "ping" },
      { id: 99, method: value },
      { id: 99, result: value },
      { id: 99, error: { message: value, code: value, data: value } },
      { method: "notifications/cancelled", params: { requestId: value } },
      { method: "notifications/progress", params: { progressToken: value } },
      { method: "notifications/tasks", params: { taskId: value, result: value } },
      { method: "notifications/resources/updated", params: { uri: value, _meta: value } },
      {
        method: "notifications/message",
        params: { _meta: { "io.modelcontextprotocol/subscriptionId": value } },
      },
      { method: "notifications/message", params: value },
    ]);
    expect(await host.said(`${prefix}notify`, { messages })).toBe("sent");
    for (const method of Object.keys(lists)) expect(await host.ask(method)).toHaveProperty("id");
    for (const result of [
      odd,
      null,
      1,
      { content: odd, task: odd, _meta: odd },
      { content: [null], _meta: 1 },
    ]) {
      const answer = await host.call(`${prefix}raw`, {
        line: line({ id: "$ID", result }).replace('"$ID"', "$$ID"),
      });
      expect(answer.result ?? answer.error.data.result).toEqual(result ?? {});
    }
  });

  test("calls wait for a server that doesn't read, and those that it never got did not run", async () => {
    const host = await greeted(proxyOf({ deaf: rawServer(), well: rawServer() }, { maxRestarts: 0 }));
    const pid = await host.said("deaf__freeze", { ms: 60_000 });
    const waiting = [1, 2, 3].map(() => host.call("deaf__echo", { text: "x".repeat(2_000_000) }));
    expect(await host.said("well__text", { length: 1 })).toBe("x");
    process.kill(pid, "SIGKILL");
    expect(
      (await Promise.all(waiting)).map(({ error }) => /may have run|did not run/.exec(error.message)[0]),
    ).toEqual(["may have run", "did not run", "did not run"]);
  });

  test("a call that is cancelled while it waits never runs", async () => {
    const host = await bareHost(proxyOf({ a: rawServer() }));
    const pid = await host.said("freeze", { ms: 300 });
    host.call("echo", { text: "x".repeat(2_000_000) });
    host.call("die", {}, "doomed");
    await host.send({ method: "notifications/cancelled", params: { requestId: "doomed" } });
    expect((await host.said("about")).pid).toBe(pid);
  });
});
