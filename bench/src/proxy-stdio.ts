import { compare, median, type Row } from "./measure.js";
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
async function startUp(): Promise<Row> {
  async function time(args: string[]): Promise<number> {
    const start = performance.now();
    const client = await overStdio(args);
    const took = performance.now() - start;
    await client.close();
    return took;
  }
  const rounds: [number, number][] = [];
  for (let round = 0; round < 21; round++) rounds.push([await time(DEFAULT), await time(PIPE)]);
  const [cost, baseline] = [median(rounds.map(([ours]) => ours)), median(rounds.map(([, pipe]) => pipe))];
  return {
    name: "stdio, start-up, against a byte pipe",
    cost,
    baseline,
    ratio: cost / baseline,
    target: 2,
    unit: "ms",
  };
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
    await startUp(),
    await growth("stdio", await overStdio([...PROBED, ...DEFAULT])),
  ];
}
