// Prints what `toolpipe check --through` finds for toolpipe and its peers, side by side.
import { spawnSync } from "node:child_process";
import { PROXY } from "./proxy/clients.js";
import { PEERS, withPeers } from "./proxy/peers.js";

type Column = { feature: string; verdict: string }[];

const PROXIES = {
  toolpipe: (port: string, server: string[]) => [...PROXY, "--port", port, "--", ...server],
  ...PEERS,
};

export function measure(): Column[] {
  return Object.values(PROXIES).map((args) => {
    const words = [process.execPath, ...args("{port}", ["{server}"])];
    // After `--stdio`, the server's command is one argument.
    const command = words.map((word, at) =>
      word === "{server}" && words[at - 1] !== "--stdio" ? word : JSON.stringify(word),
    );
    const check = [PROXY[0] as string, "check", "--json", "--through", command.join(" ")];
    const { stdout, stderr } = spawnSync(process.execPath, check, { encoding: "utf8" });
    if (!stdout) throw new Error(stderr);
    return JSON.parse(stdout).rows;
  });
}

export function table(): string {
  const columns = withPeers<Column[]>("./fidelity.js", "measure");
  const rows = (columns[0] ?? []).map(({ feature }, at) => [
    feature,
    ...columns.map((column) => column[at]?.verdict),
  ]);
  const head = ["sent", ...Object.keys(PROXIES)];
  return [head, head.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |`).join("\n");
}
