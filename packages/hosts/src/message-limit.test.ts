import { pipeline } from "@toolpipe/core";
import { deepFreeze, image, png, RICH, text } from "@toolpipe/fixtures/results";
import { forHost } from "@toolpipe/hosts";
import { memoryStore } from "@toolpipe/store";
import { expect, test } from "vitest";

const MiB = 2 ** 20;
const sizeOf = (value) => Buffer.byteLength(JSON.stringify(value));

async function limited(result, { store = memoryStore(), ...definition } = {}) {
  const tools = [{ name: "tool", inputSchema: { type: "object" }, ...definition }];
  const pipe = pipeline([forHost(undefined, { store })], { onError() {} });
  const out = await pipe.transform(deepFreeze(result), { call: { name: "tool" }, tools });
  expect(sizeOf(out)).toBeLessThan(10 * MiB - 65_536);
  const links = out.content.filter(({ type }) => type === "resource_link");
  const kept = await Promise.all(
    links.map(async ({ uri }) => Buffer.from((await store.get(uri.split("/").at(-1))).data)),
  );
  return { out, kept };
}

test("what fits is the same object", async () => {
  const large = { content: [text("a".repeat(4 * MiB)), image(png(1, 1, 4 * MiB))] };
  for (const result of [RICH, large]) expect((await forHost().transform(result)) === result).toBe(true);
});

test("only the media that doesn't fit goes", async () => {
  const [first, second] = [png(1, 1, 4 * MiB), png(2, 2, 4 * MiB)];
  const { out, kept } = await limited({ content: [image(first), image(second), text("Two pictures")] });
  expect(out.content.map(({ type }) => type)).toEqual(["image", "text", "resource_link", "text"]);
  expect(kept[0].toString("base64") === second).toBe(true);
});

test("a payload's copy in the structured content counts", async () => {
  const block = image(png(1, 1, 4 * MiB));
  const { out } = await limited({ content: [block], structuredContent: { content: [block] } });
  expect(out.structuredContent.content[0].data).toContain("withheld");
});

test.each(["word ", "\u0001", "語"])(
  "a long text of %j keeps its start, and the image beside it",
  async (unit) => {
    const long = unit.repeat(2 * MiB);
    const { out, kept } = await limited({
      content: [text(long), image()],
      structuredContent: { content: long },
    });
    expect(out.content[0].text).toMatch(
      new RegExp(`^${unit.repeat(9)}[^]*\\[text withheld: .* toolpipe://store/`),
    );
    expect([out.content[1], out.structuredContent.content]).toEqual([image(), out.content[0].text]);
    expect(kept.map((bytes) => bytes.toString() === long)).toEqual([true]);
  },
);

test("what the merger adds is counted", async () => {
  const { out } = await limited({
    content: [image(png(1, 1, 6.5 * MiB))],
    structuredContent: { log: "a b ".repeat(200_000) },
  });
  expect(out.structuredContent.log).toHaveLength(800_000);
});

test("very many small things go as a whole, and a client that expects a schema is told by an error", async () => {
  const result = {
    content: [text("Rows")],
    structuredContent: { rows: Array(120_000).fill("a row ".repeat(15)) },
  };
  const { out, kept } = await limited(result);
  expect([out.content[0], out.isError, out.structuredContent]).toEqual([text("Rows"), undefined, undefined]);
  expect(kept[0].toString() === JSON.stringify(result)).toBe(true);
  expect((await limited(result, { outputSchema: { type: "object" } })).out).toMatchObject({ isError: true });
});

test("a store that fails is named in the placeholder", async () => {
  const { out } = await limited(
    { content: [text("a ".repeat(6 * MiB))] },
    { store: memoryStore({ maxBytes: 9 }) },
  );
  expect(out.content[0].text).toContain("could not be kept, as it is too large for the store");
});
