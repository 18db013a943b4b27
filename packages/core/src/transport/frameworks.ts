// Some frameworks make a separate server for each session. A pipeline that is attached to the object which
// their user holds would then see no calls, and redaction would be silently off. This file detects such
// cases, and throws or warns.

const BY_PROXY = "put the pipeline in front of it, with toolpipe proxy --config or createProxy";

function hasMethods(target: object, names: string[]): boolean {
  return names.every((name) => typeof Reflect.get(Object(target), name) === "function");
}

/** Throws for Mastra's `MCPServer`, which gives no public access to its sessions or their transports. */
export function refuseMastra(target: object): void {
  if (hasMethods(target, ["startStdio", "startHTTP", "executeTool"]))
    throw new TypeError(`attach can't reach the sessions of Mastra's MCPServer; ${BY_PROXY}`);
}

/**
 * Makes `start()` of a `FastMCP` server reject, because it creates sessions without the pipeline. The
 * server's own `connect()` does use the pipeline.
 */
export function guardFastMcp(target: object): void {
  if (!hasMethods(target, ["start", "addTool", "addResourceTemplate", "embedded"])) return;
  const advice =
    'attach it to their class instead: import { FastMCPSession } from "fastmcp", and pipe.attach(FastMCPSession)';
  if (Reflect.get(target, "serverState") === "running")
    throw new Error(
      `This FastMCP server is already running, and its sessions have no pipeline; before start(), ${advice}`,
    );
  const refusal = `The sessions that FastMCP's start() makes would have no pipeline; ${advice}`;
  Object.assign(target, { start: () => Promise.reject(new Error(refusal)) });
}

/** How long to wait before warning. A server is normally connected right after it is made. */
const CONNECT_WARNING_MS = 5000;
/** For each pipeline that is attached to a server, whether any such server has been connected. */
const isConnected = new WeakMap<object, boolean>();

/**
 * Warns once if none of the servers that a pipeline is attached to gets connected, which is the only sign of
 * a framework that uses other servers. Returns the function to call on connecting.
 */
export function warnUnlessConnected(peer: object, pipeline: object): (() => void) | undefined {
  if (hasMethods(peer, ["callTool"])) return undefined; // A client may connect much later.
  if (!isConnected.has(pipeline)) startWatch(pipeline);
  return () => isConnected.set(pipeline, true);
}

function startWatch(pipeline: object): void {
  isConnected.set(pipeline, false);
  const warn = (): void => {
    if (isConnected.get(pipeline)) return;
    console.warn(
      "toolpipe: a pipeline is attached to a server that has not been connected. If its framework serves with other " +
        `servers, as Mastra does over HTTP, no stage runs: ${BY_PROXY}`,
    );
  };
  try {
    (setTimeout(warn, CONNECT_WARNING_MS) as { unref?(): void }).unref?.();
  } catch {
    // Cloudflare Workers allow no timer while a module loads.
  }
}
