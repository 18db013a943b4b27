import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { run, scratch } from "@toolpipe/fixtures/helpers";
import { program } from "@toolpipe/fixtures/programs";
import { image, png, text } from "@toolpipe/fixtures/results";
import { expect, onTestFinished, test } from "vitest";
import { exercise } from "./worker.js";

const RESULT = {
  content: [text("Shelf"), image(png(8, 8), { annotations: { priority: 1 } })],
  structuredContent: { a: 1 },
};

const CONFIG = `using Workerd = import "/workerd/workerd.capnp";
const config :Workerd.Config = (services = [(name = "main", worker = (
  modules = [(name = "worker", esModule = embed "bundle.js")],
  bindings = [(name = "RESULT", json = embed "result.json")],
  compatibilityDate = "2024-01-01",
))]);`;

/** Runs a Worker from this folder in workerd, and returns what it prints. */
async function inWorkerd(name) {
  const cwd = await scratch(onTestFinished);
  const worker = fileURLToPath(new URL(name, import.meta.url));
  await run(
    program("esbuild"),
    [worker, "--bundle", "--format=esm", "--platform=browser", "--outfile=bundle.js"],
    { cwd },
  );
  await writeFile(join(cwd, "result.json"), JSON.stringify(RESULT));
  await writeFile(join(cwd, "config.capnp"), CONFIG);
  const { stdout } = await run(program("workerd"), ["test", "config.capnp"], {
    cwd,
    env: { PATH: process.env.PATH, HOME: cwd },
  });
  return JSON.parse(stdout);
}

test("core and the four middleware do in workerd, which has none of Node's modules, what they do in Node", async () => {
  const { globals, answers } = await inWorkerd("worker.js");
  expect(globals).toEqual([]);
  expect(answers).toEqual(await exercise(RESULT));
  expect(answers[0].content.map(({ type }) => type)).toEqual(["text", "text", "resource_link", "text"]);
  expect(answers[1].contents[0].blob).toBe(png(8, 8));
});

test("forHost maps and searches there too, and says that jq has no thread to run in", async () => {
  expect(await inWorkerd("budget-worker.js")).toEqual([
    expect.stringContaining(".[].price: number; 0 to 1999"),
    expect.stringContaining("line 1502: loaf-1500,1500"),
    "The query could not run, as this runtime has no worker threads.",
  ]);
});

test("the middleware for production runs there too, over several requests", async () => {
  expect(await inWorkerd("production-worker.js")).toEqual({
    said: { content: [], structuredContent: { pin: "[redacted]" } },
    outcomes: ["ok", "timeout"],
  });
});
