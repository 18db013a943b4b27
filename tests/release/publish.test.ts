import { existsSync } from "node:fs";
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { run, scratch } from "@toolpipe/fixtures/helpers";
import { serverAndUser } from "@toolpipe/fixtures/logins";
import { PACKAGES } from "@toolpipe/fixtures/packages";
import { program } from "@toolpipe/fixtures/programs";
import { text } from "@toolpipe/fixtures/results";
import { snippetsIn } from "@toolpipe/fixtures/snippets";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { callThrough, copyRepository, ENV, emptyProject } from "./outside.js";
import { startRegistry } from "./registry.js";

const HEAVY = [
  "@modelcontextprotocol",
  "sharp",
  "@aws-sdk",
  "ai",
  "openai",
  "@openai",
  "@langchain",
  "@anthropic-ai",
  "@google",
];
const heavyIn = (cwd) => HEAVY.filter((each) => existsSync(join(cwd, "node_modules", each)));
const cleanUps = [];
let home, copy, registry;

const published = async () =>
  Object.fromEntries(
    await Promise.all(PACKAGES.map(async ({ name }) => [name, await registry.versionsOf(name)])),
  );
const npm = (cwd, ...args) => run("npm", args, { cwd, env: registry.env });

/** Versions and publishes the copy, with one more changeset if `bump` is given. Gives the new versions by name. */
async function release(bump) {
  const before = await published();
  if (bump) await writeFile(join(copy, ".changeset/next.md"), `---\n${bump}\n---\n\nA change.\n`);
  await npm(copy, "run", "release:version");
  await npm(copy, "run", "release");
  return Object.fromEntries(
    Object.entries(await published()).flatMap(([name, versions]) =>
      versions.filter((each) => !before[name].includes(each)).map((each) => [name, each]),
    ),
  );
}

let first;
beforeAll(async () => {
  home = await scratch((cleanUp) => cleanUps.unshift(cleanUp));
  registry = await startRegistry(home);
  cleanUps.unshift(registry.stop);
  copy = await copyRepository(join(home, "copy"));
  await run("npm", ["ci"], { cwd: copy, env: ENV });
  first = await release();
});
afterAll(async () => {
  for (const cleanUp of cleanUps) await cleanUp();
});

test("the first release publishes every package", () => {
  expect(Object.keys(first)).toEqual(PACKAGES.map(({ name }) => name));
});

describe.each(PACKAGES)("$name", ({ name, folder }) => {
  test("is clean by publint and attw", async () => {
    const options = { cwd: join(copy, "packages", folder), env: registry.env };
    expect((await run(program("publint"), ["--strict"], options)).stdout).toContain("All good");
    // The packages are ES modules, which Node 20.19 and later can `require`; the next test does.
    if (folder !== "cli") await run(program("attw"), ["--pack", "--profile", "esm-only"], options);
  });

  if (folder === "cli") return;
  test("installs alone, with nothing heavy, and runs its README's example by import and by require", async () => {
    const cwd = await emptyProject(join(home, folder));
    await npm(cwd, "install", name);
    // The proxy has the server SDK tell an HTTP request's era and check its Host and Origin.
    expect(heavyIn(cwd)).toEqual(folder === "proxy" ? ["@modelcontextprotocol"] : []);

    const [{ code, output }] = snippetsIn(
      await readFile(join(cwd, "node_modules", name, "README.md"), "utf8"),
    );
    await writeFile(join(cwd, "example.ts"), code);
    const { stdout: module } = await run(program("esbuild"), ["example.ts"], { cwd });
    const required = module.replace(/^import (\{.*?\}) from (".*?");/gms, "const $1 = require($2);");
    await writeFile(join(cwd, "example.mjs"), module);
    await writeFile(join(cwd, "example.cjs"), `(async () => {\n${required}})();`);
    expect(output).not.toBe("");
    for (const file of ["example.mjs", "example.cjs"]) {
      expect(await run(process.execPath, [file], { cwd, env: ENV })).toEqual({ stdout: output, stderr: "" });
    }
  });
});

test("npx toolpipe proxy serves a real call", async () => {
  const cwd = await emptyProject(join(home, "cli"));
  await npm(cwd, "exec", "--yes", "toolpipe", "--", "--version");
  expect(await callThrough(["npx", "--yes", "toolpipe"], { cwd, env: registry.env })).toEqual([
    text("mended"),
  ]);
  await npm(cwd, "install", "toolpipe");
  expect(heavyIn(cwd)).toEqual(["@modelcontextprotocol", "sharp"]);
});

test("the installed command has all that a login needs", async () => {
  const cwd = await emptyProject(join(home, "cli-login"));
  await npm(cwd, "install", "--omit=optional", "toolpipe");
  const [{ url }, user] = await serverAndUser();
  const command = join(cwd, "node_modules/.bin/toolpipe");
  const login = run(process.execPath, [command, "login", url], { cwd, env: user.env });
  expect([await user.answer(), (await login).stdout]).toEqual([
    expect.stringContaining("logged in"),
    expect.stringContaining("Logged in"),
  ]);
});

test("the command installs and serves without sharp", async () => {
  const cwd = await emptyProject(join(home, "cli-without-sharp"));
  await npm(cwd, "install", "--omit=optional", "toolpipe");
  expect(heavyIn(cwd)).toEqual(["@modelcontextprotocol"]);
  const command = join(cwd, "node_modules/.bin/toolpipe");
  expect(await callThrough([command], { cwd, env: ENV })).toEqual([text("mended")]);
});

/** The version after the first release's, by a bump of the part with this index. */
const after = (name, part) =>
  first[name]
    .split(".")
    .map((number, index) => (index > part ? 0 : Number(number) + Number(index === part)))
    .join(".");

test("a changeset for one middleware publishes that one", async () => {
  expect(await release('"@toolpipe/media-gate": minor')).toEqual({
    "@toolpipe/media-gate": after("@toolpipe/media-gate", 1),
  });
});

test("a minor release of core forces none on the others, which install beside it", async () => {
  const version = after("@toolpipe/core", 1);
  expect(await release('"@toolpipe/core": minor')).toEqual({ "@toolpipe/core": version });
  const cwd = await emptyProject(join(home, "beside"));
  await npm(
    cwd,
    "install",
    "--prefer-online",
    "--strict-peer-deps",
    `@toolpipe/core@${version}`,
    "@toolpipe/hosts",
  );
});

test("a major release of a middleware takes along only the dependants whose range it leaves", async () => {
  expect(await release('"@toolpipe/envelope": major')).toEqual({
    "@toolpipe/envelope": after("@toolpipe/envelope", 0),
    toolpipe: after("toolpipe", 2),
  });
});
