// Installs and starts the other MCP proxies that toolpipe is compared with.

import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathOf } from "./clients.js";

const FOLDER = pathOf("../../peers");
const bin = (name: string): string => join(FOLDER, "node_modules/.bin", name);

/** The arguments to Node that make each peer serve a stdio server over HTTP. */
export const PEERS: Record<string, (port: string, server: string[]) => string[]> = {
  "mcp-proxy": (port, server) => [
    bin("mcp-proxy"),
    "--host",
    "127.0.0.1",
    "--port",
    port,
    "--server",
    "stream",
    "--",
    ...server,
  ],
  supergateway: (port, server) => [
    bin("supergateway"),
    ...[
      "--stdio",
      server.map((word) => (word === "{server}" ? word : JSON.stringify(word))).join(" "),
      "--port",
      port,
    ],
    ...["--outputTransport", "streamableHttp", "--stateful", "--logLevel", "none"],
  ],
};

/**
 * Installs the peers, and calls an exported function with an empty home in a network namespace that has loopback
 * alone: `supergateway` listens on every address.
 */
export function withPeers<T>(module: string, name: string): T {
  execFileSync("npm", ["install", "--no-package-lock", "--ignore-scripts", "--loglevel", "error"], {
    cwd: FOLDER,
  });
  const home = mkdtempSync(join(tmpdir(), "toolpipe-"));
  try {
    const output = execFileSync(
      pathOf("../../../.ci/loopback-only"),
      [process.execPath, pathOf("../child-main.js"), module, name, "[]"],
      {
        encoding: "utf8",
        stdio: ["ignore", "pipe", "inherit"],
        env: { PATH: process.env.PATH, HOME: home },
      },
    );
    return JSON.parse(output) as T;
  } finally {
    rmSync(home, { recursive: true });
  }
}
