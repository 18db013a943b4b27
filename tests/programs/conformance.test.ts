import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { httpProxy } from "@toolpipe/fixtures/cli";
import { script } from "@toolpipe/fixtures/connect";
import { scratch } from "@toolpipe/fixtures/helpers";
import { proxyOf, serving } from "@toolpipe/fixtures/library";
import { node24, program } from "@toolpipe/fixtures/programs";
import { forHost } from "@toolpipe/hosts";
import { expect, onTestFinished, test } from "vitest";

const SERVER = script("conformance-server.js");
const mounted = (shared) => (node) =>
  serving(proxyOf({ a: { command: node, args: [SERVER], shared } }, { pipeline: forHost() }).handle);

test.each([
  ["the command", (node) => httpProxy(["--", node, SERVER], { node })],
  ["the library", mounted(false)],
  ["the library, with a shared server", mounted(true)],
])("every active server scenario of the conformance suite passes through %s", async (_, start) => {
  const node = node24();
  const { url } = await start(node);
  const home = await scratch(onTestFinished);
  const { stdout } = await promisify(execFile)(node, [program("conformance"), "server", "--url", url.href], {
    cwd: home,
    env: { HOME: home },
  }).catch((failure) => failure);
  const scenarios = stdout.match(/^[✓✗] .*/gm);
  expect(scenarios.filter((line) => !/^✓ .*: [1-9]\d* passed, 0 failed/.test(line))).toEqual([]);
  expect(scenarios.length).toBeGreaterThanOrEqual(30);
});
