import { spawn } from "node:child_process";
import { once } from "node:events";
import { within } from "@toolpipe/proxy/kit";

const OPENERS: Partial<Record<NodeJS.Platform, string[]>> = {
  darwin: ["open"],
  win32: ["rundll32", "url.dll,FileProtocolHandler"],
};

/**
 * How long to wait for the program. An opener such as xdg-open exits once it has passed the URL on, but a
 * browser that is run directly doesn't exit.
 */
const OPENER_MS = 2000;

/**
 * Opens a URL with the program that `BROWSER` names, or with the system's opener. Returns whether the program
 * succeeded, or `undefined` if it is still running. The `open` package is not used, as it goes through
 * PowerShell on Windows.
 */
export function openInBrowser(url: URL): Promise<boolean | undefined> {
  const { BROWSER } = process.env;
  const [program = "xdg-open", ...args] = BROWSER ? [BROWSER] : (OPENERS[process.platform] ?? []);
  const opener = spawn(program, [...args, url.href], { stdio: "ignore", detached: true });
  opener.unref();
  const succeeded = once(opener, "exit").then(
    ([code]) => code === 0,
    () => false,
  );
  return within(OPENER_MS, succeeded);
}
