// Helpers for the release tests, which install toolpipe as a user would: they make a copy of the repository,
// and empty projects outside the checkout.
import { cp, mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { RAW } from "@toolpipe/fixtures/cli";
import { makeClient, stdio } from "@toolpipe/fixtures/connect";
import { ROOT, run } from "@toolpipe/fixtures/helpers";

/**
 * The environment without the variables and PATH entries that `npm run` adds, since they point into the
 * checkout.
 */
export const ENV = {
  ...Object.fromEntries(
    Object.entries(process.env).filter(
      ([name]) => !/^npm_(?!config_registry$)|^(?:INIT_CWD|NODE_ENV|NODE_PATH)$/i.test(name),
    ),
  ),
  PATH: process.env.PATH.split(":")
    .filter((folder) => !folder.includes("node_modules"))
    .join(":"),
};

/** Copies the checkout's current files into a new git repository in `cwd`. */
export async function copyRepository(cwd) {
  const { stdout } = await run("git", ["ls-files", "-z", "--cached", "--others", "--exclude-standard"]);
  for (const file of stdout.split("\0").filter(Boolean)) await cp(join(ROOT, file), join(cwd, file));
  const git = (...args) => run("git", args, { cwd, env: ENV });
  await git("init", "--initial-branch=main");
  await git("config", "user.name", "test");
  await git("config", "user.email", "test@example.com");
  await git("add", "--all");
  await git("commit", "--message=Copy");
  return cwd;
}

export async function emptyProject(folder) {
  await mkdir(folder, { recursive: true });
  await writeFile(join(folder, "package.json"), '{"private":true}');
  return folder;
}

/**
 * Runs `COMMAND proxy` in front of a server whose result an SDK client would reject, and returns the content
 * that the client gets. It succeeds only if the installed proxy has repaired the result.
 */
export async function callThrough([command, ...args], options, flags = []) {
  const client = makeClient({ sdk: "v1" });
  await client.connect(
    stdio({ sdk: "v1" }, [...args, "proxy", ...flags, "--", ...RAW], { command, ...options }),
  );
  const line = '{"jsonrpc":"2.0","id":$ID,"result":{"content":"mended","isError":null}}';
  return (await client.callTool({ name: "raw", arguments: { line } }).finally(() => client.close())).content;
}
