// Tests the `toolpipe` command from `install` to `uninstall`. It runs on this system, and also on Windows'
// Node under Wine if WINDOWS_NODE has the path of that Node.
import { mkdir, mkdtemp, readFile, rm } from "node:fs/promises";
import { join } from "node:path";
import { script } from "@toolpipe/fixtures/connect";
import { ROOT, run, scratch } from "@toolpipe/fixtures/helpers";
import { expect, onTestFinished, test } from "vitest";

const JOURNEY = script("platform/journey.js");

const natively = (...args) => run(process.execPath, [JOURNEY, ...args]);

/**
 * Runs the journey under Wine, with an empty home and environment, and no network but loopback. Node can't
 * write to a Unix pipe under Wine, so its output goes to a file.
 */
async function underWine(...paths) {
  const HOME = await scratch(onTestFinished);
  const steps =
    'winecfg -v win10; wine "$@" </dev/null >"$HOME/output" 2>&1; status=$?; wineserver --kill; cat "$HOME/output"; exit $status';
  const args = [JOURNEY, ...paths].map((path) => `Z:${path.replaceAll("/", "\\")}`);
  const env = {
    HOME,
    PATH: "/usr/bin:/bin",
    LANG: "C.UTF-8",
    WINEPREFIX: join(HOME, "wine"),
    WINEDEBUG: "-all",
    WINEDLLOVERRIDES: "mscoree,mshtml=",
  };
  return run(
    join(ROOT, ".ci/loopback-only"),
    ["sh", "-c", steps, "sh", process.env.WINDOWS_NODE, ...args, "--own-registry"],
    { env },
  );
}

test.each([[process.platform, natively], ...(process.env.WINDOWS_NODE ? [["win32", underWine]] : [])])(
  "on %s, a server is installed, called, queried, shown and taken out again",
  async (platform, start) => {
    await mkdir(join(ROOT, ".tmp"), { recursive: true });
    const folder = await mkdtemp(join(ROOT, ".tmp/platform-"));
    onTestFinished(() => rm(folder, { recursive: true, force: true, maxRetries: 5 }));
    await start(folder, join(folder, "seen.json"));
    const seen = JSON.parse(await readFile(join(folder, "seen.json"), "utf8"));
    const saying = (words) => ({ status: 0, stderr: "", stdout: expect.stringMatching(words) });

    expect(seen).toMatchObject({
      platform,
      install: saying(/Claude Desktop.*café shop.*Restart your hosts/s),
    });
    expect(seen.codex).toContain('enabled_tools = ["read_result", "orders"]\r\n');
    expect(JSON.parse(seen.first.texts[0])).toMatchObject({
      args: ["deux mots", "é&b"],
      token: "[redacted]",
    });
    expect(seen.first).toMatchObject({ status: 0, stderr: "" });
    expect(seen.isServerLeft).toBe(false);
    // A second proxy process answers the query, from the result that the first saved in the folder.
    expect([seen.saved, seen.second.texts]).toEqual([1, [expect.stringContaining("60000")]]);
    expect(seen.status).toEqual(saying(/\* café shop: wrapped.*use redact.*café shop: 3 calls/s));
    expect(seen.files).toEqual(["Rye.", "Rye.", expect.stringContaining("no such file in the folders")]);
    if (start === underWine)
      expect(seen.withPolicy).toEqual(saying(/HKCU.*ClaudeCode may have a rule on its command/));
    expect([seen.uninstall, seen.changed]).toEqual([saying(/Restart your hosts/), []]);
  },
);
