// What it costs to pass data by reference through the proxy on stdio, against sending the same data in the call.
import { randomBytes } from "node:crypto";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { textOf } from "./inputs.js";
import { alternate, compare, type Row, type Task, time } from "./measure.js";
import { type Client, overStdio, PROXY, SERVER } from "./proxy/clients.js";

const LINE = '{"oven":3,"degrees":230,"note":"The rye is in."}\n';

/** Calls a tool with this argument, and checks that the server received a string of the expected length. */
function passing(client: Client, data: string, length: number): Task {
  return async () => {
    const [said] = await client.texts("get", { data });
    if (said !== String(length)) throw new Error(`The argument did not arrive whole: ${said}`);
  };
}

async function row(name: string, size: number, task: Task, baseline: Task): Promise<Row> {
  if (size < 1e7) return compare(name, task, baseline);
  return {
    name,
    ...(await alternate(
      () => time(task, 1),
      () => time(baseline, 1),
      5,
    )),
  };
}

export async function run(): Promise<Row[]> {
  const folder = mkdtempSync(join(tmpdir(), "toolpipe-"));
  const use = `references=${JSON.stringify({ folders: [folder], maxBytes: 1e8 })}`;
  const on = await overStdio([...PROXY, "--use", use, "--", ...SERVER], "codex-mcp-client");
  const off = await overStdio([...PROXY, "--", ...SERVER], "codex-mcp-client");
  const rows = [
    await compare(
      "a small call with no reference, with `--use references` against without",
      () => on.call(),
      () => off.call(),
      1.1,
    ),
  ];
  for (const [label, size] of [
    ["20 kB", 2e4],
    ["50 MB", 5e7],
  ] as const) {
    const text = textOf(LINE, size - (size % LINE.length));
    const [, address = "", id] =
      /give (\S+\/(\S+)) as/.exec((await on.texts("get", { line: LINE, size })).join()) ?? [];
    const bytes = randomBytes((size / 4) * 3);
    const file = join(folder, "photo");
    writeFileSync(file, bytes);
    rows.push(
      await row(
        `a stored result of ${label}, against its text in the call`,
        size,
        passing(on, address, text.length),
        passing(off, text, text.length),
      ),
      await row(
        `a file of ${label} as base64, against that in the call`,
        size,
        passing(on, `toolpipe://file${file}`, size),
        passing(off, bytes.toString("base64"), size),
      ),
      await row(
        `a jq slice of ${label}, against that query of \`read_result\``,
        size,
        passing(on, `${address}?jq=.[7].note`, 14),
        () => on.texts("read_result", { id, jq: ".[7].note" }),
      ),
    );
  }
  await Promise.all([on.close(), off.close()]);
  rmSync(folder, { recursive: true });
  return rows;
}
