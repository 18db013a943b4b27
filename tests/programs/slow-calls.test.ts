// Tests a call whose tool is silent for longer than some real hosts wait.
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { TOOLPIPE } from "@toolpipe/fixtures/cli";
import { script } from "@toolpipe/fixtures/connect";
import { scratch } from "@toolpipe/fixtures/helpers";
import { amongTried, drive } from "@toolpipe/fixtures/real-hosts/drive";
import { test } from "vitest";

/**
 * Has a host call the slow tool, with a model that follows each note. Returns the texts that the model was
 * sent (`told`), and a line for each time that the tool ran (`runs`).
 */
async function bake(host, ms, proxy, onTestFinished) {
  function* model() {
    const told = [(yield { name: "bake", arguments: { ms }, takesMs: ms }).text];
    for (;;) {
      const [id] = /running-\w+/.exec(told.at(-1)) ?? [];
      if (!id) return told;
      told.push((yield { name: "read_result", arguments: { id }, takesMs: ms }).text);
    }
  }
  const journal = join(await scratch(onTestFinished), "runs");
  const args = [...proxy, script("slow-server.js"), journal];
  const told = await drive(host, { command: process.execPath, args }, model());
  return { told, runs: (await readFile(journal, "utf8")).trim().split("\n") };
}

const PROXY = [TOOLPIPE, "proxy", "--", process.execPath];
const BAKED = /The loaf is baked/;
const NOTE = /No result yet/;

/**
 * For each host: how long the call takes, whether the host waits that long without the proxy, and the texts
 * that its model is sent behind the proxy.
 */
const EXPECTED = {
  "claude-code": [70_000, true, [BAKED]],
  "codex-cli": [70_000, true, [BAKED]],
  opencode: [70_000, false, [BAKED]],
  kilo: [70_000, false, [BAKED]],
  "cline-cli": [70_000, false, [NOTE, BAKED]],
  "continue-cli": [70_000, false, [NOTE, BAKED]],
  "copilot-cli": [190_000, false, [BAKED]],
};

test.concurrent.for(amongTried(...Object.keys(EXPECTED)))(
  "on %s, the result reaches the model and the tool has run once",
  async (host, { expect, onTestFinished }) => {
    const [ms, waitsAlone, told] = EXPECTED[host];
    const [alone, proxied] = await Promise.all(
      [[], PROXY].map((proxy) => bake(host, ms, proxy, onTestFinished)),
    );
    expect(BAKED.test(alone.told[0])).toBe(waitsAlone);
    expect(proxied.told).toEqual(told.map((each) => expect.stringMatching(each)));
    expect(proxied.runs).toHaveLength(1);
    // Numbers are left out of the comparison, since Codex CLI reports how long the call took.
    const timeless = ({ told, runs }) => [told[0].replace(/[\d.]+/g, ""), runs];
    if (waitsAlone) expect(timeless(proxied)).toEqual(timeless(alone));
  },
);
