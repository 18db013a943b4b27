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

async function conformance(...args) {
  const home = await scratch(onTestFinished);
  const options = { cwd: home, env: { HOME: home } };
  return promisify(execFile)(node24(), [program("conformance"), ...args], options).catch(
    (failure) => failure,
  );
}

test.each([
  ["the command", (node) => httpProxy(["--", node, SERVER], { node })],
  ["the library", mounted(false)],
  ["the library, with a shared server", mounted(true)],
])("every active server scenario of the conformance suite passes through %s", async (_, start) => {
  const node = node24();
  const { url } = await start(node);
  const { stdout } = await conformance("server", "--url", url.href);
  const scenarios = stdout.match(/^[✓✗] .*/gm);
  expect(scenarios.filter((line) => !/^✓ .*: [1-9]\d* passed, 0 failed/.test(line))).toEqual([]);
  expect(scenarios.length).toBeGreaterThanOrEqual(30);
});

test("every client scenario for authorisation passes through the proxy", async () => {
  const scenarios = (await conformance("list", "--client")).stdout.match(/auth\/\S+/g);
  expect(scenarios.length).toBeGreaterThanOrEqual(22);
  const command = `"${node24()}" "${script("conformance-client.js")}"`;
  for (const scenario of scenarios) {
    const {
      code = 0,
      stdout,
      stderr,
    } = await conformance("client", "--command", command, "--scenario", scenario);
    const report = stdout + stderr;
    expect.soft(report, scenario).toMatch(/^Passed: ([1-9]\d*)\/\1, 0 failed, 0 warnings/m);
    // In these two scenarios, the client is supposed to give up.
    const givesUp = /scope-retry-limit|resource-mismatch/.test(scenario);
    expect.soft([code, report.includes("Client exited")], scenario).toEqual([0, givesUp]);
  }
});
