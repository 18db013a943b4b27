// Runs a measurement in a child process.

import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

/**
 * Calls an exported function in a new process, where no other measurement has shaped the compiled code or the
 * heap. The process has an empty home, because the proxy saves results in its user's home.
 */
export function inChild<T>(module: string, name: string, ...args: unknown[]): T {
  const entry = fileURLToPath(new URL("child-main.js", import.meta.url));
  const home = mkdtempSync(join(tmpdir(), "toolpipe-home-"));
  try {
    const output = execFileSync(
      process.execPath,
      ["--expose-gc", entry, module, name, JSON.stringify(args)],
      {
        encoding: "utf8",
        stdio: ["ignore", "pipe", "inherit"],
        env: { ...process.env, HOME: home, USERPROFILE: home },
      },
    );
    return JSON.parse(output) as T;
  } finally {
    rmSync(home, { recursive: true, force: true });
  }
}
