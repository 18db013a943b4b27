// Compares the proxy on stdio with a process that only copies bytes: the time of a call, the start-up and the
// idle memory.

import { spawn } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { mkdir } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { compare, median, type Row } from "./measure.js";
import { residentKiB } from "./memory.js";
import { growth, overStdio, PROBED, PROXY, pathOf, SERVER } from "./proxy/clients.js";

const MiB = 2 ** 20;
const PIPE = [pathOf("byte-pipe.js"), ...SERVER];
const DEFAULT = [...PROXY, "--", ...SERVER];
const NONE = [...PROXY, "--use", "none", "--", ...SERVER];
const SCRIPT = { callId: "exec-1", "x-codex-turn-metadata": { model: "gpt-6" } };

async function latency(
  name: string,
  args: string[],
  size: number | undefined,
  target: number,
  host?: string,
  meta?: object,
): Promise<Row> {
  const [proxy, pipe] = [await overStdio(args, host, meta), await overStdio(PIPE, host, meta)];
  const row = await compare(
    `stdio, ${name}, against a byte pipe`,
    () => proxy.call(size),
    () => pipe.call(size),
    target,
  );
  await Promise.all([proxy.close(), pipe.close()]);
  return row;
}

/** From the start of the process to the answer to `initialize`. */
async function startUp(name: string, proxy: string[], env?: object): Promise<Row> {
  async function time(args: string[]): Promise<number> {
    const start = performance.now();
    const client = await overStdio(args, undefined, undefined, env);
    const took = performance.now() - start;
    await client.close();
    return took;
  }
  const rounds: [number, number][] = [];
  for (let round = 0; round < 21; round++) rounds.push([await time(proxy), await time(PIPE)]);
  const [cost, baseline] = [median(rounds.map(([ours]) => ours)), median(rounds.map(([, pipe]) => pipe))];
  return {
    name: `stdio, ${name}, against a byte pipe`,
    cost,
    baseline,
    ratio: cost / baseline,
    target: 2,
    unit: "ms",
  };
}

/** The resident memory of a proxy some time after its first call, against that of a Node that waits. */
async function idleMemory(name: string, proxy: string[], env: object, seconds: number): Promise<Row> {
  const client = await overStdio(proxy, "claude-code", undefined, env);
  await client.call();
  const bare = spawn(process.execPath, ["-e", "process.stdin.resume()"], { env: {} });
  await sleep(seconds * 1000);
  const [cost, baseline] = [client.child, bare].map(({ pid }) => residentKiB(pid) / 1024) as [number, number];
  bare.kill();
  await client.close();
  return {
    name: `stdio, ${name}, against bare Node`,
    cost,
    baseline,
    ratio: cost / baseline,
    target: 1.4,
    unit: "MiB",
  };
}

/** A proxy as `install` writes it, in a home whose settings name `redact`. */
async function withSettings(): Promise<Row[]> {
  const HOME = mkdtempSync(join(tmpdir(), "toolpipe-bench-"));
  mkdirSync(join(HOME, ".config/toolpipe"), { recursive: true });
  writeFileSync(
    join(HOME, ".config/toolpipe/settings.jsonc"),
    '{\n  // For all servers\n  "use": ["redact"],\n}\n',
  );
  const proxy = [...PROXY, "--name", "bench", "--", ...SERVER];
  try {
    return [
      await startUp("start-up with `redact` in the settings", proxy, { HOME }),
      await idleMemory("the same, memory after 2 idle seconds", proxy, { HOME }, 2),
      // A folder of saved results has to be looked through, which takes more code.
      await mkdir(join(HOME, ".cache/toolpipe"), { recursive: true }).then(() =>
        idleMemory("the same with a cache folder, after 2 idle seconds", proxy, { HOME }, 2),
      ),
      await idleMemory("the same with a cache folder, after 20 idle seconds", proxy, { HOME }, 20),
    ];
  } finally {
    rmSync(HOME, { recursive: true });
  }
}

export async function run(): Promise<Row[]> {
  return [
    await latency("a small call", DEFAULT, undefined, 1.5),
    await latency("a 5 MiB image", DEFAULT, 5 * MiB, 1.5),
    await latency("a small call from Codex CLI", DEFAULT, undefined, 1.5, "codex-mcp-client"),
    await latency(
      "a small call from a script of Codex CLI",
      DEFAULT,
      undefined,
      1.5,
      "codex-mcp-client",
      SCRIPT,
    ),
    await latency("a small call from Claude Code", DEFAULT, undefined, 1.5, "claude-code"),
    await latency("a 5 MiB image for Gemini CLI", DEFAULT, 5 * MiB, 1.5, "gemini-cli-mcp-client"),
    await latency("`--use none`, a small call", NONE, undefined, 1.3),
    await latency("`--use none`, a 50 MiB image", NONE, 50 * MiB, 1.5),
    await startUp("start-up", DEFAULT),
    ...(await withSettings()),
    await growth("stdio", await overStdio([...PROBED, ...DEFAULT])),
  ];
}
