import { pipeline } from "@toolpipe/core";
import { connect } from "@toolpipe/fixtures/connect";
import { through } from "@toolpipe/fixtures/helpers";
import { image, PNG, png, text } from "@toolpipe/fixtures/results";
import { makeServer } from "@toolpipe/fixtures/servers";
import { structuredMerger } from "@toolpipe/structured-merger";
import { describe, expect, test } from "vitest";

const run = (mode, result, options) => through(structuredMerger({ mode }), result, options);
const DATA = { a: 1, b: [2] };
const JSON_TEXT = text('{"a":1,"b":[2]}');

describe("merge", () => {
  test.each([DATA, 0, false, "", null, [], {}])("appends %j", async (structuredContent) => {
    expect(await run("merge", { content: [text("Done")], structuredContent })).toEqual({
      content: [text("Done"), text(JSON.stringify(structuredContent))],
      structuredContent,
    });
  });

  test.each([
    ["in another order and spacing", [text('{ "b": [ 2 ], "a": 1.0 }')], DATA],
    ["in a code fence", [text('```json\n{"a":1,"b":[2]}\n```')], DATA],
    ["without its wrapper", [text("[1,2]")], { result: [1, 2] }],
    ["in a wrapper", [text('{"result":[1,2]}')], [1, 2]],
    ["as the wrapped text", [text("line\n")], { content: "line\n" }],
    [
      "as the wrapped blocks",
      [text("a", { annotations: { priority: 1 } }), image()],
      { content: [text("a"), image()] },
    ],
    ["as an embedded resource", [{ type: "resource", resource: { uri: "a:b", text: JSON_TEXT.text } }], DATA],
    [
      "before it was serialised",
      [text('{"at":"1970-01-01T00:00:00.000Z"}')],
      { at: new Date(0), gone: undefined },
    ],
  ])("leaves a result whose content holds it %s", async (_, content, structuredContent) => {
    const result = { content, structuredContent };
    expect(await run("merge", result)).toBe(result);
  });

  test.each([
    [[text('{"a":1}')], DATA],
    [[text('{"b":1}')], { a: 1 }],
    [[text("a")], { content: [text("a"), text("b")] }],
    [[text("a")], { content: [text("a", { score: 1 })] }],
  ])("appends when %j holds only part", async (content, structuredContent) => {
    expect((await run("merge", { content, structuredContent })).content).toEqual([
      ...content,
      text(JSON.stringify(structuredContent)),
    ]);
  });

  test("puts no payload into text, but for a small one in the middle of a string", async () => {
    const opaque = btoa("some bytes of no known format ".repeat(200));
    const structuredContent = {
      shot: PNG,
      file: { uri: "a:b", blob: "AQIDBA==" },
      html: `<img src="data:application/pdf;base64,${opaque}">`,
      css: `url(data:image/png;base64,${png(2, 2)})`,
      opaque,
      id: "AQIDBA",
    };
    const result = await run("merge", { content: [image()], structuredContent });
    expect(JSON.parse(result.content[1].text)).toEqual({
      shot: `[image withheld: image/png, ${PNG.length} bytes, sent as a block of its own]`,
      file: { uri: "a:b", blob: "[resource withheld: 8 bytes, see structuredContent]" },
      html: `<img src="[resource withheld: application/pdf, ${opaque.length} bytes, see structuredContent]">`,
      css: structuredContent.css,
      opaque: `[resource withheld: ${opaque.length} bytes, see structuredContent]`,
      id: "AQIDBA",
    });
    expect(result.structuredContent).toBe(structuredContent);
  });

  test("adds a note past maxBytes, counted in UTF-8", async () => {
    const result = { content: [], structuredContent: "éé" };
    expect((await through(structuredMerger({ maxBytes: 6 }), result)).content).toEqual([text('"éé"')]);
    expect((await through(structuredMerger({ maxBytes: 5 }), result)).content).toEqual([
      expect.objectContaining(text(expect.stringContaining("6 bytes of JSON, is too long"))),
    ]);
  });

  test("passes on structured content that has no JSON text", async () => {
    const cyclic = {};
    cyclic.self = cyclic;
    for (const structuredContent of [cyclic, { n: 1n }]) {
      const result = { content: [], structuredContent };
      expect(await run("merge", result)).toBe(result);
    }
  });
});

test("fallback merges only when the tool gave no text", async () => {
  const placeholder = text("[image withheld: image/png, 9 bytes, too big]");
  const withText = { content: [text("Done")], structuredContent: DATA };
  expect(await run("fallback", withText)).toBe(withText);
  for (const content of [[], [image()], [placeholder]]) {
    expect((await run("fallback", { content, structuredContent: DATA })).content).toEqual([
      ...content,
      JSON_TEXT,
    ]);
  }
});

describe("dedupe", () => {
  test("removes the text that only repeats it", async () => {
    const annotated = { ...JSON_TEXT, annotations: { audience: ["user"] } };
    const content = [text("Done"), JSON_TEXT, annotated, image()];
    expect((await run("dedupe", { content, structuredContent: DATA })).content).toEqual([
      content[0],
      annotated,
      image(),
    ]);
  });

  test("keeps the only exact copy of a large integer", async () => {
    const exact = '{"id":9007199254740993,"n":1}';
    const result = { content: [text(exact)], structuredContent: JSON.parse(exact) };
    expect(await run("dedupe", result)).toBe(result);
    expect((await run("dedupe", { ...result, structuredContent: { content: exact } })).content).toEqual([]);
  });
});

describe("derive", () => {
  test.each([DATA, 0, false, "", null, []])("fills in %j", async (value) => {
    expect((await run("derive", { content: [text(JSON.stringify(value))] })).structuredContent).toEqual(
      value,
    );
  });

  test("wraps what is no object for a 2025 peer, which would reject it", async () => {
    const result = { content: [text("[1]")] };
    expect((await run("derive", result, { protocolVersion: "2025-11-25" })).structuredContent).toEqual({
      result: [1],
    });
    expect((await run("derive", result, { protocolVersion: "2026-07-28" })).structuredContent).toEqual([1]);
  });

  test.each([
    { content: [text("prose")] },
    { content: [JSON_TEXT, text("more")] },
    { content: [JSON_TEXT], structuredContent: null },
    { content: [JSON_TEXT], isError: true },
    { content: [text("[9007199254740993]")] },
  ])("leaves %j", async (result) => {
    expect(await run("derive", result)).toBe(result);
  });
});

describe("text-only", () => {
  test("merges whatever the size, and gives a payload a block before its only copy goes", async () => {
    const result = await through(structuredMerger({ mode: "text-only", maxBytes: 1 }), {
      content: [],
      structuredContent: { n: 1, shot: PNG },
    });
    expect(result).toEqual({
      content: [text(expect.stringMatching(/^\{"n":1,"shot":"\[image withheld/)), image()],
    });
  });

  test.each(["v1", "v2"])("changes the listing too, but not for a tool with a widget (%s)", async (sdk) => {
    const tool = (definition) =>
      Object.assign(() => ({ content: [], structuredContent: DATA }), {
        definition: { outputSchema: { type: "object" }, ...definition },
      });
    const tools = { plain: tool(), widget: tool({ _meta: { ui: { resourceUri: "ui://chart" } } }) };
    const client = await connect({ sdk }, () => makeServer({ sdk, api: "Server" }, tools), {
      onServer: pipeline([structuredMerger({ mode: "text-only" })]),
    });
    expect((await client.listTools()).tools.map(({ outputSchema }) => outputSchema)).toEqual([
      undefined,
      { type: "object" },
    ]);
    expect(await client.callTool({ name: "plain" })).toEqual({ content: [JSON_TEXT] });
    expect(await client.callTool({ name: "widget" })).toEqual({ content: [], structuredContent: DATA });
  });
});

test("options are checked", () => {
  expect(() => structuredMerger({ mode: "both" })).toThrow('option "mode" takes one of "merge", "fallback"');
  expect(() => structuredMerger({ maxBytes: -1 })).toThrow('option "maxBytes" takes a whole number');
});

test("a pointer to the structured content is known by its mark, and stays once a stage has written in it", async () => {
  const sent = { content: [], structuredContent: { loaves: 3 } };
  const pointing = await through(structuredMerger({ maxBytes: 1 }), sent);
  const [pointer] = pointing.content;
  const moved = async (block) =>
    (await through(structuredMerger({ mode: "text-only" }), { ...sent, content: [block] })).content;
  const [own, extended] = [text(pointer.text), { ...pointer, text: `${pointer.text} Ask the baker.` }];
  expect([await moved(pointer), await moved(own), await moved(extended)]).toEqual([
    [text('{"loaves":3}')],
    [own, text('{"loaves":3}')],
    [extended, text('{"loaves":3}')],
  ]);
});
