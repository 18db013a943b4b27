// Checks that reading one page of a stored result takes no longer when the result is larger.

import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { budget } from "@toolpipe/budget";
import { pipeline, type Store } from "@toolpipe/core";
import { fileStore, memoryStore } from "@toolpipe/store";
import { textOf } from "./inputs.js";
import { compare, type Row, type Task } from "./measure.js";

/** Reads a page from the middle of a result of this size. */
async function pageOf(size: number, store: Store): Promise<Task> {
  const pipe = pipeline([budget({ maxTokens: 10_000, store })]);
  const { _meta } = await pipe.transform({
    content: [{ type: "text", text: textOf("A line of a log.\n", size) }],
  });
  const id = (_meta?.["toolpipe/cut"] as { id: string } | undefined)?.id;
  return async () => {
    const page = await pipe.run({ name: "read_result", arguments: { id, offset: size / 2 } }, () => ({
      content: [],
    }));
    if (page.isError) throw new Error("The page could not be read");
  };
}

export async function run(): Promise<Row[]> {
  const directory = mkdtempSync(join(tmpdir(), "toolpipe-"));
  const rows: Row[] = [];
  for (const [name, store] of Object.entries({
    memoryStore: memoryStore(),
    fileStore: fileStore({ directory }),
  })) {
    rows.push(
      await compare(
        `a page of a 10 MB result in a \`${name}\`, against 1 MB`,
        await pageOf(1e7, store),
        await pageOf(1e6, store),
        2,
      ),
    );
  }
  rmSync(directory, { recursive: true });
  return rows;
}
