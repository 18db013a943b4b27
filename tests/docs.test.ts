import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { node, ROOT } from "@toolpipe/fixtures/helpers";
import { snippetsIn } from "@toolpipe/fixtures/snippets";
import { afterAll, beforeAll, expect, test } from "vitest";

const inside = (folder, name) => readdirSync(join(ROOT, folder)).map((entry) => join(folder, entry, name));
const PAGES = [
  "README.md",
  "CONTRIBUTING.md",
  "examples/README.md",
  ...inside("docs", "").filter((file) => file.endsWith(".md")),
  ...inside("packages", "README.md"),
];
const read = (page) => readFileSync(join(ROOT, page), "utf8");
const SNIPPETS = PAGES.flatMap((page) =>
  snippetsIn(read(page)).map((snippet, index) => ({
    ...snippet,
    name: `${page.replace(/\W/g, "-")}-${index + 1}`,
  })),
);
const FOLDER = join(ROOT, ".tmp", "docs");

beforeAll(async () => {
  rmSync(FOLDER, { recursive: true, force: true });
  mkdirSync(join(FOLDER, "src"), { recursive: true });
  for (const { name, code } of SNIPPETS) writeFileSync(join(FOLDER, "src", `${name}.ts`), code);
  const compilerOptions = { types: ["node"], declaration: false };
  writeFileSync(
    join(FOLDER, "tsconfig.json"),
    JSON.stringify({ extends: "../../tsconfig.base.json", compilerOptions }),
  );
  await node("node_modules/typescript/bin/tsc", "-p", FOLDER);
});
afterAll(() => rmSync(FOLDER, { recursive: true }));

test.concurrent.each(SNIPPETS)("$name compiles, runs and prints what it says", async ({ name, output }) => {
  const { stdout, stderr } = await node(join(FOLDER, "dist", `${name}.js`));
  expect(stdout).toBe(output);
  expect(stderr).not.toContain("toolpipe: error");
});

test.each(PAGES)("the links in %s lead somewhere", (page) => {
  const targets = [...read(page).matchAll(/\]\((?!https?:|#)([^)#]+)/g)].map(([, target]) => target);
  expect(targets.filter((target) => !existsSync(join(ROOT, dirname(page), target)))).toEqual([]);
});
