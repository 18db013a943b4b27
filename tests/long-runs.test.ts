import { node } from "@toolpipe/fixtures/helpers";
import { expect, test } from "vitest";

// V8 stops optimising regular expressions once a process has compiled many, and a long run of matching
// characters can then overflow the stack. These tests start Node with a flag that gives that state from the
// start.
test.each([
  ["a data URL", '{ content: [text("See data:image/png;base64," + run("aGVs"))] }', "codex-cli"],
  ["an image in prose", '{ content: [text("See iVBORw0KGgoA" + run("aGVs") + " here")] }', "codex-cli"],
  ["a password of digits", '{ content: [text(JSON.stringify({ password: run("1") }))] }', "codex-cli"],
  ["a number under a listed key", '{ content: [text(`{"pin":` + run("1") + "}")] }', "codex-cli"],
  ["an indent", '{ content: [text("password: |\\n" + run(" ") + "x")] }', "codex-cli"],
  ["a number", '{ content: [text("[" + run("1") + "]")] }', "codex-cli"],
  ["one line", '{ content: [text(run("a b "))] }', "codex-cli"],
  ["a string with a pattern", '{ content: [], structuredContent: { bases: run("ACGT") } }', undefined],
])("%s of megabytes fails no stage", async (_, result, host) => {
  const script = `
    import { pipeline } from "@toolpipe/core";
    import { forHost } from "@toolpipe/hosts";
    import { redact } from "@toolpipe/redact";
    import { memoryStore } from "@toolpipe/store";
    const [text, run] = [(text) => ({ type: "text", text }), (unit) => unit.repeat(9e6 / unit.length)];
    const result = ${result};
    const outputSchema = result.structuredContent && { type: "object", properties: { bases: { pattern: "^[ACGT]+$" } } };
    const tools = [{ name: "tool", inputSchema: { type: "object" }, outputSchema }];
    const stages = [forHost(${JSON.stringify(host)}, { store: memoryStore() }), redact({ keys: "pin" })];
    const { isError } = await pipeline(stages).transform(result, { call: { name: "tool" }, tools });
    console.log(isError ?? "answered");`;
  const { stdout, stderr } = await node("--no-regexp-optimization", "--input-type=module", "-e", script);
  expect([stdout, stderr]).toEqual(["answered\n", ""]);
});
