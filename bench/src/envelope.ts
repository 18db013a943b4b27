// What it costs to wrap a result in a `call_tool` envelope and unwrap it, against plain JSON.

import type { ToolResult } from "@toolpipe/core";
import { unwrapResult, wrapResult } from "@toolpipe/envelope";
import { noiseImage, textOf } from "./inputs.js";
import { compare, type Row } from "./measure.js";

const MIB = 2 ** 20;

const TEXTS = {
  "log lines": 'level=info msg="Baked 3 loaves of rye in 41 minutes" oven=2\n',
  "source code":
    "  if (loaves.length > 0 && oven.isHot) {\n    const tray = loaves.map((loaf) => bake(loaf, oven));\n  }\n",
  "dense HTML": '<li><a href="/rye?size=2&cut=1">Rye</a></li>\n',
};

export async function run(): Promise<Row[]> {
  const roundTrip = (result: ToolResult) => () => unwrapResult(wrapResult(result));
  const rows: Row[] = [];
  for (const [kind, line] of Object.entries(TEXTS)) {
    const result: ToolResult = { content: [{ type: "text", text: textOf(line, MIB) }] };
    const name = `wrap and unwrap 1 MiB of ${kind}, against stringify and parse`;
    rows.push(await compare(name, roundTrip(result), () => JSON.parse(JSON.stringify(result)), 2));
  }
  const [large, small] = [32 * MIB, 1024].map((size) => roundTrip({ content: [noiseImage(size)] }));
  if (large && small)
    rows.push(await compare("wrap and unwrap an attached 32 MiB image, against 1 KiB", large, small));
  return rows;
}
