// Starts the proxy or gateway that `toolpipe check --through` tests, with the fixture server behind it.

import { once } from "node:events";
import { createRequire } from "node:module";
import { type AddressInfo, connect, createServer } from "node:net";
import { basename } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import {
  type CommandTarget,
  type RemoteTarget,
  type ServerTarget,
  startProcess,
  stopProcess,
} from "@toolpipe/proxy/kit";
import { parse, quote } from "shell-quote";
import type { Flags } from "../arguments.js";
import { targetOf } from "../target.js";
import { UsageError } from "../usage-error.js";

const FIXTURE_SERVER_COMMAND = [process.execPath, createRequire(import.meta.url).resolve("#fixture-server")];
const START_TIMEOUT_MS = 60_000;

/** How a client reaches the proxy under test, and how to stop it if closing the client doesn't. */
export interface TestedProxy {
  target: ServerTarget;
  stop(): Promise<void>;
}

/**
 * Prepares the proxy that `--through` names. A stdio proxy is started later by its client. An HTTP proxy is
 * started here, and this waits until it listens.
 */
export async function launch(flags: Flags): Promise<TestedProxy> {
  const { through = "" } = flags;
  const port = [through, flags.url].some((text) => text?.includes("{port}")) ? String(await freePort()) : "";
  const command = commandIn(through, port);
  if (!port && !flags.url) return { target: command, stop: async () => {} };

  const url = (flags.url ?? "http://127.0.0.1:{port}/mcp").replaceAll("{port}", port);
  const target = targetOf({ ...flags, url }) as RemoteTarget;
  let failure: string | undefined;
  const child = startProcess(command)
    .on("error", ({ message }) => (failure = `could not be started: ${message}`))
    .on("exit", (code, signal) => (failure ??= `ended with ${signal ?? `code ${code}`}`));
  child.stdin.on("error", () => {});
  child.stdout.resume();
  for (const end = performance.now() + START_TIMEOUT_MS; !(await isListening(target.url)); await sleep(50)) {
    if (!failure && performance.now() < end) continue;
    const cause = failure ?? `did not listen on ${target.name}`;
    await stopProcess(child);
    throw new UsageError(`"${command.name}" ${cause}`);
  }
  return { target, stop: () => stopProcess(child) };
}

/**
 * Splits a command line as a shell would, without running one, and fills in `{port}` and `{server}`. A quoted
 * `{server}` stays one argument.
 */
function commandIn(line: string, port: string): CommandTarget {
  if (!line.includes("{server}"))
    throw new UsageError("--through needs {server} where the server's command goes");
  const marked = line.replace(/(["'])\{server\}\1/g, "$1{server-line}$1");
  // On Windows a backslash separates folders, so it must not act as an escape.
  const words = parse(marked, (name) => `$${name}`, {
    escape: process.platform === "win32" ? "^" : "\\",
  }).flatMap((word) => {
    if (typeof word !== "string" && !("pattern" in word)) {
      throw new UsageError(
        "--through runs one command with no shell, so it takes no |, &, ;, # or redirection",
      );
    }
    const text = (typeof word === "string" ? word : word.pattern).replaceAll("{port}", port);
    return text === "{server}"
      ? FIXTURE_SERVER_COMMAND
      : text.replace(/\{server(?:-line)?\}/g, () => quote(FIXTURE_SERVER_COMMAND));
  });
  const [command = "", ...args] = words;
  return { name: basename(command), command, args, stderr: "inherit" };
}

async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

async function isListening({ hostname, port, protocol }: URL): Promise<boolean> {
  const socket = connect(
    Number(port || (protocol === "https:" ? 443 : 80)),
    hostname.replace(/^\[|\]$/g, ""),
  );
  return once(socket, "connect")
    .then(
      () => true,
      () => false,
    )
    .finally(() => socket.destroy());
}
