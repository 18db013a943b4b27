// Follows docs/getting-started.md as a reader would: saves its files, runs its commands, and compares their output.
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { ROOT, run } from "@toolpipe/fixtures/helpers";
import { codeBlocks } from "@toolpipe/fixtures/snippets";
import { expect } from "vitest";

const PAGE = await readFile(join(ROOT, "docs/getting-started.md"), "utf8");

export const [INSTALL_COMMANDS] = codeBlocks(PAGE, "sh");

/** What the page asks the reader to do with a block of code, by the words before the file's name in its first line. */
const EDITS = {
  "": (_, code) => code,
  "add to ": (file, code) => file.replace("\n\n", () => `\n${code}\n`),
  "change in ": (file, code) => file.replace("return server;", () => code),
};

/** Does the steps after the installation, in a folder from which the packages can be imported. */
export async function followTutorial(cwd, env) {
  const files = {};
  const printed = [];
  const shown = [];
  for (const block of codeBlocks(PAGE, "js|console")) {
    const [, first, rest] = /^(.*?)\n(.*)$/s.exec(block);
    if (first.startsWith("$ ")) {
      // `check` exits with 1 when it has findings. npx must not fetch a package, or warn about its own configuration.
      const { stdout, stderr } = await run("sh", ["-c", `${first.slice(2)} || true`], {
        cwd,
        env: { ...env, npm_config_yes: "false", npm_config_offline: "true", npm_config_loglevel: "error" },
      });
      const id = /"id":"([\w-]+)"/.exec(stdout)?.[1] ?? "…";
      printed.push(stdout.replaceAll(id, "…") + stderr);
      shown.push(rest);
    } else {
      const [, edit, name] = /^\/\/ (.*?)(\S+)$/.exec(first);
      files[name] = EDITS[edit](files[name], rest);
      await writeFile(join(cwd, name), files[name]);
    }
  }
  expect(shown).toHaveLength(3);
  expect(printed).toEqual(shown);
}
