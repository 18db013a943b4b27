// Runs real hosts with their everyday settings, both alone and behind the default proxy, and checks that the
// proxy makes nothing worse.
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { TOOLPIPE } from "@toolpipe/fixtures/cli";
import { script } from "@toolpipe/fixtures/connect";
import { directRows, HEAVY, scriptRows } from "@toolpipe/fixtures/everyday/rows";
import { RULES, tryingAll, withRule } from "@toolpipe/fixtures/everyday/rules";
import { EVERYDAY } from "@toolpipe/fixtures/everyday/setups";
import { run } from "@toolpipe/fixtures/helpers";
import { drive, REAL_HOSTS, Stalled, withEtcOf } from "@toolpipe/fixtures/real-hosts/drive";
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

/**
 * The faults that are expected behind the proxy. Codex CLI closes the connection on a message of over 8 MiB.
 * Behind the proxy such a call fails, but the next call works.
 */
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

/**
 * The server for the tests of rules. Its command must differ from the proxy's command, which is Node's path.
 */
const RULED = { command: "/usr/bin/env", args: [process.execPath, script("everyday/rules-server.js")] };

test.concurrent.for(
  Object.entries(RULES)
    .filter(([host]) => REAL_HOSTS.includes(host))
    .flatMap(([host, rows]) => Object.keys(rows).map((row) => [host, row])),
)("%s, %s: the rule binds after install as before", async ([host, row], { expect }) => {
  const [change, jobs, isToBeWrapped] = RULES[host][row];
  let alone;
  function* first() {
    alone = yield* tryingAll(host);
  }
  const installed = await drive(withRule(host, change), RULED, first(), async (home, files, runHost) => {
    const read = (paths) => Promise.all(paths.map((file) => readFile(join(home, file), "utf8")));
    const managed = files.filter((file) => file.startsWith("etc/"));
    const before = await read(managed);
    await runHost();
    const [command, ...args] = withEtcOf(home, [process.execPath, TOOLPIPE, "install", "--yes"]);
    const { stdout } = await run(command, args, {
      cwd: join(home, "project"),
      env: { HOME: home, PATH: "/usr/bin:/bin" },
    });
    expect(
      (await read(files)).some((text) => text.includes('"proxy"')),
      stdout,
    ).toBe(isToBeWrapped);
    expect(await read(managed)).toEqual(before);
    await runHost({ model: tryingAll(host) });
  });
  expect(alone).toEqual({ done: jobs });
  expect(installed).toEqual({ done: jobs, ...(isToBeWrapped && jobs.includes("log") && { readsOn: true }) });
});
