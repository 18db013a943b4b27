import { execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";

/** Calls an exported function in a process of its own, where no other measurement has shaped the code or heap. */
export function inChild<T>(module: string, name: string, ...args: unknown[]): T {
  const entry = fileURLToPath(new URL("child-main.js", import.meta.url));
  const output = execFileSync(process.execPath, ["--expose-gc", entry, module, name, JSON.stringify(args)], {
    encoding: "utf8",
    stdio: ["ignore", "pipe", "inherit"],
  });
  return JSON.parse(output) as T;
}
