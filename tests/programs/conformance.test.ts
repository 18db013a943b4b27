import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { httpProxy } from "@toolpipe/fixtures/cli";
import { script } from "@toolpipe/fixtures/connect";
import { scratch } from "@toolpipe/fixtures/helpers";
import { node24, program } from "@toolpipe/fixtures/programs";
import { expect, onTestFinished, test } from "vitest";

test("every active server scenario of the conformance suite passes through the proxy", async () => {
  const node = node24();
  const { url } = await httpProxy(["--", node, script("conformance-server.js")], { node });
  const home = await scratch(onTestFinished);
  const { stdout } = await promisify(execFile)(node, [program("conformance"), "server", "--url", url.href], {
    cwd: home,
    env: { HOME: home },
  }).catch((failure) => failure);
  const scenarios = stdout.match(/^[✓✗] .*/gm);
  expect(scenarios.filter((line) => !/^✓ .*: [1-9]\d* passed, 0 failed/.test(line))).toEqual([]);
  expect(scenarios.length).toBeGreaterThanOrEqual(30);
});
