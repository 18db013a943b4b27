import { image, text } from "@toolpipe/fixtures/results";
import { toToolOutput } from "@toolpipe/structured-merger";
import { expect, test } from "vitest";

const [a, b] = [text("a"), image()];

test.each([{ n: 1 }, [1, 2], 0, false, "", null])(
  "the table holds for structured content %j",
  (structuredContent) => {
    const outputs = (options, structuredContent) =>
      [[], [a], [a, b]].map((content) => toToolOutput({ content, structuredContent }, options));
    const off = [[], a, [a, b]];
    expect(outputs(undefined, structuredContent)).toEqual(off);
    expect(outputs({ useStructuredContent: false }, structuredContent)).toEqual(off);
    expect(outputs({ useStructuredContent: true }, undefined)).toEqual(off);
    expect(outputs({ useStructuredContent: true }, structuredContent)).toEqual([
      structuredContent,
      [a, structuredContent],
      [a, b, structuredContent],
    ]);
  },
);

test("missing content counts as none, and malformed content is passed on", () => {
  expect([{}, { content: null }, { content: "bare" }].map((result) => toToolOutput(result))).toEqual([
    [],
    [],
    "bare",
  ]);
});
