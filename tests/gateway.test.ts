import { pipeline } from "@toolpipe/core";
import { unwrapEnvelope, unwrapResult } from "@toolpipe/envelope";
import { callTool, makeClient, script, serve, stdio } from "@toolpipe/fixtures/connect";
import { everythingGateway } from "@toolpipe/fixtures/gateway";
import { afterAll, beforeAll, describe, expect, test } from "vitest";

const DETERMINISTIC = [
  ["echo", { message: "<Größe> & 😀" }],
  ["echo", {}],
  ["get-sum", { a: 2, b: 3 }],
  ["get-env", {}],
  ["get-tiny-image", {}],
  ["get-structured-content", { location: "Chicago" }],
  ["get-resource-links", { count: 3 }],
  ...["error", "success", "debug"].map((messageType) => [
    "get-annotated-message",
    { messageType, includeImage: true },
  ]),
  ...["resource", "resourceLink"].map((outputType) => [
    "gzip-file-as-resource",
    { name: `${outputType}.gz`, data: "data:text/plain;base64,cnll", outputType },
  ]),
  ["trigger-long-running-operation", { duration: 0.01, steps: 1 }],
];

let gateway;
beforeAll(async () => {
  gateway = await everythingGateway();
});
afterAll(() => gateway.upstream.close());

describe.each([
  { sdk: "v1", transport: "stdio" },
  { sdk: "v1", transport: "createMcpHandler" },
  { sdk: "v2", transport: "createMcpHandler", era: 2026 },
])("server-everything behind metaTools, from $sdk over $transport", (cell) => {
  const outers = [];
  const record = { name: "record", result: (result) => outers.push(result) && result };
  const client = pipeline([unwrapEnvelope(), record]).attach(makeClient(cell));
  const call = (name, args, extra, options) =>
    callTool(client, { name: "call_tool", arguments: { name, arguments: args, ...extra } }, options);
  let stop;

  beforeAll(async () => {
    const far =
      cell.transport === "stdio"
        ? { transport: stdio(cell, [script("gateway.js"), "--stdio"]) }
        : await serve(cell, gateway.factory);
    stop = far.stop;
    await client.connect(far.transport);
  });
  afterAll(() => client.close().then(stop));

  test.each(DETERMINISTIC)("%s %j unwraps to the direct call's result", async (name, args) => {
    const direct = await gateway.upstream.callTool({ name, arguments: args });
    const { _meta, ...unwrapped } = await call(name, args);
    expect(unwrapped).toEqual(direct);
    const texts = outers.at(-1).content.map(({ text = "" }) => text);
    for (const { data } of direct.content.filter((block) => block.data))
      expect(texts.join()).not.toContain(data.slice(0, 40));
  });

  test("include_media: false gives sizes alone", async () => {
    const { content } = await call("get-tiny-image", {}, { include_media: false });
    const outer = outers.at(-1);
    expect(outer.content).toHaveLength(1);
    expect(JSON.parse(outer.content[0].text).content[1]).toEqual({
      type: "image",
      mimeType: "image/png",
      dataSize: 5380,
    });
    expect(content).toEqual(unwrapResult(outer).content);
  });

  test("progress comes back from the hidden tool", async () => {
    const steps = [];
    await call(
      "trigger-long-running-operation",
      { duration: 0.3, steps: 3 },
      {},
      { onprogress: ({ progress }) => steps.push(progress) },
    );
    // SDK v1 may drop the last progress notification, which arrives in the same chunk as the result.
    expect(steps.slice(0, 2)).toEqual([1, 2]);
  });
});
