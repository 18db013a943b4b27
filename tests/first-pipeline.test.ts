// Tests the examples that people are likeliest to copy: the README's first pipeline, and the set-up of a
// stateless server.
import { randomUUID } from "node:crypto";
import { mkdir, readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { Client, InMemoryTransport } from "@modelcontextprotocol/client";
import { ROOT, run } from "@toolpipe/fixtures/helpers";
import { HOST_RESULTS } from "@toolpipe/fixtures/host-results";
import { image, png } from "@toolpipe/fixtures/results";
import { codeBlocks } from "@toolpipe/fixtures/snippets";
import { hostProfiles, shownOn } from "@toolpipe/hosts";
import { expect, onTestFinished, test } from "vitest";

const [EXAMPLE] = codeBlocks(await readFile(join(ROOT, "README.md"), "utf8"), "ts");
const CHART = { content: [image(png(8, 8, 4_000_000))] };

/**
 * Makes a tool of the example's server return `result`, and returns what a client with this name receives.
 */
async function served(name, result, _meta) {
  // The example imports the packages by name, which works only from a file inside the repository.
  await mkdir(join(ROOT, ".tmp"), { recursive: true });
  const file = join(ROOT, `.tmp/first-pipeline-${randomUUID()}.mjs`);
  onTestFinished(() => rm(file));
  await writeFile(file, `${EXAMPLE}\nexport { server };`);
  const { server } = await import(file);
  server.registerTool("tool", {}, () => result);
  const [near, far] = InMemoryTransport.createLinkedPair();
  const client = new Client({ name, version: "1" });
  await server.connect(far);
  await client.connect(near);
  onTestFinished(() => client.close());
  return client.callTool({ name: "tool", arguments: {}, _meta });
}

test.each([
  ["claude-code", "claude-code"],
  ["codex-cli", "codex-mcp-client"],
  ["gemini-cli", "gemini-cli-mcp-client"],
])("with the README's pipeline, %s gets text, data and a large image", async (host, name) => {
  const shown = async (result) => shownOn(hostProfiles[host], await served(name, result));
  expect(JSON.stringify(await shown(HOST_RESULTS.text_and_data)).match(/\w+-marker/g)).toEqual([
    "text-marker",
    "data-marker",
  ]);
  expect((await shown(CHART))[0].data === CHART.content[0].data).toBe(true);
});

test("a program and a script get from it what they would get without", async () => {
  for (const _meta of [undefined, { callId: "exec-1", "x-codex-turn-metadata": {} }])
    for (const result of [HOST_RESULTS.text_and_data, HOST_RESULTS.long, CHART])
      expect(await served(_meta ? "codex-mcp-client" : "a program", result, _meta)).toEqual(result);
});

test.each([
  ["forHost()", "legacy", 1],
  ["forHost()", "auto", 0],
  ['forHost("generic")', "legacy", 0],
])(
  "%s on a stateless server, with a client in the mode %s, warns its author %i times",
  async (pipe, mode, times) => {
    const program = `
    import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
    import { createMcpHandler, McpServer } from "@modelcontextprotocol/server";
    import { forHost } from "@toolpipe/hosts";
    const handler = createMcpHandler(() => {
      const server = new McpServer({ name: "shop", version: "1" });
      server.registerTool("stock", {}, () => ({ content: [] }));
      return ${pipe}.attach(server);
    });
    const client = new Client({ name: "claude-code", version: "1" }, { versionNegotiation: { mode: "${mode}" } });
    const fetch = (url, init) => handler.fetch(new Request(url, init));
    await client.connect(new StreamableHTTPClientTransport(new URL("http://localhost/mcp"), { fetch }));
    for (const round of [1, 2]) await client.callTool({ name: "stock", arguments: {} });
    await client.close();`;
    const { stderr } = await run(process.execPath, ["--input-type=module", "-e", program]);
    expect(stderr.match(/can't tell which host is calling.*forHost\("generic"\)/g) ?? []).toHaveLength(times);
  },
);
