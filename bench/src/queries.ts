// What it costs to map 10 MB of JSON and to query it, against `JSON.parse` and the `jq` command.

import { execFileSync, spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { budget } from "@toolpipe/budget";
import { pipeline, type ToolResult } from "@toolpipe/core";
import { memoryStore } from "@toolpipe/store";
import { read } from "../../packages/budget/dist/query/readings.js";
import { compare, median, type Row } from "./measure.js";
import { hasRecorded, resultsFrom } from "./questions/results.js";

const SIZE = 1e7;

/** The JSON of about 10 MB of these records, as a flat string. */
function tenMegabytes(records: unknown[]): string {
  const times = Math.round(SIZE / JSON.stringify(records).length);
  return Buffer.from(JSON.stringify({ items: Array(times).fill(records).flat() })).toString();
}

/** Each shape of data has a JSON text, and a jq query that counts some of its records. */
const INPUTS: Record<string, () => [string, string]> = {
  "wide records": () => [
    tenMegabytes(JSON.parse(resultsFrom(hasRecorded ? "recorded" : "made-up").repos)),
    "[.items[] | select(.fork)] | length",
  ],
  "small records": () => [tenMegabytes(issues()), '[.items[] | select(.state == "open")] | length'],
  "small records with 19-digit ids": () => [
    tenMegabytes(issues()).replace(/"id":(\d+)/g, (_, id) => `"id":${10n ** 18n + BigInt(id)}`),
    '[.items[] | select(.state == "open")] | length',
  ],
};

function issues(): unknown[] {
  return Array.from({ length: 60_000 }, (_, id) => ({
    id,
    title: `The oven on shelf ${id} is cold`,
    state: id % 3 ? "open" : "closed",
    labels: ["bug", `p${id % 4}`],
    user: { login: `baker${id % 50}` },
    created_at: new Date(id * 6e7).toISOString(),
  }));
}

export async function run(): Promise<Row[]> {
  const directory = mkdtempSync(join(tmpdir(), "toolpipe-"));
  const version = spawnSync("jq", ["--version"], { encoding: "utf8" }).stdout?.trim();
  if (!version) console.error("There is no jq command, so queries are not compared with it.");
  const rows: Row[] = [];
  for (const [name, input] of Object.entries(INPUTS)) {
    const [text, jq] = input();
    const result: ToolResult = { content: [{ type: "text", text }] };
    const store = memoryStore();
    const pipe = pipeline([budget({ maxTokens: 4000, store })]);
    const whole = { text, blocks: [{ start: 0, end: text.length }] };
    const parse = (): unknown => JSON.parse(text);
    rows.push(
      await compare(
        `the map of 10 MB of ${name}, against \`JSON.parse\``,
        () => read({ kind: "outline", ...whole, asking: {} }),
        parse,
        5,
      ),
      await compare("the whole cut, with measuring and storing it", () => pipe.transform(result), parse),
    );
    if (!version) continue;

    const file = join(directory, "input.json");
    writeFileSync(file, text);
    const command = (): string => execFileSync("jq", ["-c", jq, file], { encoding: "utf8" }).trim();
    const expected = command();
    const stored = async (): Promise<unknown> =>
      ((await pipe.transform(result))._meta?.["toolpipe/cut"] as { id: string } | undefined)?.id;
    async function query(id: unknown): Promise<void> {
      const [block] = (
        await pipe.run({ name: "read_result", arguments: { id, jq } }, (): ToolResult => ({ content: [] }))
      ).content;
      if (block?.type !== "text" || block.text !== expected)
        throw new Error("The query's answer is not jq's");
    }
    const id = await stored();
    const again = await compare(
      `a query on it, against the command ${version}`,
      () => query(id),
      command,
      1.5,
    );
    const firsts: number[] = [];
    for (let round = 0; round < 7; round++) {
      const fresh = await stored();
      const start = performance.now();
      await query(fresh);
      firsts.push((performance.now() - start) * 1000);
    }
    const first = median(firsts);
    rows.push(again, {
      name: "the first query",
      cost: first,
      baseline: again.baseline,
      ratio: first / again.baseline,
      target: 1.5,
    });
  }
  rmSync(directory, { recursive: true });
  return rows;
}
