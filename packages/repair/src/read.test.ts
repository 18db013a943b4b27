import { pipeline, when } from "@toolpipe/core";
import { makeClient } from "@toolpipe/fixtures/connect";
import { png } from "@toolpipe/fixtures/results";
import { scriptedServer } from "@toolpipe/fixtures/scripted";
import { repair } from "@toolpipe/repair";
import { describe, expect, onTestFinished, test } from "vitest";

const uri = "orchard://map";
const blob = png(1, 1);

describe.each(["v1", "v2"])("a %s client", (sdk) => {
  async function clientOf(answers, stage = repair()) {
    const client = pipeline([stage]).attach(makeClient({ sdk }));
    onTestFinished(() => client.close());
    await client.connect(scriptedServer(answers).transport);
    return client;
  }

  test.each([
    [
      "nulls",
      { contents: [{ uri, text: "a", blob: null, mimeType: null }, null], _meta: null },
      { text: "a" },
    ],
    ["no URI", { contents: [{ text: "a", mime_type: "text/plain" }] }, { text: "a", mimeType: "text/plain" }],
    ["a string", "a", { text: "a" }],
    ["one resource", { uri, text: { a: 1 } }, { text: '{"a":1}' }],
    ["bare data", { rows: 2 }, { text: '{"rows":2}' }],
    ["a tool's blocks", { content: [{ type: "resource", resource: { uri, text: "a" } }] }, { text: "a" }],
    [
      "an image block",
      { contents: [{ type: "image", data: blob, mimeType: "image/jpeg" }] },
      { blob, mimeType: "image/png" },
    ],
    [
      "a data: URL",
      { contents: { uri, blob: `data:image/png;base64,${blob}` } },
      { blob, mimeType: "image/png" },
    ],
  ])("reads a resource that is sent as %s", async (_, sent, expected) => {
    const client = await clientOf({ "resources/read": () => sent });
    expect(await client.readResource({ uri })).toEqual({ contents: [{ uri, ...expected }] });
  });

  test("is not told of resources that the server doesn't have", async () => {
    const client = await clientOf({}, when("*", repair()));
    expect(client.getServerCapabilities()).toEqual({ tools: {} });
    await expect(client.readResource({ uri })).rejects.toMatchObject({ code: -32601 });
  });
});

test("a valid read, and a request for input, are the same object", async () => {
  for (const answer of [{ contents: [{ uri, blob }], ttlMs: 5 }, { resultType: "input_required" }])
    expect(await repair().readResource({ uri }, async () => answer, {})).toBe(answer);
});
