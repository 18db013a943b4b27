// What would compile, throw nothing and do nothing.
import { isComplete, mapContent, pipeline, when } from "@toolpipe/core";
import { globMatcher } from "@toolpipe/core/kit";
import { connect } from "@toolpipe/fixtures/connect";
import { through } from "@toolpipe/fixtures/helpers";
import { text } from "@toolpipe/fixtures/results";
import { makeServer } from "@toolpipe/fixtures/servers";
import { afterEach, expect, onTestFinished, test, vi } from "vitest";

const shout = mapContent("shout", (block) => ({ ...block, text: block.text.toUpperCase() }));
const warnings = () => {
  const warn = vi.spyOn(console, "warn").mockImplementation(() => {});
  return () => warn.mock.calls.map((call) => call.join(" "));
};
afterEach(() => {
  vi.restoreAllMocks();
  vi.useRealTimers();
});

test("false and undefined are no stages", async () => {
  expect(await through([false, shout, undefined], { content: [text("a")] })).toEqual({
    content: [text("A")],
  });
});

test.each([
  [{ name: "mine" }, '"mine" has no hook'],
  [{ name: "mine", onResult() {} }, '"mine" has "onResult", which is never called'],
  [
    { name: "mine", result: (result) => result, call_tool() {} },
    '"mine" has "call_tool", which is never called',
  ],
])("a stage like %o is warned of, once", (stage, warning) => {
  const warned = warnings();
  pipeline([stage]);
  pipeline([when("a", stage), { name: "fine", result() {}, onResult() {}, helper() {} }]);
  expect(warned()).toEqual([expect.stringContaining(warning)]);
});

test.each([
  ["{a,b}", ["a", "b", "{a,b}"], ["ab", "c", ""]],
  ["x_{a,b{1,2},}_*", ["x_a_", "x_b2_z", "x__z"], ["x_b_z"]],
  ["{a}", ["{a}"], ["a"]],
  ["\\{a,b}", ["{a,b}"], ["a"]],
  ["[{,]x", ["{x", ",x"], ["x"]],
])("the glob %s has alternatives", (glob, yes, no) => {
  expect([...yes, ...no].filter(globMatcher(glob))).toEqual(yes);
});

test("when takes such a glob, and refuses one with more alternatives than anyone means", async () => {
  const result = { content: [text("a")] };
  expect(await through(when("{read,write}_*", shout), result, { call: { name: "write_file" } })).toEqual({
    content: [text("A")],
  });
  expect(() => when("{a,b}".repeat(40), shout)).toThrow("too many alternatives");
});

test.each([
  ["a string", "a"],
  ["a promise of one", Promise.resolve("a")],
  ["one block", text("a")],
])("wrapHandler gives the stages a result for %s", async (_, answer) => {
  expect(await pipeline([shout]).wrapHandler(() => answer)({})).toEqual({ content: [text("A")] });
  expect(await pipeline([]).wrapHandler(() => answer)({})).toBe(await answer);
});

test("what is no object is no complete result", () => {
  expect([null, undefined, "a", [], {}].map(isComplete)).toEqual([false, false, false, false, true]);
});

test("a pipeline on a class reaches each instance, and no other", async () => {
  const tools = { a: () => ({ content: [text("a")] }) };
  class Session {
    #server = makeServer({ sdk: "v1" }, tools);
    connect(transport) {
      return this.#server.connect(transport);
    }
  }
  expect(pipeline([shout]).attach(Session)).toBe(Session);
  const answers = [];
  for (const make of [() => new Session(), () => new Session(), () => makeServer({ sdk: "v1" }, tools)]) {
    const client = await connect({ sdk: "v1" }, make);
    onTestFinished(() => client.close());
    answers.push((await client.callTool({ name: "a", arguments: {} })).content[0].text);
  }
  expect(answers).toEqual(["A", "A", "a"]);
});

test("a pipeline whose servers are never connected is warned of, once", async () => {
  vi.useFakeTimers({ toFake: ["setTimeout"] });
  const warned = warnings();
  const [idle, used] = [pipeline([shout]), pipeline([shout])];
  for (const pipe of [idle, idle, used]) pipe.attach(makeServer({ sdk: "v2" }, {}));
  const client = await connect({ sdk: "v2" }, () => makeServer({ sdk: "v2" }, {}), { onServer: used });
  onTestFinished(() => client.close());
  vi.advanceTimersByTime(6000);
  expect(warned()).toEqual([expect.stringContaining("has not been connected")]);
});
