import { budget } from "@toolpipe/budget";
import { pipeline } from "@toolpipe/core";
import { unwrapResult, wrapResult } from "@toolpipe/envelope";
import { SEEDED } from "@toolpipe/fixtures/arbitraries";
import { audio, image, png, text } from "@toolpipe/fixtures/results";
import fc from "fast-check";
import { expect, test } from "vitest";

const tool = { name: "x_shop_look", server: "shop", serverTool: "look" };
const _meta = { "muster.giantswarm.io/tool": tool };

/** A result as muster v5 answers with it. */
function fromMuster({ content, isError = false, ...fields }) {
  const items = content.map(({ data, ...item }) => (data ? { ...item, dataSize: data.length } : item));
  const envelope = JSON.stringify({ isError, content: items, ...fields, tool });
  return { content: [text(envelope), ...content.filter(({ data }) => data)], _meta };
}
const without = (outer, ...blocks) => ({
  ...outer,
  content: outer.content.filter((block) => !blocks.includes(block)),
});
const lost = text(expect.stringMatching(/^\[image withheld: image\/png, \d+ bytes, a hop dropped/));

const [small, large] = [image(png(1, 1, 30)), image(png(1, 1, 90))];
const twin = image(`${small.data.slice(0, 60)}AAAA${small.data.slice(64)}`);

test("media goes back to its place, with its annotations, and `tool` is no field of the result", () => {
  const forUser = { ...twin, annotations: { audience: ["user"] }, _meta: { shot: 2 } };
  const result = { content: [small, text("and"), forUser, audio(), large], structuredContent: { a: 1 } };
  expect(unwrapResult(fromMuster({ ...result, _meta: { own: 1 } }))).toEqual({
    ...result,
    _meta: { own: 1, ..._meta },
  });
});

test.each([
  ["of another size", [small, large], small, [lost, large]],
  ["whose neighbours tell it from its like", [small, large, twin], small, [lost, large, twin]],
  [
    "whose like has annotations",
    [small, { ...twin, annotations: { priority: 1 } }],
    small,
    [lost, { ...twin, annotations: { priority: 1 } }],
  ],
  ["that nothing tells from its like", [small, twin], small, [lost, lost, twin]],
])("with an attachment missing %s, no other takes its place", (_, content, missing, expected) => {
  expect(unwrapResult(without(fromMuster({ content }), missing)).content).toEqual(expected);
});

test("whichever attachments are missing, each item gets its own or a placeholder, and none is lost", () => {
  const shapes = fc.array(
    fc.record({ size: fc.integer({ min: 2, max: 4 }), isSound: fc.boolean(), isLost: fc.boolean() }),
  );
  fc.assert(
    fc.property(shapes, (all) => {
      const content = all.map(({ size, isSound }, index) =>
        (isSound ? audio : image)(String(index).padStart(size * 4, "A")),
      );
      const missing = content.filter((_, index) => all[index].isLost);
      const read = unwrapResult(without(fromMuster({ content }), ...missing)).content;
      for (const [index, block] of content.entries())
        expect([undefined, block.data]).toContain(read[index].data);
      expect(read.filter(({ data }) => data)).toHaveLength(content.length - missing.length);
    }),
    SEEDED,
  );
});

test("a block of another type is no item's", () => {
  const outer = without(fromMuster({ content: [small] }), small);
  const others = [audio(small.data), { ...small, mimeType: "image/jpeg" }];
  expect(unwrapResult({ ...outer, content: [...outer.content, ...others] }).content).toEqual([
    lost,
    ...others,
  ]);
});

test("muster in front of a gateway of toolpipe's is two layers", () => {
  const content = [small, text("and"), twin];
  expect(unwrapResult(unwrapResult(fromMuster(wrapResult({ content }))))).toEqual({ content, _meta });
});

test.each([{ tool }, { tool, _meta }, { tool: "saw" }])("a result's own %j stays", (fields) => {
  const result = { content: [small], ...fields };
  expect(unwrapResult(wrapResult(result))).toEqual(result);
});

test("a stage that changes the result leaves `tool` where muster's clients find it", async () => {
  const outer = fromMuster({ content: [small, text("A line.\n".repeat(900))] });
  const cut = await pipeline([budget({ maxTokens: 500 })]).run({ name: "call_tool" }, () => outer);
  expect(JSON.parse(cut.content[0].text).tool).toEqual(tool);
  expect(unwrapResult(cut)).not.toHaveProperty("tool");
  expect(unwrapResult(cut)).toMatchObject({
    content: [small, {}, text(expect.stringMatching(/^\[Cut /))],
    _meta,
  });
});
