import { readdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { run, scratch } from "@toolpipe/fixtures/helpers";
import { text } from "@toolpipe/fixtures/results";
import { expect, onTestFinished, test } from "vitest";
import { followTutorial, INSTALL_COMMANDS } from "../tutorial.js";
import { callThrough, copyRepository, ENV, emptyProject } from "./outside.js";

const npm = (cwd, ...args) => run("npm", args, { cwd, env: ENV });

test("installing from git gives a working command", async () => {
  const home = await scratch(onTestFinished);
  const [copy, cwd] = [await copyRepository(join(home, "copy")), await emptyProject(join(home, "project"))];
  await npm(cwd, "install", `git+${pathToFileURL(copy)}`);
  const command = join(cwd, "node_modules/.bin/toolpipe");
  expect(await callThrough([command], { cwd })).toEqual([text("mended")]);
  // This loads what only HTTP and the checker need.
  const { stdout } = await run(
    command,
    ["check", "--through", `"${command}" proxy --port {port} -- {server}`],
    { cwd, env: ENV },
  );
  expect(stdout).toContain("18 of 18 survived");

  // Where toolpipe is the project's dependency, its shared config starts that copy.
  await writeFile(join(cwd, ".mcp.json"), '{"mcpServers": {"a": {"command": "a"}}}');
  await run(command, ["install", "--yes"], { cwd, env: { HOME: home, PATH: ENV.PATH } });
  const { a } = JSON.parse(await readFile(join(cwd, ".mcp.json"), "utf8")).mcpServers;
  expect([a.command, ...a.args]).toEqual([
    "npx",
    "--no-install",
    "toolpipe",
    "proxy",
    "--name",
    "a",
    "--",
    "a",
  ]);
  expect(
    await callThrough([a.command, ...a.args.slice(0, 2)], { cwd, env: ENV }, ["--record", "calls"]),
  ).toEqual([text("mended")]);
  expect((await run(command, ["view", "calls"], { cwd, env: ENV })).stdout).toContain("1 call. Open");
});

test("so does npm pack, for the whole machine, and it gives libraries that install together", async () => {
  const home = await scratch(onTestFinished);
  const cwd = await emptyProject(join(home, "project"));
  const pack = async (...args) => {
    const { stdout } = await npm(
      undefined,
      "pack",
      "--ignore-scripts",
      "--json",
      "--pack-destination",
      home,
      ...args,
    );
    return JSON.parse(stdout).map(({ filename }) => join(home, filename));
  };
  await npm(home, "install", "--global", "--prefix", home, ...(await pack()));
  expect(await callThrough([join(home, "bin/toolpipe")], { cwd })).toEqual([text("mended")]);
  // A config module gets the command's packages, as its own folder has none.
  const module = `import { pipeline } from "@toolpipe/core";
import { redact } from "@toolpipe/redact";
export default pipeline([redact({ patterns: /end/ })]);`;
  await writeFile(join(cwd, "toolpipe.mjs"), module);
  const flags = ["--config", "toolpipe.mjs", "--use", "resilience,rate-limit,telemetry"];
  expect(await callThrough([join(home, "bin/toolpipe")], { cwd, env: ENV }, flags)).toEqual([
    text("m[redacted]ed"),
  ]);

  await npm(cwd, "install", ...(await pack("-w", "@toolpipe/core", "-w", "@toolpipe/media-gate")));
  expect(await readdir(join(cwd, "node_modules/@toolpipe"))).toEqual(["core", "media-gate"]);
});

test("the tutorial works from its first command, in a new clone", async () => {
  const home = await scratch(onTestFinished);
  const clone = await copyRepository(join(home, "clone"));
  await run("sh", ["-ec", INSTALL_COMMANDS], { cwd: clone, env: ENV });
  await followTutorial(join(home, "bakery"), ENV);
});
