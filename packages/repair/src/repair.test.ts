import { McpServer as McpServerV1 } from "@modelcontextprotocol/sdk/server/mcp.js";
import { CallToolResultSchema } from "@modelcontextprotocol/sdk/types.js";
import { isCallToolResult, McpServer as McpServerV2 } from "@modelcontextprotocol/server";
import { pipeline } from "@toolpipe/core";
import * as arbitrary from "@toolpipe/fixtures/arbitraries";
import { connect, makeClient } from "@toolpipe/fixtures/connect";
import { through } from "@toolpipe/fixtures/helpers";
import { OFF_SPEC } from "@toolpipe/fixtures/off-spec";
import {
  audio,
  blob,
  deepFreeze,
  image,
  MALFORMED,
  PDF,
  PNG,
  png,
  RICH,
  text,
  WAV,
} from "@toolpipe/fixtures/results";
import { scriptedServer } from "@toolpipe/fixtures/scripted";
import { repair } from "@toolpipe/repair";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { z } from "zod";

const inputSchema = { type: "object" };
const kept = (values) => ({ _meta: { "toolpipe/invalid": values } });
const mend = (result, options) => through(repair(), deepFreeze(result), options);

async function callThrough(sdk, sent, outputSchema, options) {
  const server = scriptedServer({
    "tools/list": () => ({ tools: [{ name: "tool", inputSchema, outputSchema }] }),
    "tools/call": () => sent,
  });
  const client = pipeline([repair(options)]).attach(makeClient({ sdk }));
  await client.connect(server.transport);
  await client.listTools();
  return client.callTool({ name: "tool" });
}

describe.each(OFF_SPEC)(
  "$id",
  ({ sent, arrives: { content = [], ...arrives }, keeps = [], outputSchema }) => {
    function check(result) {
      expect(result).toMatchObject(arrives);
      expect(result.content.slice(0, content.length)).toMatchObject(content);
      for (const string of keeps) expect(JSON.stringify(result)).toContain(string);
    }

    test.each(["v1", "v2"])("arrives at a %s client", async (sdk) =>
      check(await callThrough(sdk, sent, outputSchema)),
    );

    test.each([
      ["v1", McpServerV1],
      ["v2", McpServerV2],
    ])("leaves a %s server through wrapHandler", async (sdk, McpServer) => {
      const server = new McpServer({ name: "s", version: "1" });
      const callback = pipeline([repair()]).wrapHandler(() => sent, { name: "tool", outputSchema });
      server.registerTool("tool", { outputSchema: outputSchema && z.fromJSONSchema(outputSchema) }, callback);
      const client = await connect({ sdk }, () => server);
      await client.listTools();
      check(await client.callTool({ name: "tool" }));
    });
  },
);

describe.each([undefined, "2024-11-05", "2026-07-28"])("for revision %s", (protocolVersion) => {
  test("any JSON comes out valid, and stable under a second pass", () =>
    fc.assert(
      fc.asyncProperty(
        fc.oneof(arbitrary.anything, arbitrary.anything, arbitrary.result, fc.constantFrom(...MALFORMED)),
        async (sent) => {
          const once = await mend(sent, { protocolVersion });
          expect(isCallToolResult(once)).toBe(true);
          if (protocolVersion !== "2026-07-28")
            expect(CallToolResultSchema.safeParse(once).error).toBeUndefined();
          expect(await mend(once, { protocolVersion })).toBe(once);
          if (typeof sent?.isError === "boolean") expect(once.isError).toBe(sent.isError);
        },
      ),
      { ...arbitrary.SEEDED, numRuns: arbitrary.SEEDED.numRuns * 4 },
    ));
});

test.each([
  RICH,
  { content: [] },
  {
    content: [image(png().replace(/.{76}/g, "$&\n"), { extra: 1 }), blob({ mimeType: undefined })],
    extra: null,
  },
])("a valid result comes back as the same object: %#", async (result) =>
  expect(await mend(result)).toBe(result),
);

test.each([
  ["a string", "hot", { content: [text("hot")] }],
  ["nothing", undefined, { content: [] }],
  ["a block", text("hot"), { content: [text("hot")] }],
  [
    "a list",
    [text("a"), [text("b")], null, "c", 4, [5]],
    { content: [text("a"), text("b"), text("c"), text("4"), text("[5]")] },
  ],
  ["bare data", { loaves: 3, isError: false }, { content: [text('{"loaves":3}')], isError: false }],
  [
    "Python's dump",
    { content: [], meta: { a: 1 }, structured_content: { b: 2 }, is_error: 0 },
    { content: [], _meta: { a: 1 }, structuredContent: { b: 2 }, isError: false },
  ],
  ["a word for no", { content: [], isError: "False" }, { content: [], isError: false }],
  [
    "a message for isError",
    { content: [], isError: "No flour" },
    { content: [], isError: true, ...kept({ isError: "No flour" }) },
  ],
  ["a list for _meta", { content: [], _meta: [1] }, { content: [], ...kept({ _meta: [1] }) }],
])("a result that is %s", async (_, sent, expected) => {
  expect(await mend(sent)).toEqual(expected);
});

const SVG = '<svg xmlns="http://www.w3.org/2000/svg"/>';
const link = (fields) => ({ type: "resource_link", ...fields });
const embedded = (resource) => ({ type: "resource", resource: { uri: "toolpipe://inline/0", ...resource } });

test.each([
  [{ text: "a" }, text("a")],
  [{ type: "Text", text: 3 }, text("3", kept({ type: "Text" }))],
  [{ type: "text", text: null }, text("")],
  [{ type: "text", value: "a" }, text('{"type":"text","value":"a"}')],
  [
    { type: "chart", text: "a", series: [1], annotations: { priority: 1 } },
    text('{"type":"chart","text":"a","series":[1]}', { annotations: { priority: 1 } }),
  ],
  [{ type: "image", data: PNG }, image()],
  [image(PNG.replace(/=+$/, "")), image()],
  [image(`b'${PNG}'`), image()],
  [image([...Buffer.from(PNG, "base64")]), image()],
  [image(Buffer.from(PNG, "base64").toJSON()), image()],
  [image(SVG), image(btoa(SVG), { mimeType: "image/svg+xml" })],
  [
    image(`data:image/svg+xml;utf8,${encodeURIComponent(SVG)}`),
    image(btoa(SVG), { mimeType: "image/svg+xml" }),
  ],
  [{ type: "image", source: { type: "base64", media_type: "image/png", data: PNG } }, image()],
  [
    { type: "image_url", image_url: { url: `data:image/png;base64,${PNG}` } },
    image(PNG, kept({ type: "image_url" })),
  ],
  [
    image("https://example.com/a%20b.png?x=1"),
    link({
      uri: "https://example.com/a%20b.png?x=1",
      name: "a b.png",
      mimeType: "image/png",
      ...kept({ type: "image" }),
    }),
  ],
  [image(WAV), audio(kept({ type: "image" }))],
  [image(PDF), { ...embedded({ mimeType: "application/pdf", blob: PDF }), ...kept({ type: "image" }) }],
  [
    { type: "image", data: "AQIDBA==" },
    { ...embedded({ blob: "AQIDBA==" }), ...kept({ type: "image" }) },
  ],
  [image("no such chart"), text("[Not base64 in image/png: no such chart]", kept({ type: "image" }))],
  [
    image(`${PNG.repeat(3)}…`),
    text(
      "[Not base64 in image/png: 277 characters, left out]",
      kept({ type: "image", data: `${PNG.repeat(3)}…` }),
    ),
  ],
  [
    { type: "resource", uri: "a:b", text: { a: 1 }, mime_type: "a/b" },
    embedded({ uri: "a:b", text: '{"a":1}', mimeType: "a/b" }),
  ],
  [
    {
      type: "resource",
      resource: { text: null, blob: `data:application/pdf;base64,${PDF}`, mimeType: null },
    },
    embedded({ blob: PDF, mimeType: "application/pdf" }),
  ],
  [
    { type: "resource", resource: { uri: "file:///a/" } },
    link({ uri: "file:///a/", name: "a", ...kept({ type: "resource" }) }),
  ],
  [
    link({ url: "a:b", name: 7, size: "12", title: null, icons: ["x"] }),
    link({ uri: "a:b", name: "7", size: 12, ...kept({ icons: ["x"] }) }),
  ],
  [
    text("a", {
      annotations: { audience: "User", priority: "0.5", last_modified: "2025-01-12 15:00:58+0100" },
    }),
    text("a", {
      annotations: { audience: ["user"], priority: 0.5, lastModified: "2025-01-12T15:00:58+01:00" },
    }),
  ],
  [
    text("a", { annotations: { audience: ["user", "admin"], priority: null } }),
    text("a", {
      annotations: { audience: ["user"] },
      ...kept({ "annotations.audience": ["user", "admin"] }),
    }),
  ],
])("block %#", async (sent, expected) => {
  expect((await mend({ content: [sent] })).content).toEqual([expected]);
});

test("a payload inside what becomes text gets a block of its own", async () => {
  const { content } = await mend({ content: [{ type: "figure", caption: "Rye", png: PNG }] });
  expect(content).toEqual([text(expect.stringMatching(/"caption":"Rye","png":"\[image withheld/)), image()]);
});

test("block types that the peer's revision lacks become ones that it has", async () => {
  const result = { content: [audio(), link({ uri: "a:b", name: "b", annotations: { priority: 1 } })] };
  const linkAsText = text('{"type":"resource_link","uri":"a:b","name":"b"}', {
    annotations: { priority: 1 },
  });
  expect((await mend(result, { protocolVersion: "2024-11-05" })).content).toEqual([
    embedded({ mimeType: "audio/wav", blob: WAV }),
    linkAsText,
  ]);
  expect((await mend(result, { protocolVersion: "2025-03-26" })).content).toEqual([audio(), linkAsText]);
  expect(await mend(result, { protocolVersion: "2025-06-18" })).toBe(result);
});

test.each([null, [1], "\ud83e"])("structured content %j is a value on 2026", async (structuredContent) => {
  const result = { content: [], structuredContent };
  expect(await mend(result, { protocolVersion: "2026-07-28" })).toBe(result);
});

describe.each(["v1", "v2"])("against an outputSchema, for a %s client", (sdk) => {
  const LOAVES = {
    type: "object",
    properties: { loaves: { type: "number" } },
    required: ["loaves"],
    additionalProperties: false,
  };
  const LIST = { type: "array", items: { $ref: "#/$defs/kind" }, $defs: { kind: { type: "string" } } };
  const WRAPPED = { type: "object", properties: { result: { type: "string" } }, required: ["result"] };

  test.each([
    ["a list, whose schema is wrapped too", LIST, { structuredContent: ["rye"] }, { result: ["rye"] }],
    [
      "a list that was wrapped already",
      LIST,
      { structuredContent: { result: ["rye"] } },
      { result: ["rye"] },
    ],
    ["a list in text", LIST, { content: [text('["rye"]')] }, { result: ["rye"] }],
    [
      "null where the schema allows it",
      { type: ["string", "null"] },
      { structuredContent: null },
      { result: null },
    ],
    [
      "a schema without a type",
      { properties: LOAVES.properties },
      { structuredContent: { loaves: 3 } },
      { loaves: 3 },
    ],
    ["JSON text in place of the object", LOAVES, { structuredContent: '{"loaves":3}' }, { loaves: 3 }],
    ["a wrapper too many", LOAVES, { structuredContent: { result: { loaves: 3 } } }, { loaves: 3 }],
    ["plain text for a wrapped string", WRAPPED, { content: [text("rye")] }, { result: "rye" }],
    [
      "fenced JSON among prose",
      LOAVES,
      { content: [text("Here:"), text('```json\n{"loaves":3}\n```')], structuredContent: {} },
      { loaves: 3 },
    ],
  ])("%s", async (_, schema, sent, structuredContent) => {
    expect((await callThrough(sdk, { content: [], ...sent }, schema)).structuredContent).toEqual(
      structuredContent,
    );
  });

  test("values are never edited to fit: dropping the schemas is the way out", async () => {
    const sent = { content: [], structuredContent: { loaves: "3" } };
    await expect(callThrough(sdk, sent, LOAVES)).rejects.toThrow("does not match");
    expect(await callThrough(sdk, sent, LOAVES, { outputSchemas: "drop" })).toEqual(sent);
  });

  test("a null schema is no schema", async () => {
    expect(await callThrough(sdk, { content: [] }, null)).toEqual({ content: [] });
  });
});

test("a schema that can't be compiled costs no result", async () => {
  const result = { content: [], structuredContent: { a: 1 } };
  expect(
    await mend(result, {
      tools: [{ name: "tool", inputSchema, outputSchema: { type: "object", $ref: "#/nowhere" } }],
    }),
  ).toBe(result);
});

test("options are checked", () => {
  expect(() => repair({ outputSchemas: false })).toThrow(
    'repair: option "outputSchemas" takes one of "keep", "drop"',
  );
});

test("a value on which a pattern runs out of stack is left as it is, and doesn't become structured content", async () => {
  const outputSchema = {
    type: "object",
    properties: { bases: { pattern: "^(?:(A)|(C))+$" } },
    required: ["bases"],
  };
  const options = { call: { name: "tool" }, tools: [{ name: "tool", inputSchema, outputSchema }] };
  const data = { bases: `${"AC".repeat(4e6)}!` };
  for (const result of [
    { content: [], structuredContent: data },
    { content: [{ type: "text", text: JSON.stringify(data) }] },
  ])
    expect((await mend(result, options)) === result).toBe(true);
});
