import { spawn } from "node:child_process";
import { once } from "node:events";
import { within } from "@toolpipe/proxy/kit";

const OPENERS: Partial<Record<NodeJS.Platform, string[]>> = {
  darwin: ["open"],
  win32: ["rundll32", "url.dll,FileProtocolHandler"],
};

/** An opener ends as soon as it has handed the address on. A browser that is run directly doesn't end. */
const OPENER_MS = 2000;

/**
 * Opens an address with the program that `BROWSER` names, or the system's. The `open` package would go through PowerShell
 * on Windows. It gives whether the program has said that it succeeded, and `undefined` if that is still running.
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
