import { configFile, eventually, HELLO, RAW, rawHost, serverEntry } from "@toolpipe/fixtures/cli";
import { expect, test } from "vitest";

/** A proxy whose host asks for no progress and gives up after a second. */
async function started(flags = [], mcpServers = { raw: serverEntry(RAW) }) {
  const config = await configFile({ profiles: { "cline-cli": { callTimeoutMs: 1000 } }, mcpServers });
  const host = rawHost(["--config", config, ...flags]);
  await host.ask("initialize", { ...HELLO, clientInfo: { name: "@cline/core", version: "1" } });
  const told = async (name, args) => JSON.stringify((await host.call(name, args)).result);
  async function outcomeOf(name, args) {
    let answer = await told(name, args);
    while (idIn(answer)) answer = await told("read_result", { id: idIn(answer) });
    return answer;
  }
  return Object.assign(host, { told, outcomeOf });
}

const ID_OF_FIRST_CALL = 2;

const idIn = (note) => /running-\w+/.exec(note)?.[0];

test("a result is collected from one of several servers, and the others answer meanwhile", async () => {
  const host = await started([], { a: serverEntry(RAW), b: serverEntry(RAW) });
  const id = idIn(await host.told("b__notify", { beforeMs: 2500 }));
  expect(await host.outcomeOf("a__text", { length: 3 })).toContain("xxx");
  expect(await host.outcomeOf("read_result", { id })).toContain("sent");
});

test("a cancellation of the wait reaches the server", async () => {
  const host = await started();
  const id = idIn(await host.told("hang"));
  void host.line("tools/call", { name: "read_result", arguments: { id } }, "waiting");
  await host.ask("ping");
  host.child.stdin.write(
    '{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":"waiting"}}\n',
  );
  await eventually(async () => expect((await host.said("about")).cancelled).toContain(ID_OF_FIRST_CALL));
});

test("a server that hangs is given up when `keep-alive` says so", async () => {
  const host = await started(["--use", 'keep-alive={"giveUpAfterMs":2000}']);
  expect(await host.outcomeOf("hang")).toMatch(/silent for 2 s.*may have run/);
  await eventually(async () => expect((await host.said("about")).cancelled).toHaveLength(1));
});

test("a server's death is the outcome of its call", async () => {
  const host = await started();
  const id = idIn(await host.told("hang"));
  await host.call("die");
  expect(JSON.stringify(await host.call("read_result", { id }))).toContain("may have run");
});

test("the proxy ends with its host though a tool runs on, and the next says that the outcome is not known", async () => {
  const host = await started();
  const id = idIn(await host.told("hang"));
  host.child.stdin.end();
  expect(await host.exited).toBe(0);
  expect(await (await started()).told("read_result", { id })).toMatch(/not known.*may have run/);
});
