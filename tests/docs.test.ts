import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { ROOT } from "@toolpipe/fixtures/helpers";
import { expect, test } from "vitest";
import { testPrograms } from "./programs-in-docs.js";

const inside = (folder, name) => readdirSync(join(ROOT, folder)).map((entry) => join(folder, entry, name));
const PAGES = [
  "README.md",
  "CONTRIBUTING.md",
  "examples/README.md",
  ...inside("docs", "").filter((file) => file.endsWith(".md")),
  ...inside("packages", "README.md"),
];
const read = (page) => readFileSync(join(ROOT, page), "utf8");

testPrograms("docs", PAGES);

test.each(PAGES)("the links in %s lead somewhere", (page) => {
  const targets = [...read(page).matchAll(/\]\((?!https?:|#)([^)#]+)/g)].map(([, target]) => target);
  expect(targets.filter((target) => !existsSync(join(ROOT, dirname(page), target)))).toEqual([]);
});
