// Eight clients call three servers through the proxy, while the servers are killed, stalled, restarted and
// disconnected at random, from a seed. The assertions use only what the clients received and what the servers
// wrote to their journal.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { configFile, eventually, httpProxy, isRunning } from "@toolpipe/fixtures/cli";
import { callTool, httpTransport, listen, makeClient, script } from "@toolpipe/fixtures/connect";
import { scratch } from "@toolpipe/fixtures/helpers";
import { pidtree } from "pidtree";
import { uniformInt } from "pure-rand/distribution/uniformInt";
import { xoroshiro128plus } from "pure-rand/generator/xoroshiro128plus";
import { expect, onTestFinished, test } from "vitest";

const SEED = Number(process.env.SEED ?? 1);
const SECONDS = Number(process.env.FAULT_SECONDS ?? 15);
/** No injected fault lasts nearly this long, so a request that takes this long has hung. */
const PATIENCE_MS = 45_000;
const SERVER = script("journal-server.js");
const CLIENTS = [
  ...Array(3).fill({ sdk: "v1" }),
  ...Array(3).fill({ sdk: "v2" }),
  ...Array(2).fill({ sdk: "v2", era: 2026 }),
];

function dice(seed) {
  const generator = xoroshiro128plus(seed);
  const upTo = (most) => uniformInt(generator, 0, most);
  return {
    upTo,
    pick: (items) => items[upTo(Math.max(items.length - 1, 0))],
    chance: (percent) => upTo(99) < percent,
  };
}

/** Starts a server in a process of its own, behind a TCP relay whose connections can be cut. */
async function remoteServer(journal, transport) {
  const free = await listen();
  await free.close();
  const start = () =>
    spawn(process.execPath, [SERVER, journal, transport, free.url.port], {
      stdio: ["pipe", "ignore", "inherit"],
    });
  let child = start();
  const sockets = new Set();
  const relay = createServer((near) => {
    const far = connect(free.url.port, "127.0.0.1");
    for (const [from, to] of [
      [near, far],
      [far, near],
    ]) {
      sockets.add(from);
      from
        .on("error", () => {})
        .on("close", () => sockets.delete(from) && to.destroySoon())
        .pipe(to);
    }
  });
  await once(relay.listen(0, "127.0.0.1"), "listening");
  const { port } = relay.address();
  const cut = () => sockets.forEach((socket) => void socket.destroy());
  onTestFinished(() => void [child.kill("SIGKILL"), relay.close(), cut()]);
  await eventually(() => fetch(free.url, { method: "HEAD" }));
  async function unplugged(meanwhile) {
    relay.close();
    cut();
    await meanwhile();
    await once(relay.listen(port, "127.0.0.1"), "listening");
  }
  return {
    entry: { url: `http://127.0.0.1:${port}/mcp` },
    faults: {
      restart: (ms) =>
        unplugged(async () => {
          child.kill("SIGKILL");
          await sleep(ms);
          child = start();
        }),
      stall: (ms) => stall(child.pid, ms),
      cut,
      unplug: (ms) => unplugged(() => sleep(ms)),
    },
  };
}

function signal(pid, name) {
  if (isRunning(pid)) process.kill(pid, name);
}

async function stall(pid, ms) {
  signal(pid, "SIGSTOP");
  await sleep(ms);
  signal(pid, "SIGCONT");
}

/**
 * Acts as one client, which makes up to three calls at a time. Now and then it cancels a call, or drops its
 * connection without ending the session and connects again.
 */
async function work(url, cell, name, { upTo, pick, chance }, isOver, record) {
  let count = 0;
  async function callOnce(client) {
    const mark = `${name}-${++count}`;
    const args = { mark, ms: chance(10) ? upTo(800) : upTo(30), length: chance(3) ? 2_000_000 : 0 };
    const signal = chance(4) ? AbortSignal.timeout(upTo(40)) : undefined;
    const onprogress = ({ message }) => message !== mark && record.crossed.push([mark, message]);
    const outcome = await callTool(
      client,
      { name: `${pick(["a", "b", "c"])}__work`, arguments: args },
      { onprogress, signal, timeout: PATIENCE_MS },
    ).then(
      ({ content }) =>
        content[0].text.trim() === mark ? "answered" : `answered with ${content[0].text.slice(0, 200)}`,
      ({ message }) =>
        signal?.aborted ? "cancelled" : (/may have run|did not run/.exec(message)?.[0] ?? message),
    );
    record.outcomes.set(mark, outcome);
    await sleep(upTo(40));
  }
  while (!isOver()) {
    const client = makeClient(cell);
    client.fallbackNotificationHandler = ({ method, params }) => {
      if (method !== "notifications/message") return;
      record.logs++;
      if (!params.data.startsWith(`${name}-`)) record.crossed.push([name, params.data]);
    };
    const refusal = await client
      .connect(httpTransport(cell, url), { timeout: PATIENCE_MS })
      .catch((error) => error);
    if (refusal) {
      expect(refusal.message).toContain("No server is available");
      continue;
    }
    record.eras.add(client.getNegotiatedProtocolVersion?.() ?? "2025-11-25");
    while (!isOver() && !chance(1)) {
      await Promise.all(Array.from({ length: 1 + upTo(2) }, () => callOnce(client)));
      if (chance(5)) await client.listTools(undefined, { timeout: PATIENCE_MS });
    }
    await client.close();
  }
}

const mebibytesOf = (pid) =>
  Math.round(Number(/VmRSS:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1]) / 1024);

test.skipIf(process.platform !== "linux").each(["shared", "sse"])(
  "under random faults, with a third server that is %s, every request ends and says the truth",
  { timeout: (SECONDS + 120) * 1000 },
  async (third) => {
    const journal = join(await scratch(onTestFinished), "journal");
    writeFileSync(journal, "");
    const written = (kind) => readFileSync(journal, "utf8").match(new RegExp(`(?<=^${kind} ).*`, "gm")) ?? [];
    const local = { command: process.execPath, args: [SERVER, journal, "stdio"] };
    const remotes = await Promise.all(
      (third === "sse" ? ["http", "sse"] : ["http"]).map((each) => remoteServer(journal, each)),
    );
    const mcpServers = { a: local, b: remotes[0].entry, c: remotes[1]?.entry ?? { ...local, shared: true } };
    const proxy = await httpProxy(["--config", await configFile({ mcpServers, http: { maxSessions: 12 } })]);

    const end = performance.now() + SECONDS * 1000;
    const isOver = () => performance.now() > end;
    const record = { outcomes: new Map(), crossed: [], logs: 0, eras: new Set() };
    const [faults, memory, descendants] = [{}, [], new Set()];
    async function trouble(kinds, { upTo, pick }) {
      for (await sleep(2000); !isOver(); await sleep(upTo(2000))) {
        const kind = pick(Object.keys(kinds));
        faults[kind] = (faults[kind] ?? 0) + 1;
        await kinds[kind](upTo(1500), pick);
      }
    }
    /** Returns the pid of one of the servers that this proxy has started, chosen at random. */
    async function child(pick) {
      const pids = await pidtree(proxy.child.pid);
      for (const pid of pids) descendants.add(pid);
      const servers = new Set(written("pid").map(Number));
      return pick(pids.filter((pid) => servers.has(pid))) ?? Number.NaN;
    }
    const ofChildren = {
      kill: async (_, pick) => signal(await child(pick), "SIGKILL"),
      freeze: async (ms, pick) => stall(await child(pick), ms),
    };
    const sampling = setInterval(() => memory.push(mebibytesOf(proxy.child.pid)), SECONDS * 100);
    await Promise.all([
      ...CLIENTS.map((cell, index) =>
        work(proxy.url, cell, `client${index}`, dice(SEED * 100 + index), isOver, record),
      ),
      ...[ofChildren, ofChildren, ...remotes.map((remote) => remote.faults)].map((kinds, index) =>
        trouble(kinds, dice(SEED * 100 + 50 + index)),
      ),
    ]).finally(() => clearInterval(sampling));
    await child(() => 0);
    proxy.child.kill();
    expect(await proxy.exited).toBe(0);

    const runs = new Map();
    for (const mark of written("run")) runs.set(mark, (runs.get(mark) ?? 0) + 1);
    const ALLOWED_RUNS = { answered: [1], "did not run": [0], "may have run": [0, 1], cancelled: [0, 1] };
    const counts = {};
    for (const outcome of record.outcomes.values()) counts[outcome] = (counts[outcome] ?? 0) + 1;
    if (process.env.FAULT_SECONDS)
      console.log({ counts, faults, logs: record.logs, mebibytes: memory.join(" ") });
    expect(
      [...record.outcomes].filter(([mark, outcome]) => !ALLOWED_RUNS[outcome]?.includes(runs.get(mark) ?? 0)),
    ).toEqual([]);
    expect(record.crossed).toEqual([]);
    // Every kind of outcome must occur. A run in which no call failed, or none succeeded, would prove
    // nothing.
    expect(Object.keys(counts).sort()).toEqual(Object.keys(ALLOWED_RUNS).sort());
    expect(counts.answered).toBeGreaterThan(record.outcomes.size / 4);
    if (third === "shared") expect([...record.eras].sort()).toEqual(["2025-11-25", "2026-07-28"]);
    await eventually(() => expect([...descendants].filter(isRunning)).toEqual([]));
    expect(written("pid").map(Number).filter(isRunning).length).toBeLessThanOrEqual(remotes.length);
  },
);
