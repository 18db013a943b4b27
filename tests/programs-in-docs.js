// Tests the documentation: every `ts` code block has to compile, run, and print what its comments say.

import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { node, ROOT } from "@toolpipe/fixtures/helpers";
import { snippetsIn } from "@toolpipe/fixtures/snippets";
import { afterAll, beforeAll, expect, test } from "vitest";

/**
 * Declares a test for each code block in these Markdown files. All blocks are compiled together, in
 * `.tmp/FOLDER_NAME`.
 */
export function testPrograms(folderName, pages) {
  const snippets = pages.flatMap((page) =>
    snippetsIn(readFileSync(join(ROOT, page), "utf8")).map((snippet, index) => ({
      ...snippet,
      name: `${page.replace(/\W/g, "-")}-${index + 1}`,
    })),
  );
  const folder = join(ROOT, ".tmp", folderName);

  beforeAll(async () => {
    rmSync(folder, { recursive: true, force: true });
    mkdirSync(join(folder, "src"), { recursive: true });
    for (const { name, code } of snippets) writeFileSync(join(folder, "src", `${name}.ts`), code);
    const compilerOptions = { types: ["node"], declaration: false };
    writeFileSync(
      join(folder, "tsconfig.json"),
      JSON.stringify({ extends: "../../tsconfig.base.json", compilerOptions }),
    );
    await node("node_modules/typescript/bin/tsc", "-p", folder);
  });
  afterAll(() => rmSync(folder, { recursive: true }));

  test.concurrent.each(snippets)("$name compiles, runs and prints what it says", async ({ name, output }) => {
    const { stdout, stderr } = await node(join(folder, "dist", `${name}.js`));
    expect(stdout).toBe(output);
    expect(stderr).not.toContain("toolpipe: error");
  });
}
