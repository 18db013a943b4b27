// In a bundle the module of the worker threads is missing, so jq can't run, and grep runs on the main thread.
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { node, ROOT, scratch } from "@toolpipe/fixtures/helpers";
import { build } from "rolldown";
import { expect, onTestFinished, test } from "vitest";

const PROGRAM = String.raw`
  import { budget } from "@toolpipe/budget";
  import { readerTool } from "@toolpipe/budget/reader";
  import { pipeline } from "@toolpipe/core";
  import { memoryStore } from "@toolpipe/store";
  const pipe = pipeline([budget({ maxTokens: 2000, readsResources: true, store: memoryStore() })]);
  const many = (make) => Array.from({ length: 3000 }, (_, id) => make(id));
  const texts = [
    JSON.stringify({ rows: many((id) => ({ id, state: "sent" })) }),
    JSON.stringify(many((id) => ({ ["field" + (id % 400)]: { id } }))),
    ["id,state", ...many((id) => id + ",sent")].join("\n"),
    many((id) => id + (id === 7 ? " ERROR burnt" : " INFO baked")).join("\n"),
  ];
  const told = [];
  for (const text of texts) {
    const server = () => ({ content: [{ type: "text", text }] });
    const note = (await pipe.run({ name: "t" }, server)).content.at(-1).text;
    const calls = [...note.matchAll(/read_result (\{.*\})/g)].map(([, args]) => ({ name: "read_result", arguments: JSON.parse(args) }));
    told.push({ note, failed: await Promise.all(calls.map(async (call) => !!(await pipe.run(call, server)).isError)) });
  }
  const { id } = (await pipe.transform({ content: [{ type: "text", text: texts[3] }] }))._meta["toolpipe/cut"];
  const grep = (await pipe.run({ name: "read_result", arguments: { id, grep: "ERR|WARN" } }, () => ({}))).content[0].text;
  console.log(JSON.stringify({ told, grep, definition: JSON.stringify(readerTool("read_result")) }));`;

test("jq is offered only where it can run, and each call that a note names works", async () => {
  const folder = await scratch(onTestFinished, join(ROOT, ".tmp"));
  const [input, file] = [join(folder, "server.mjs"), join(folder, "out/bundle.mjs")];
  await writeFile(input, PROGRAM);
  await build({ input, platform: "node", logLevel: "silent", output: { file, codeSplitting: false } });
  for (const [program, offers] of [
    [input, true],
    [file, false],
  ]) {
    const { told, grep, definition } = JSON.parse((await node(program)).stdout);
    expect([grep, definition.includes("jq")]).toEqual(["8: 7 ERROR burnt", offers]);
    // A random id may have these letters too.
    const names = (note) => /jq|grep/.test(note.replace(/[\w-]{22}/g, ""));
    expect(told.map(({ note, failed }) => [names(note), failed])).toEqual(
      Array(4).fill([offers, [false, false]]),
    );
  }
});
