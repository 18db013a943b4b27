import { existsSync } from "node:fs";
import { appendFile, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { run, scratch } from "@toolpipe/fixtures/helpers";
import { serverAndUser } from "@toolpipe/fixtures/logins";
import { PACKAGES } from "@toolpipe/fixtures/packages";
import { program } from "@toolpipe/fixtures/programs";
import { text } from "@toolpipe/fixtures/results";
import { codeBlocks, snippetsIn } from "@toolpipe/fixtures/snippets";
import { minVersion } from "semver";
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
  const commit = (message) =>
    run("git", ["commit", "--all", "--allow-empty", `--message=${message}`], { cwd: copy, env: ENV });
  await commit("Change");
  if (bump) await writeFile(join(copy, ".changeset/next.md"), `---\n${bump}\n---\n\nA change.\n`);
  await npm(copy, "run", "release:version");
  await commit("Version");
  await npm(copy, "run", "release");
  return Object.fromEntries(
    Object.entries(await published()).flatMap(([name, versions]) =>
      versions.filter((each) => !before[name].includes(each)).map((each) => [name, each]),
    ),
  );
}

/** Installs the latest version of a package, and gives the version of core that it has got. */
async function installWithLowestCore(cwd, name) {
  const { peerDependencies = {} } = JSON.parse(
    (await npm(cwd, "view", "--prefer-online", "--json", `${name}@latest`)).stdout,
  );
  const range = peerDependencies["@toolpipe/core"];
  const lowest = range && minVersion(range).version;
  await npm(
    cwd,
    "install",
    "--prefer-online",
    "--strict-peer-deps",
    name,
    ...(range ? [`@toolpipe/core@${lowest}`] : []),
  );
  return lowest;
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
  test("installs beside the lowest core that it admits, with nothing heavy, and runs its README's example by import and by require", async () => {
    const cwd = await emptyProject(join(home, folder));
    await installWithLowestCore(cwd, name);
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

test("a plugin that is built from its guide alone, and packed, runs by its name in the installed command", async () => {
  const guide = await readFile(join(copy, "docs/writing-middleware.md"), "utf8");
  const [[source], [manifest, config]] = [codeBlocks(guide, "js"), codeBlocks(guide, "json")];
  const [author, user, tools] = await Promise.all(
    ["author", "user", "tools"].map((each) => emptyProject(join(home, each))),
  );
  await writeFile(join(author, "package.json"), manifest);
  await writeFile(join(author, "index.js"), source);
  const packed = join(author, (await npm(author, "pack", "--silent")).stdout.trim());
  await npm(tools, "install", "--omit=optional", "toolpipe");
  await writeFile(join(user, "toolpipe.json"), config);

  const command = join(tools, "node_modules/.bin/toolpipe");
  const flags = ["--config", join(user, "toolpipe.json")];
  await expect(run(command, ["proxy", ...flags, "--", "node"], { cwd: tools, env: ENV })).rejects.toThrow(
    `npm install --prefix ${user} toolpipe-sign`,
  );
  await npm(home, "install", "--prefix", user, packed);
  expect(await callThrough([command], { cwd: tools, env: ENV }, flags)).toEqual([
    text("mended"),
    text("Signed by Rye & Co"),
  ]);
  expect(await callThrough([command], { cwd: user, env: ENV }, ["--use", "toolpipe-sign"])).toEqual([
    text("mended"),
    text("Signed by the bakery"),
  ]);
});

test("a changelog speaks of its own package", async () => {
  const changelogOf = (folder) => readFile(join(copy, "packages", folder, "CHANGELOG.md"), "utf8");
  expect(await changelogOf("redact")).toContain("`redact`");
  expect(await changelogOf("meta-forwarder")).not.toMatch(/redact|toolFilter|budget/);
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

test("a package that starts to use something new in core is released with a core that has it, and admits no older one", async () => {
  const add = (file, code) => appendFile(join(copy, "packages", file), code);
  await add("core/src/internal.ts", "export const BRAND_NEW = 7;\n");
  await add("core/api/internal.api.md", "export const BRAND_NEW = 7;\n");
  await add("tool-filter/src/index.ts", 'export { BRAND_NEW } from "@toolpipe/core/internal";\n');
  const released = await release('"@toolpipe/tool-filter": patch');
  expect(Object.keys(released)).toEqual(["@toolpipe/core", "@toolpipe/tool-filter"]);

  const cwd = await emptyProject(join(home, "brand-new"));
  expect(await installWithLowestCore(cwd, "@toolpipe/tool-filter")).toBe(released["@toolpipe/core"]);
  const script = 'require("@toolpipe/tool-filter").BRAND_NEW';
  expect((await run(process.execPath, ["-p", script], { cwd, env: ENV })).stdout).toBe("7\n");
});
