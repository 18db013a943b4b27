import { pipeline } from "@toolpipe/core";
import { eventually, HELLO, RAW, rawHost } from "@toolpipe/fixtures/cli";
import { greeted, proxyOf, rawServer } from "@toolpipe/fixtures/library";
import { forHost } from "@toolpipe/hosts";
import { retry } from "@toolpipe/resilience";
import { describe, expect, test } from "vitest";

const REFUSED =
  /stopped and is started again, so what earlier calls had set up in its memory is gone.*The tool did not run\.$/;
const LISTING = {
  "tools/list": { tools: [{ name: "about", annotations: { readOnlyHint: true } }, { name: "echo" }] },
};
const SCRIPT = { callId: "exec-1", "x-codex-turn-metadata": {} };
const as = (name) => ({ clientInfo: { name, version: "1" } });

/** Kills the server between two calls, and waits until the proxy has noticed. */
async function kill(proxy, host, tool = "about") {
  const before = proxy.logged.length;
  process.kill((await host.said(tool)).pid, "SIGKILL");
  await eventually(() => expect(proxy.logged.slice(before).join()).toContain("it is started again"));
}

describe("after a server that has served a call is started again", () => {
  test.each([
    ["while it is starting", () => {}],
    ["once it is back", (proxy) => eventually(() => expect(proxy.logged.join()).toContain("is back"))],
  ])("the next call is refused once, %s, and retry doesn't repeat it", async (_, wait) => {
    const proxy = proxyOf({ a: rawServer() }, { pipeline: pipeline([retry({ delayMs: 1 })]) });
    const host = await greeted(proxy);
    await kill(proxy, host);
    await wait(proxy);
    const { error } = await host.call("echo");
    expect([error.message, error.data["toolpipe/reached"]]).toEqual([expect.stringMatching(REFUSED), false]);
    expect((await host.call("echo")).result.content).toHaveLength(1);
  });

  test("calls that come together are refused together", async () => {
    const proxy = proxyOf({ a: rawServer() });
    const host = await greeted(proxy);
    await kill(proxy, host);
    const answers = await Promise.all([host.call("echo"), host.call("echo"), host.call("echo")]);
    expect(answers.map(({ error }) => error?.message)).toEqual(Array(3).fill(expect.stringMatching(REFUSED)));
  });

  test("a call that was waiting for the old process doesn't run on the new one", async () => {
    const host = await greeted(proxyOf({ a: rawServer() }));
    const pid = await host.said("freeze", { ms: 20_000 });
    const filling = host.call("echo", { filler: "x".repeat(4_000_000) });
    const waiting = host.call("echo");
    await new Promise((resolve) => setTimeout(resolve, 100));
    process.kill(pid, "SIGKILL");
    expect((await filling).error.message).toContain("may have run");
    expect((await waiting).error.message).toMatch(REFUSED);
    expect((await host.call("echo")).result.content).toHaveLength(1);
  });

  test("a read-only tool runs with a note, and a tool that writes is still refused", async () => {
    const proxy = proxyOf({ a: rawServer(LISTING) });
    const host = await greeted(proxy);
    await host.ask("tools/list");
    await kill(proxy, host);
    expect((await host.call("about")).result.content[1].text).toMatch(
      /memory is gone\. This call ran without it/,
    );
    expect((await host.call("about")).result.content).toHaveLength(1);
    expect((await host.call("echo")).error.message).toMatch(REFUSED);
  });

  test("a script, which reads no note, gets that one as an error", async () => {
    const proxy = proxyOf({ a: rawServer(LISTING) }, { pipeline: forHost() });
    const host = await greeted(proxy, as("codex-mcp-client"));
    await host.ask("tools/list");
    await kill(proxy, host);
    const { result } = await host.ask("tools/call", { name: "about", arguments: {}, _meta: SCRIPT });
    expect([result.isError, result.content[0].text]).toEqual([
      true,
      expect.stringContaining("memory is gone"),
    ]);
  });

  test("each session that it had served is told, and no other session or server", async () => {
    const proxy = proxyOf({ a: rawServer({}, { shared: true }), b: rawServer() });
    const [first, second, idle] = [await greeted(proxy), await greeted(proxy), await greeted(proxy)];
    await Promise.all([second.call("a__echo"), first.call("b__echo")]);
    await kill(proxy, first, "a__about");
    expect((await first.call("b__echo")).result).toBeDefined();
    expect((await idle.call("a__echo")).result).toBeDefined();
    for (const host of [first, second]) expect((await host.call("a__echo")).error.message).toMatch(REFUSED);
  });
});

test("a server that dies before it has served a call has lost nothing", async () => {
  const host = await greeted(proxyOf({ a: rawServer() }));
  await host.call("die");
  expect((await host.call("echo")).result.content).toHaveLength(1);
});

describe("an answer with a line of a log inside a string", () => {
  const line = (member) => `{"jsonrpc":"2.0","id":$ID,${member}}`;
  const BROKEN = "total: 127 workers ready\n00 euros";
  async function answer(member, client, _meta) {
    const host = await greeted(proxyOf({ a: rawServer() }, { pipeline: forHost() }), as(client));
    return host.ask("tools/call", { name: "raw", arguments: { line: line(member) }, _meta });
  }
  const TOLD = expect.stringContaining("a line of its log may have landed");

  test.each([
    ["in its text", `"content":[{"type":"text","text":"${BROKEN}"}]`],
    ["in its structured content", `"structuredContent":{"total":"${BROKEN}"}`],
    [
      "that is then cut",
      `"content":[{"type":"text","text":"[${'{\\"a\\":1},'.repeat(9000)}\\"${BROKEN}\\"]"}]`,
    ],
  ])("says so, %s", async (_, members) => {
    for (const client of ["claude-code", "a program"]) {
      const { result } = await answer(`"result":{${members}}`, client);
      expect([result.isError, result.content.map(({ text }) => text).join()]).toEqual([undefined, TOLD]);
    }
    const { result } = await answer(`"result":{${members}}`, "codex-mcp-client", SCRIPT);
    expect([result.isError, result.content[0].text, result.structuredContent]).toEqual([
      true,
      TOLD,
      undefined,
    ]);
  });

  test("has the notice in the note of a cut, and not in what a query counts", async () => {
    const host = await greeted(proxyOf({ a: rawServer() }, { pipeline: forHost() }), as("claude-code"));
    const text = `${"INFO baked\\n".repeat(9000)}${BROKEN}`;
    const { result } = await host.call("raw", {
      line: line(`"result":{"content":[{"type":"text","text":"${text}"}]}`),
    });
    expect(result.content.at(-1).text).toEqual(TOLD);
    expect(await host.said("read_result", { id: result._meta["toolpipe/cut"].id, jq: "length" })).toBe(9002);
  });

  test("says so in an error, and fails where there is no place for a note", async () => {
    expect((await answer(`"error":{"code":1,"message":"${BROKEN}"}`, "claude-code")).error.message).toEqual(
      TOLD,
    );
    expect((await answer(`"result":{"total":"${BROKEN}"}`, "claude-code")).error.message).toMatch(
      /may have landed.*may have run/,
    );
  });
});

test("a server never waits for a stderr that the host doesn't read, and its bytes arrive as they are", async () => {
  const host = rawHost(["--", ...RAW]);
  await host.ask("initialize", HELLO);
  host.child.stderr.pause();
  const log = "50%\r100%\n\n".repeat(100_000);
  expect(await host.said("block", { text: log })).toBe("written");
  host.child.stderr.resume();
  await eventually(() => expect(host.stderr.includes(log)).toBe(true));
});
