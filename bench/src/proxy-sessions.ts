// How the memory of an HTTP proxy and its servers grows with the number of sessions.

import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { pidtree } from "pidtree";
import type { Row } from "./measure.js";
import { residentKiB } from "./memory.js";
import { freePort, newSession, overHttp, PROXY, SERVER } from "./proxy/clients.js";

const NAMES = ["a", "b", "c"];
const CALLS = 20;

/** The resident memory of a process and all that it has started. */
async function mebibytesOf(pid: number): Promise<number> {
  const kibibytes = (await pidtree(pid, { root: true })).map(residentKiB);
  return kibibytes.reduce((sum, each) => sum + each) / 1024;
}

/** Each session calls each of three servers. */
async function memoryOf(sessions: number, shared: boolean): Promise<number> {
  const folder = mkdtempSync(join(tmpdir(), "toolpipe-"));
  const [command, ...args] = SERVER;
  const mcpServers = Object.fromEntries(NAMES.map((name) => [name, { command, args, shared }]));
  writeFileSync(join(folder, "config.json"), JSON.stringify({ mcpServers }));
  const port = await freePort();
  const first = await overHttp(
    [...PROXY, "--port", String(port), "--config", join(folder, "config.json")],
    port,
    process.env,
  );
  for (let count = 0; count < sessions; count++) {
    const client = count === 0 ? first : await newSession(first.child, port);
    for (let call = 0; call < CALLS; call++)
      await Promise.all(NAMES.map((name) => client.call(undefined, `${name}__get`)));
  }
  await sleep(500);
  const memory = await mebibytesOf(first.child.pid as number);
  await first.close();
  rmSync(folder, { recursive: true });
  return memory;
}

async function compared(name: string, sessions: number, shared: boolean, target?: number): Promise<Row> {
  const [cost, baseline] = [await memoryOf(sessions, shared), await memoryOf(1, shared)];
  return { name, cost, baseline, ratio: cost / baseline, target, unit: "MiB" };
}

export async function run(): Promise<Row[]> {
  return [
    await compared("HTTP: memory of 50 sessions on three shared servers, against one", 50, true, 1.5),
    await compared("HTTP: memory of 5 sessions on servers of their own, against one", 5, false),
  ];
}
