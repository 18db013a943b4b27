import { readFileSync } from "node:fs";
import { join } from "node:path";
import { adapterTable } from "@toolpipe/fixtures/adapter-table";
import { ROOT } from "@toolpipe/fixtures/helpers";
import { expect, test } from "vitest";

test("the table in the docs is what is measured", async () => {
  const file = join(ROOT, "docs/benchmarks.md");
  const table = await adapterTable();
  await expect(
    readFileSync(file, "utf8").replace(/^\| stock .*?^Versions: .*?\n/ms, () => table),
  ).toMatchFileSnapshot(file);
}, 600_000);
