import { spawn } from "node:child_process";

const OPENERS: Partial<Record<NodeJS.Platform, string[]>> = {
  darwin: ["open"],
  win32: ["rundll32", "url.dll,FileProtocolHandler"],
};

/** Opens an address with the program that `BROWSER` names, or the system's. The `open` package would go through PowerShell on Windows. */
export function openInBrowser(url: URL): void {
  const { BROWSER } = process.env;
  const [program = "xdg-open", ...args] = BROWSER ? [BROWSER] : (OPENERS[process.platform] ?? []);
  // The address has been printed, which is all that a machine with no browser needs.
  spawn(program, [...args, url.href], { stdio: "ignore", detached: true })
    .on("error", () => {})
    .unref();
}
