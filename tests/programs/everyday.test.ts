// Real hosts as people run them, alone and behind the default proxy.
import { TOOLPIPE } from "@toolpipe/fixtures/cli";
import { script } from "@toolpipe/fixtures/connect";
import { directRows, HEAVY, scriptRows } from "@toolpipe/fixtures/everyday/rows";
import { EVERYDAY } from "@toolpipe/fixtures/everyday/setups";
import { drive, REAL_HOSTS, Stalled } from "@toolpipe/fixtures/real-hosts/drive";
import { compared, faultsIn, measuredFile } from "@toolpipe/fixtures/real-hosts/measured";
import { test } from "vitest";

const SERVER = [script("everyday/server.js")];
const PROXIED = [TOOLPIPE, "proxy", "--", process.execPath, ...SERVER];

async function outcomesOn(setup, args) {
  const rows = setup.script ? scriptRows(setup) : directRows(setup);
  const names = Object.keys(rows);
  const outcomes = Object.fromEntries(names.map((name) => [name, { faults: ["no answer"] }]));
  async function* model(group) {
    for (const name of group) outcomes[name] = yield* rows[name]();
  }
  const heavy = names.filter((name) => HEAVY.includes(name));
  for (const group of [names.filter((name) => !heavy.includes(name)), ...heavy.map((name) => [name])]) {
    await drive(setup, { command: process.execPath, args }, model(group)).catch((error) => {
      if (!(error instanceof Stalled)) throw error;
    });
  }
  return outcomes;
}

/** Codex CLI hangs up on a message of over 8 MiB. Behind the proxy such a call fails, and the next one works. */
const CANNOT = {
  "codex-cli-scripts": { over_10_mib: ["wrong or no data"] },
};

test.concurrent.for(Object.keys(EVERYDAY).filter((name) => REAL_HOSTS.includes(EVERYDAY[name].host)))(
  "%s: no row is worse behind the proxy",
  async (name, { expect }) => {
    const setup = EVERYDAY[name];
    const { after, worse, report } = await compared(setup.host, `everyday.${name}`, {
      alone: () => outcomesOn(setup, SERVER),
      proxied: () => outcomesOn(setup, PROXIED),
    });
    expect.soft(worse).toEqual([]);
    expect.soft(faultsIn(after)).toEqual(CANNOT[name] ?? {});
    await expect(report).toMatchFileSnapshot(measuredFile(`everyday.${name}`));
  },
);
