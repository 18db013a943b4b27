// In a bundle the module of the worker threads is missing, so jq and grep can't run.
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { node, ROOT, scratch } from "@toolpipe/fixtures/helpers";
import { build } from "rolldown";
import { expect, onTestFinished, test } from "vitest";

const PROGRAM = String.raw`
  import { budget } from "@toolpipe/budget";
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
  console.log(JSON.stringify(told));`;

test("a note offers jq or grep only where they can run, and each call that it names works", async () => {
  const folder = await scratch(onTestFinished, join(ROOT, ".tmp"));
  const [input, file] = [join(folder, "server.mjs"), join(folder, "out/bundle.mjs")];
  await writeFile(input, PROGRAM);
  await build({ input, platform: "node", logLevel: "silent", output: { file, codeSplitting: false } });
  for (const [program, offers] of [
    [input, true],
    [file, false],
  ]) {
    const told = JSON.parse((await node(program)).stdout);
    expect(told.map(({ note, failed }) => [/jq|grep/.test(note), failed])).toEqual(
      Array(4).fill([offers, [false, false]]),
    );
  }
});
