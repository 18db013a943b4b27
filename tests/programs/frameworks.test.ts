// Frameworks that build on the SDKs. A pipeline on one either runs, or says that it doesn't.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { configFile, eventually, TOOLPIPE } from "@toolpipe/fixtures/cli";
import { httpTransport, makeClient, stdio } from "@toolpipe/fixtures/connect";
import { ROOT, run, scratch } from "@toolpipe/fixtures/helpers";
import { freePorts } from "@toolpipe/fixtures/ports";
import { node24 } from "@toolpipe/fixtures/programs";
import { SECRETS } from "@toolpipe/fixtures/secrets";
import { clientWithUser } from "@toolpipe/fixtures/user";
import { expect, onTestFinished, test } from "vitest";

const SERVER = fileURLToPath(new URL("framework-server.js", import.meta.url));
const REDACTED = /^"?The key is \[redacted]"?$/;
const MODULE = 'import { redact } from "@toolpipe/redact"; export default redact();';
const V1 = { sdk: "v1" };
const LATEST = { sdk: "v2", era: 2026 };

const environment = async () => ({
  HOME: await scratch(onTestFinished),
  PROGRAMS: process.env.PROGRAMS,
  KEY: SECRETS.github,
  MASTRA_TELEMETRY_DISABLED: "1",
  DO_NOT_TRACK: "1",
});

async function listening(...args) {
  const [port] = await freePorts(1);
  const child = spawn(node24(), [SERVER, ...args, port], {
    env: await environment(),
    stdio: ["ignore", "ignore", "pipe"],
  });
  const server = { url: new URL(`http://127.0.0.1:${port}/mcp`), stderr: "" };
  const exited = once(child, "exit");
  child.stderr.on("data", (chunk) => {
    server.stderr += chunk;
  });
  onTestFinished(() => child.kill("SIGKILL") && exited);
  await eventually(() =>
    fetch(server.url, { method: "OPTIONS" }).catch(() => Promise.reject(new Error(server.stderr))),
  );
  return server;
}

async function said(cell, transport) {
  const client = makeClient(cell);
  onTestFinished(() => client.close());
  await client.connect(transport);
  return (await client.callTool({ name: "say", arguments: {} })).content[0].text;
}

const onStdio = async (cell, args) =>
  said(cell, stdio(cell, args, { command: node24(), env: await environment() }));

test.each([
  ["fastmcp", "sessions"],
  ["fastmcp", "stateless"],
  ["fastmcp", "wrapHandler"],
  ["mcp-handler", "attach"],
  ["@hono/mcp", "attach"],
])("%s over HTTP, with %s, runs the pipeline for both SDKs' clients", async (...args) => {
  const server = await listening(...args);
  for (const cell of [V1, LATEST])
    expect(await said(cell, httpTransport(cell, server.url))).toMatch(REDACTED);
  expect(server.stderr).not.toContain("toolpipe");
});

test.each([
  ["fastmcp", "start"],
  ["fastmcp", "connect"],
  ["mastra 1", "getServer, stdio"],
])("%s on stdio, with %s, runs the pipeline", async (...args) => {
  expect(await onStdio(V1, [SERVER, ...args])).toMatch(REDACTED);
});

test.each([
  ["fastmcp", "attach", "pipe.attach(FastMCPSession)"],
  ["fastmcp", "late", "pipe.attach(FastMCPSession)"],
  ["mastra", "attach", "toolpipe proxy --config"],
  ["mastra 1", "attach", "toolpipe proxy --config"],
])("%s, with %s on the server itself, is refused with the way that works", async (framework, way, advice) => {
  const options = { env: await environment(), timeout: 60_000 };
  await expect(run(node24(), [SERVER, framework, way, ...(await freePorts(1))], options)).rejects.toThrow(
    advice,
  );
});

test("a pipeline on the server that Mastra 1 uses for stdio alone is warned of over HTTP", async () => {
  const server = await listening("mastra 1", "getServer");
  expect(await said(V1, httpTransport(V1, server.url))).toContain(SECRETS.github);
  await eventually(() =>
    expect(server.stderr).toMatch(/toolpipe: .* has not been connected.* toolpipe proxy --config/),
  );
});

test.each([
  ["mastra", LATEST],
  ["mastra 1", V1],
])("%s has the pipeline in the proxy, on stdio and over HTTP", async (framework, cell) => {
  const proxy = [TOOLPIPE, "proxy", "--config", await configFile(MODULE, "pipeline.mjs")];
  expect(await onStdio(cell, [...proxy, "--", node24(), SERVER, framework, "stdio"])).toMatch(REDACTED);
  expect(await onStdio(cell, [...proxy, "--url", (await listening(framework, "http")).url.href])).toMatch(
    REDACTED,
  );
});

test("the lines that the docs give are those that run here", () => {
  const squeezed = (text) => text.replace(/\s+/g, " ");
  const section = /## Frameworks\n(.*?)\n## /s.exec(readFileSync(join(ROOT, "docs/servers.md"), "utf8"))[1];
  const lines = [...section.matchAll(/`([^`]*pipe\.attach[^`…]*)/g)].map(([, line]) => line.trim());
  expect(lines.length).toBeGreaterThan(3);
  expect(lines.filter((line) => !squeezed(readFileSync(SERVER, "utf8")).includes(line))).toEqual([]);
});

test("on fastmcp, a user is asked, keeps their stored result to themselves, and no store gets a secret", async () => {
  const { url } = await listening("fastmcp with users", "attach");
  async function signIn(user) {
    const client = clientWithUser(V1);
    onTestFinished(() => client.close());
    await client.connect(
      httpTransport(V1, url, { requestInit: { headers: { authorization: `Bearer ${user}` } } }),
    );
    return client;
  }
  const [ann, bob] = [await signIn("ann"), await signIn("bob")];
  const { id } = (await ann.callTool({ name: "salaries", arguments: {} }))._meta["toolpipe/cut"];
  expect(ann.asked).toEqual(["Run salaries with {}?"]);
  const canRead = async (client) =>
    !(await client.callTool({ name: "read_result", arguments: { id } })).isError;
  expect([await canRead(ann), await canRead(bob)]).toEqual([true, false]);

  expect(JSON.stringify(await ann.callTool({ name: "till", arguments: {} }))).toContain("[Cut ");
  expect((await ann.callTool({ name: "stored", arguments: {} })).content[0].text).toBe("false");
});
