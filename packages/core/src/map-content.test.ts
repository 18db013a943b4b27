import { mapContent } from "@toolpipe/core";
import { through } from "@toolpipe/fixtures/helpers";
import { image, MALFORMED, RICH, text } from "@toolpipe/fixtures/results";
import { expect, test } from "vitest";

const redact = mapContent("redact", (block) => {
  if (block.type !== "text") return block;
  const text = block.text.replaceAll("secret", "***");
  return text === block.text ? block : { ...block, text };
});

test("gives the same result when no block changes, and shares the rest when one does", async () => {
  expect(await through(redact, RICH)).toBe(RICH);
  const { content } = await through(redact, { content: [text("a secret"), RICH.content[1]] });
  expect(content[0]).toEqual(text("a ***"));
  expect(content[1]).toBe(RICH.content[1]);
});

test("splits, removes and awaits", async () => {
  const split = mapContent("split", async (block, { call }) =>
    block.type === "text" ? [block, text(call.name)] : [],
  );
  expect(await through(split, { content: [image(), text("a")] })).toEqual({
    content: [text("a"), text("tool")],
  });
});

test.each(MALFORMED)("passes on %j", async (result) => {
  expect(await through(redact, result)).toBe(result);
});

test("a function that returns nothing is an error, not a hole in the content", async () => {
  await expect(
    through(
      mapContent("slip", () => {}),
      RICH,
    ),
  ).rejects.toThrow("must return a block");
});
