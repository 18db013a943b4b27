import {
  annotationPreserver,
  audienceFilter,
  forAudience,
  restoreAnnotations,
} from "@toolpipe/annotation-preserver";
import { mapContent, pipeline } from "@toolpipe/core";
import { addedText } from "@toolpipe/core/kit";
import { makeClient } from "@toolpipe/fixtures/connect";
import { through } from "@toolpipe/fixtures/helpers";
import { image, PNG, RICH, text } from "@toolpipe/fixtures/results";
import { scriptedServer } from "@toolpipe/fixtures/scripted";
import { describe, expect, test } from "vitest";

const USER = { annotations: { audience: ["user"] } };
const LOW = { annotations: { priority: 0 } };

test("puts back what an inner stage dropped", async () => {
  const strip = mapContent("strip", ({ annotations: _, ...block }) => block);
  expect(await through([annotationPreserver(), strip], RICH)).toEqual(RICH);
});

test.each([
  [
    "by content, in any order",
    [text("a", USER), text("b", LOW)],
    [text("new"), text("b"), text("a")],
    [undefined, LOW, USER],
  ],
  ["by position", [text("a", USER), text("b", LOW)], [text("A"), text("B")], [USER, LOW]],
  [
    "by position between matches",
    [text("a", USER), image()],
    [text("A"), image(), text("new")],
    [USER, undefined, undefined],
  ],
  ["to repeats, in order", [text("a", USER), text("a", LOW)], [text("a"), text("a")], [USER, LOW]],
  ["not when the count changed", [text("a", USER), text("b", LOW)], [text("AB")], [undefined]],
  ["not to one of two repeats", [text("a", USER), text("a", LOW)], [text("a")], [undefined]],
  ["not across types", [image(PNG, USER)], [text("new")], [undefined]],
  ["not to a block that a stage added", [text("a", USER)], [addedText("new")], [undefined]],
  ["not over a block's own", [text("a", USER)], [text("a", { annotations: {} })], [{ annotations: {} }]],
  [
    "without what the SDKs would reject",
    [text("a", { annotations: { priority: 5, audience: ["user"] } })],
    [text("a")],
    [USER],
  ],
])("restores %s", (_, source, rebuilt, expected) => {
  const { content } = restoreAnnotations({ content: rebuilt }, { content: source });
  expect(content).toEqual(rebuilt.map((block, index) => ({ ...block, ...expected[index] })));
});

describe("annotations inside a resource", () => {
  const resource = { uri: "file:///a", text: "a" };
  const nested = (annotations, fields) => ({
    type: "resource",
    resource: { ...resource, annotations },
    ...fields,
  });

  test.each(["v1", "v2"])("reach a %s client on the block", async (sdk) => {
    const client = pipeline([annotationPreserver()]).attach(makeClient({ sdk }));
    await client.connect(
      scriptedServer({ "tools/call": () => ({ content: [nested(USER.annotations)] }) }).transport,
    );
    expect((await client.callTool({ name: "a" })).content).toEqual([{ type: "resource", resource, ...USER }]);
  });

  test("stay there too if they conflict with the block's, or are invalid", async () => {
    const content = [nested({ priority: 1, audience: ["user"] }, LOW), nested({ priority: 5 })];
    expect((await through(annotationPreserver(), { content })).content).toEqual([
      { ...content[0], annotations: { priority: 0, audience: ["user"] } },
      content[1],
    ]);
  });
});

describe("audience", () => {
  const both = [
    text("none"),
    text("empty", { annotations: { audience: [] } }),
    text("both", { annotations: { audience: ["user", "assistant"] } }),
  ];
  const result = { content: [...both, text("private", USER), image(PNG, USER)] };

  test("forAudience keeps the blocks for one role", () => {
    expect(forAudience(result, "assistant")).toEqual({ content: both });
    expect(forAudience(result, "user")).toBe(result);
  });

  test("audienceFilter leaves placeholders that the role may read", async () => {
    const annotations = { audience: ["assistant"] };
    expect((await through([annotationPreserver(), audienceFilter("assistant")], result)).content).toEqual([
      ...both,
      text("[text withheld: it is meant for the user only]", { annotations }),
      text(`[image withheld: image/png, ${PNG.length} bytes, it is meant for the user only]`, {
        annotations,
      }),
    ]);
  });

  test("the role is checked", () => {
    expect(() => audienceFilter("model")).toThrow(
      'audienceFilter: the role takes one of "user", "assistant", but got "model"',
    );
  });
});
