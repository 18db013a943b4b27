import { json } from "node:stream/consumers";
import { SCENE_SERVER, SOUND_TOOL } from "@toolpipe/fixtures/cases";
import { configFile, eventually, serverEntry } from "@toolpipe/fixtures/cli";
import { bareHost, greeted, proxyOf, rawServer, serving } from "@toolpipe/fixtures/library";
import { forHost } from "@toolpipe/hosts";
import { expect, test } from "vitest";

const NAN = '"result":{"content":[],"structuredContent":{"mean":NaN}},"error":null';

test.each([
  ["alone", false, false],
  ["among others", true, false],
  ["shared", false, true],
])(
  "a server that takes only integers as ids is listed, and started again (%s)",
  async (_, hasOthers, shared) => {
    const scene = await configFile({ page: { tools: [SOUND_TOOL] } });
    const server = { ...serverEntry([...SCENE_SERVER, scene]), shared };
    const proxy = proxyOf({ a: server, ...(hasOthers && { b: server }) }, { pipeline: forHost() });
    const host = await greeted(proxy);
    const name = hasOthers ? "a__sound" : "sound";
    // The pipeline lists the tools to see this one's schema.
    expect((await host.said(name, {})).params.name).toBe("sound");
    expect(proxy.logged).toEqual([]);
    await host.call(name.replace("sound", "exit"), {});
    expect((await host.call(name, {})).error.message).toMatch(/is started again.*The tool did not run/);
    expect((await host.said(name, {})).params.name).toBe("sound");
    expect(proxy.logged.join()).not.toContain("code 9");
  },
);

test("each fault is told to onWireFault, and one that costs nothing is logged once", async () => {
  const told = [];
  const proxy = proxyOf(
    { a: rawServer() },
    { onWireFault: ({ server, fault }) => told.push(`${server} ${fault}`) },
  );
  const host = await bareHost(proxy);
  const line = `{"jsonrpc":"2.0","id":77,"result":{"a":"secret"}}\n...{"jsonrpc":"2.0","id":"$ID",${NAN}}`;
  for (const id of [1, 2]) expect((await host.call("raw", { line }, id)).id).toBe(id);
  const faults = ["stray-reply", "noise", "json", "members", "framing", "id"].map((fault) => `a ${fault}`);
  expect(told).toEqual([...faults, ...faults]);
  expect(proxy.logged.filter((each) => each.includes("NaN"))).toHaveLength(1);
  expect(proxy.logged.join()).not.toContain("secret");
});

test.each([
  ['{"result":{"content":[{"type":"text","text":"sec', "sent an answer that is not valid JSON"],
  ['{"jsonrpc":"2.0","id":true,"result":{"content":[]}}', "has an id or a method of the wrong type"],
])("the answer %s fails the one call that is left", async (line, cause) => {
  const host = await greeted(proxyOf({ a: rawServer() }));
  const [slow, broken] = [host.call("notify", { afterMs: 300 }), host.call("raw", { line })];
  expect((await broken).error.message).toMatch(new RegExp(`${cause}.*may have run`));
  expect(await slow).toHaveProperty("result");
});

test("a late answer to a cancelled call is no fault", async () => {
  const proxy = proxyOf({ a: rawServer() });
  const host = await greeted(proxy);
  host.call("notify", { afterMs: 20 }, 50);
  await host.send({ method: "notifications/cancelled", params: { requestId: 50 } });
  await eventually(async () => expect((await host.said("about")).cancelled).toEqual([50]));
  await host.call("notify", { afterMs: 60 });
  expect(proxy.logged).toEqual([]);
});

test.each(["application/json", "text/event-stream"])("a remote server's %s is mended too", async (type) => {
  const { url } = await serving(async (request, response) => {
    const body = `{"jsonrpc":"2.0","id":"${(await json(request)).id}",${NAN}}`;
    response.setHeader("content-type", type).end(type.endsWith("json") ? body : `data: ${body}\n\n`);
  });
  const host = await bareHost(proxyOf({ a: { url: url.href } }));
  expect(await host.call("t", {}, 3)).toEqual({
    jsonrpc: "2.0",
    id: 3,
    result: { content: [], structuredContent: { mean: "NaN" } },
  });
});
