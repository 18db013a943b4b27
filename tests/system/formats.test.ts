// Queries real output of several formats, which was not made up for the tests. Each question has to be
// answered in two calls and at most 8,000 characters.
import { execFileSync, spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { cutDown } from "@toolpipe/fixtures/asking";
import { ROOT } from "@toolpipe/fixtures/helpers";
import { dump } from "js-yaml";
import MarkdownIt from "markdown-it";
import { expect, test } from "vitest";

const installed = (path) => readFileSync(join(ROOT, "node_modules", path), "utf8");
const packages = Object.entries(
  JSON.parse(readFileSync(join(ROOT, "package-lock.json"), "utf8")).packages,
).map(([path, { version = "none", license = "none" }]) => ({ path, version, license }));
const MIT = String(packages.filter(({ license }) => license === "MIT").length);
const run = (command, args, input) =>
  execFileSync(command, args, { input, encoding: "utf8", cwd: ROOT, maxBuffer: 1e8 });

/**
 * Returns a function that finds a section by its title in an outline, and returns the `lines` query for that
 * section.
 */
const section = (title) => (map) => {
  const at = map.findIndex((line) => /^\d+: /.test(line) && line.includes(title));
  return { lines: `${Number.parseInt(map[at], 10)}-${Number.parseInt(map[at + 1], 10) - 1}` };
};

test.each([
  [
    "a manual",
    () => installed("express/Readme.md").repeat(3),
    section("## Installation"),
    "npm install express",
  ],
  [
    "a page",
    () => `<html>${new MarkdownIt().render(installed("zod/README.md").repeat(3))}</html>`,
    () => ({ search: "any Zod schema, use .parse to validate" }),
    "### Parsing data",
  ],
  ["source code", () => installed("zod/src/v3/types.ts"), section("class ParseInputLazyPath"), "get path()"],
  [
    "YAML",
    () => dump({ packages }),
    () => ({ jq: '[.packages[] | select(.license == "MIT")] | length' }),
    MIT,
  ],
  [
    "Python's rows",
    () => run("python3", ["-c", "import json, sys; print(json.load(sys.stdin))"], JSON.stringify(packages)),
    () => ({ jq: 'map(select(.license == "MIT")) | length' }),
    MIT,
  ],
])("%s", async (_, write, ask, answer) => {
  const { shown, note, map, ask: call } = await cutDown(write());
  const given = await call(ask(map));
  expect(given).toContain(answer);
  expect(shown.length + note.length + given.length).toBeLessThanOrEqual(8000);
});

test("git's diff has the files and counts that git tells", async () => {
  const git = (...flags) =>
    spawnSync("git", ["diff", "--no-index", ...flags, "v3", "v4"], {
      cwd: join(ROOT, "node_modules/zod/src"),
      encoding: "utf8",
      maxBuffer: 1e8,
    }).stdout;
  const counts = git("--numstat")
    .trim()
    .split("\n")
    .map((line) => line.split("\t", 2).map(Number));
  const { jq, shown, note } = await cutDown(git());
  expect(JSON.parse((await jq("map([.added, .removed])")).output)).toEqual(counts);
  expect(shown.length + note.length).toBeLessThan(5000);
});
