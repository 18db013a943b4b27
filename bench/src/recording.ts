// What `--log` and `--record` add to a call, and how `toolpipe view` and its page scale with the number of
// calls.

import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { compare, median, type Row } from "./measure.js";
import { overStdio, PROXY, pathOf, SERVER } from "./proxy/clients.js";

const HOST = "codex-mcp-client";
const proxyWith = (...flags: string[]) => overStdio([...PROXY, ...flags, "--", ...SERVER], HOST);

async function overhead(name: string, flags: string[], size?: number): Promise<Row> {
  const [watched, plain] = [await proxyWith(...flags), await proxyWith()];
  const row = await compare(
    `${name}, against none`,
    () => watched.call(size),
    () => plain.call(size),
  );
  await Promise.all([watched.close(), plain.close()]);
  return row;
}

/** One call in ten has an image of 40 kB. */
async function record(file: string, calls: number): Promise<string> {
  const client = await proxyWith("--record", file);
  for (let index = 0; index < calls; index++) await client.call(index % 10 === 0 ? 40_000 : undefined);
  await client.close();
  return file;
}

const timed =
  (run: (file: string) => void) =>
  (file: string): number => {
    const start = performance.now();
    run(file);
    return performance.now() - start;
  };

/** Compares a time for a whole recording with that for a tenth of its calls. */
function tenfold(name: string, files: string[], measure: (file: string) => number): Row {
  const [cost = 0, baseline = 0] = files.map((file) =>
    median(Array.from({ length: 5 }, () => measure(file))),
  );
  return {
    name: `${name}, 10,000 calls against 1,000`,
    cost,
    baseline,
    ratio: cost / baseline,
    target: 10,
    unit: "ms",
  };
}

export async function run(): Promise<Row[]> {
  const home = mkdtempSync(join(tmpdir(), "toolpipe-"));
  const { PATH, PROGRAMS } = process.env;
  const options = { stdio: "pipe", env: { HOME: home, PATH, PROGRAMS } } as const;
  const offline = (command: string[], file: string): Buffer =>
    execFileSync(
      pathOf("../../../.ci/loopback-only"),
      [...command, pathToFileURL(`${file}.html`).href],
      options,
    );
  const typing = [process.execPath, pathOf("../page-pause.js")];
  const chromium = ["chromium", "--headless", "--no-sandbox", `--screenshot=${join(home, "page.png")}`];
  try {
    const files = [await record(join(home, "many"), 10_000), await record(join(home, "few"), 1000)];
    return [
      await overhead("`--log`, a small call", ["--log", join(home, "log")]),
      await overhead("`--record`, a small call", ["--record", join(home, "small")]),
      await overhead("`--record`, a 5 MiB image", ["--record", join(home, "large")], 5 * 2 ** 20),
      tenfold(
        "`view`",
        files,
        timed((file) => execFileSync(process.execPath, [PROXY[0] as string, "view", file], options)),
      ),
      tenfold(
        "starting Chromium and drawing the page",
        files,
        timed((file) => offline(chromium, file)),
      ),
      ...(PROGRAMS
        ? [
            tenfold("the page's longest pause while a search is typed", files, (file) =>
              Number(offline(typing, file)),
            ),
          ]
        : []),
    ];
  } finally {
    rmSync(home, { recursive: true, force: true });
  }
}
