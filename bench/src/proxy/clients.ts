// Minimal MCP clients for the proxy suites. They only write and parse JSON, so that an SDK's own cost doesn't
// hide the proxy's.

import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { Agent, type IncomingMessage, request } from "node:http";
import { type AddressInfo, createServer } from "node:net";
import type { Readable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import type { Row } from "../measure.js";
import { eachLine } from "./lines.js";

export const pathOf = (file: string): string => fileURLToPath(new URL(file, import.meta.url));
export const SERVER = [process.execPath, pathOf("server.js")];
export const PROXY = [pathOf("../../../packages/cli/bin/toolpipe.js"), "proxy"];
export const PROBED = ["--expose-gc", "--import", new URL("heap-probe.js", import.meta.url).href];

interface Answer {
  id?: number;
  result?: { content?: { data?: string; text?: string }[] };
}
type Send = (message: { id?: number; method: string; params?: object }) => Promise<Answer | undefined>;

export interface Client {
  child: ChildProcess;
  /** Asks for a line of text, or for an image of this size. */
  call(size?: number, tool?: string): Promise<void>;
  /** Asks for a text of this size, which the proxy has to cut and keep. */
  callForText(line: string, size: number): Promise<void>;
  /** The texts of any call's result. */
  texts(tool: string, args: object): Promise<string[]>;
  close(): Promise<unknown>;
}

async function greet(child: ChildProcess, send: Send, host: string, _meta?: object): Promise<Client> {
  let id = 0;
  const clientInfo = { name: host, version: "1" };
  await send({
    id: ++id,
    method: "initialize",
    params: { protocolVersion: "2025-11-25", capabilities: {}, clientInfo },
  });
  await send({ method: "notifications/initialized" });
  async function texts(name: string, args: object): Promise<string[]> {
    const answer = await send({ id: ++id, method: "tools/call", params: { name, arguments: args } });
    return answer?.result?.content?.flatMap(({ text }) => text ?? []) ?? [];
  }
  return {
    child,
    texts,
    async call(size, tool = "get") {
      const answer = await send({
        id: ++id,
        method: "tools/call",
        params: { name: tool, arguments: { size }, _meta },
      });
      const [block] = answer?.result?.content ?? [];
      if (!block || block.data?.length !== size) throw new Error("The result did not arrive whole");
    },
    async callForText(line, size) {
      if (!(await texts("get", { line, size })).at(-1)?.includes("Go on with"))
        throw new Error("The result was not kept");
    },
    close() {
      child.stdin?.end();
      child.kill();
      return once(child, "exit");
    },
  };
}

function start(args: string[], env: NodeJS.ProcessEnv): ChildProcess {
  const probe = args.includes("--expose-gc") ? (["ipc"] as const) : [];
  return spawn(process.execPath, args, { stdio: ["pipe", "pipe", "ignore", ...probe], env });
}

export function overStdio(args: string[], host = "bench", meta?: object, env?: object): Promise<Client> {
  // Extra certificates add over 100 ms to each start of Node, which would hide what the proxy adds.
  const child = start(args, { ...process.env, NODE_EXTRA_CA_CERTS: "", ...env });
  const waiting = new Map<unknown, (answer: Answer) => void>();
  eachLine(child.stdout as Readable, (line) => {
    const answer: Answer = JSON.parse(line);
    waiting.get(answer.id)?.(answer);
    waiting.delete(answer.id);
  });
  const send: Send = async (message) => {
    child.stdin?.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
    return message.id === undefined ? undefined : new Promise((resolve) => waiting.set(message.id, resolve));
  };
  return greet(child, send, host, meta);
}

export async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

export function overHttp(
  args: string[],
  port: number,
  env: NodeJS.ProcessEnv,
  host?: string,
): Promise<Client> {
  const child = start(args, env);
  child.stdout?.resume();
  return newSession(child, port, host);
}

/** Opens a session with a proxy, as soon as that listens. */
export async function newSession(child: ChildProcess, port: number, host = "bench"): Promise<Client> {
  const agent = new Agent({ keepAlive: true, timeout: 4000 });
  const headers: Record<string, string> = {
    "content-type": "application/json",
    accept: "application/json, text/event-stream",
  };
  const send: Send = async (message) => {
    const outgoing = request({ host: "127.0.0.1", port, path: "/mcp", method: "POST", agent, headers });
    const [response] = (await once(
      outgoing.end(JSON.stringify({ jsonrpc: "2.0", ...message })),
      "response",
    )) as [IncomingMessage];
    const chunks: Buffer[] = [];
    await once(
      response.on("data", (chunk) => chunks.push(chunk)),
      "end",
    );
    const session = response.headers["mcp-session-id"];
    if (session) Object.assign(headers, { "mcp-session-id": session, "mcp-protocol-version": "2025-11-25" });
    const body = Buffer.concat(chunks).toString();
    return message.id === undefined ? undefined : JSON.parse(body.slice(body.indexOf("{")));
  };
  for (let tries = 0; ; tries++) {
    try {
      return await greet(child, send, host);
    } catch (error) {
      if (tries === 200) throw error;
      await sleep(100);
    }
  }
}

/** Makes calls, 16 at a time. */
export async function load(client: Client, calls: number): Promise<void> {
  let left = calls;
  await Promise.all(
    Array.from({ length: 16 }, async () => {
      while (left-- > 0) await client.call();
    }),
  );
}

/** The memory of a proxy that was started with `PROBED`, after 100,000 calls against after 10,000. */
export async function growth(name: string, client: Client): Promise<Row> {
  async function after(calls: number): Promise<number> {
    await load(client, calls);
    client.child.send("memory");
    return (await once(client.child, "message"))[0] / 2 ** 20;
  }
  const [baseline, cost] = [await after(10_000), await after(90_000)];
  await client.close();
  return {
    name: `${name}: memory after 100,000 calls, against 10,000`,
    cost,
    baseline,
    ratio: cost / baseline,
    target: 1.1,
    unit: "MiB",
  };
}
