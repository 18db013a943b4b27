import { CASES, SCENE_SERVER, SOUND_TOOL } from "@toolpipe/fixtures/cases";
import { configFile, httpProxy, RAW, serverEntry, TOOLPIPE, toolpipe } from "@toolpipe/fixtures/cli";
import { httpHandler, listen, officialServer, script } from "@toolpipe/fixtures/connect";
import { blob, image, png, text } from "@toolpipe/fixtures/results";
import { SECRETS } from "@toolpipe/fixtures/secrets";
import { makeServer } from "@toolpipe/fixtures/servers";
import { quote } from "shell-quote";
import { expect, onTestFinished, test } from "vitest";
import { findingsInResult } from "./findings.js";
import { checkListing } from "./listing.js";

const TOOL = { name: "tool", inputSchema: { type: "object" } };
const outputSchema = { type: "object", required: ["n"] };
const BURIED = png(1, 1, 300);

test.each([
  ["a clean result", { content: [text("ok"), image()], structuredContent: { n: 1 } }, []],
  ["no blocks", { content: [] }, [["empty", "is empty", "forHost()"]]],
  ["blank text", { content: [text(" \n")], isError: true }, [["empty", "is empty", "forHost()"]]],
  ["a null", { content: [], isError: null }, [["rejected", "/isError", "repair()"]]],
  ["a null _meta", { content: [], _meta: null }, [["rejected", "never returns", "repair()"]]],
  ["no object", "text", [["rejected", "never returns", "repair()"]]],
  ["a broken block", { content: [null, { type: "video" }] }, [["rejected", "/content/0", "repair()"]]],
  [
    "nested annotations",
    { content: [blob({ annotations: { priority: 1 } })] },
    [["stripped", "/content/0/resource/annotations", "annotationPreserver()"]],
  ],
  [
    "a copy",
    { content: [text('{ "n": 1 }')], structuredContent: { n: 1 } },
    [["duplicated", "twice", "structuredMerger"]],
  ],
  [
    "structured content alone",
    { content: [], structuredContent: { n: 1 } },
    [["structured-only", "no text", "structuredMerger()"]],
  ],
  [
    "base64 in JSON",
    { content: [text(JSON.stringify({ shot: BURIED }))] },
    [["base64-in-text", "/content/0", "extract"]],
  ],
  [
    "base64 in prose",
    { content: [text("a"), text(`Here: ${BURIED}.`)] },
    [["base64-in-text", "/content/1", "extract"]],
  ],
  [
    "a result against its schema",
    { content: [text("a")] },
    [["rejected", "schema", "drop"]],
    { outputSchema },
  ],
  [
    "an error against it",
    { content: [text("a")], structuredContent: {}, isError: true },
    [["rejected", "v1 only", "repair()"]],
    { outputSchema },
  ],
])("finds what there is in %s", async (_, result, expected, definition = {}) => {
  expect(await findingsInResult(result, { ...TOOL, ...definition }, "2025-11-25")).toEqual(
    expected.map(([kind, message, remedy]) => ({
      kind,
      message: expect.stringContaining(message),
      mendedBy: expect.stringContaining(remedy),
    })),
  );
});

test("goes by the revision", async () => {
  expect(
    await findingsInResult(
      { resultType: "complete", content: [text("a")], structuredContent: [1] },
      TOOL,
      "2026-07-28",
    ),
  ).toEqual([]);
});

const KINDS = {
  "list-bool-output": "output-schema",
  "list-output-dangling": "output-schema",
  "pages-loop": "endless",
};

test.each(CASES.listings)("reports $id from the listing alone", async ({ id, for: whom, tool, page }) => {
  const tools = [SOUND_TOOL, ...(tool ? [tool] : [])];
  const { findings, remarks } = await checkListing([{ tools, ...page }], "2025-11-25");
  const isCommon = ["schema-ref-defs", "schema-no-properties"].includes(id);
  const kind = KINDS[id] ?? (whom === "every client" ? "invalid" : "awkward");
  expect(isCommon ? remarks : findings).toContainEqual(
    expect.objectContaining({ kind, mendedBy: expect.any(String), ...(tool && { tools: [tool.name] }) }),
  );
  expect(JSON.stringify([findings, remarks])).not.toContain("sound");
});

test("names the tools that would need an alias, and the option that gives them one", async () => {
  const tools = ["pick", "a".repeat(50)].map((name) => ({
    name,
    inputSchema: { type: "object", properties: {} },
  }));
  const { stdout } = await toolpipe([
    "check",
    "--host",
    "claude-code",
    "--",
    ...SCENE_SERVER,
    await configFile({ page: { tools } }),
  ]);
  expect(stdout).toMatch(/over 41 characters, in a{50}, .*Claude Code\n +fixed by "aliases": true/);
});

test("reports a listing that SDKs refuse, and a noisy stdout, with no tool called", async () => {
  const inputSchema = { type: "object", properties: { row: { type: "number" } } };
  const scene = {
    greeting: "Starting...",
    page: { tools: [{ name: "pick", inputSchema, description: null }] },
  };
  const { status, stdout } = await toolpipe([
    "check",
    "--json",
    "--",
    ...SCENE_SERVER,
    await configFile(scene),
  ]);
  const { findings, remarks, results } = JSON.parse(stdout);
  expect([status, results]).toEqual([1, []]);
  expect(findings).toMatchObject([
    { kind: "rejected", mendedBy: "repair()" },
    { kind: "invalid", message: "/description is not valid, in pick" },
    { kind: "wire", message: "The server wrote something other than a JSON-RPC message to stdout" },
    { kind: "wire", message: "The server sent a message that is not on a line of its own" },
  ]);
  expect(remarks).toMatchObject([{ kind: "arguments", tools: ["pick"] }]);
});

test("calls only what it is told to", async () => {
  const called = [];
  const tool = (name, definition) =>
    Object.assign(() => called.push(name) && { content: [text("ok")] }, { definition });
  const annotations = { readOnlyHint: true };
  const tools = {
    remove: tool("remove"),
    look: tool("look", { annotations }),
    find: tool("find", { annotations, inputSchema: { type: "object", required: ["query"] } }),
  };
  const { url, close } = await listen(
    httpHandler({ sdk: "v2" }, () => makeServer({ sdk: "v2", api: "Server" }, tools)),
  );
  onTestFinished(close);
  expect(await toolpipe(["check", "--url", url.href])).toMatchObject({
    status: 0,
    stdout: expect.stringContaining("remove, look, find"),
  });
  expect(await toolpipe(["check", "--tool", "remove", "--tool", "fnd", "--url", url.href])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('did you mean "find"'),
  });
  expect(called).toEqual([]);
  expect((await toolpipe(["check", "--read-only", "--url", url.href])).status).toBe(0);
  expect(called).toEqual(["look"]);
});

test("reports on a real server as JSON, and exits with 1", async () => {
  const args = [
    "--tool",
    "get-structured-content",
    "--args",
    '{"location":"Chicago"}',
    "--tool",
    "get-tiny-image",
    "--json",
  ];
  const { status, stdout } = await toolpipe([
    "check",
    ...args,
    "--",
    process.execPath,
    officialServer("everything"),
  ]);
  expect(status).toBe(1);
  expect(JSON.parse(stdout).results).toMatchObject([
    { findings: [{ kind: "duplicated" }] },
    {
      findings: [],
      blocks: [{ type: "text" }, { type: "image", mimeType: "image/png", bytes: 5380 }, { type: "text" }],
    },
  ]);
});

test.each([
  [["--", "no-such-server"], "was not found"],
  [["--tool", "echo", "--args", "[]", "--", ...RAW], "--args takes a JSON object"],
  [["--host", "codex", "--", ...RAW], 'there is no host "codex"'],
  [["--through", "a {server}", "--show"], "takes no --config, --host or --show"],
  [["--through", "cat"], "needs {server}"],
  [["--through", "a {server} | b"], "no shell"],
  [["--through", "no-such-proxy --port {port} {server}"], "could not be started"],
])("check %j can't run", async (args, message) => {
  expect(await toolpipe(["check", ...args])).toEqual({
    status: 2,
    stdout: "",
    stderr: expect.stringContaining(message),
  });
});

const PROXY = quote([process.execPath, TOOLPIPE, "proxy"]);

test.each(["", "--port {port}", "--meta-tools"])("everything survives toolpipe proxy %s", async (options) => {
  const { status, stdout } = await toolpipe(["check", "--through", `${PROXY} ${options} -- {server}`]);
  expect([status, stdout]).toEqual([0, expect.stringContaining("18 of 18 survived")]);
});

test("what a proxy loses is in the table", async () => {
  const lossy = `export default { name: "lossy", result: ({ content }) => ({ content: content.filter(({ type }) => type !== "audio") }) }`;
  const command = `${PROXY} --use none --max-message-bytes 9000000 --config ${quote([await configFile(lossy, "lossy.mjs")])} -- {server}`;
  const { status, stdout } = await toolpipe(["check", "--json", "--through", command]);
  expect(status).toBe(1);
  const lost = JSON.parse(stdout).rows.filter(({ survived }) => !survived);
  expect(lost.map(({ verdict, details }) => `${verdict}: ${details}`)).toEqual([
    ...["/content/0", "/_meta", "/cost", "/isError", "/structuredContent", "/structuredContent"].map(
      (path) => `lost: removed ${path}`,
    ),
    expect.stringContaining("error: The request was served, but"),
  ]);
});

test("says what each host would lose, which is no finding", async () => {
  const args = ["--tool", "text_and_data", "--", process.execPath, script("host-server.js")];
  const { status, stdout } = await toolpipe(["check", ...args]);
  expect(status).toBe(0);
  expect(stdout).toContain("~ Codex CLI drops text for the structured content");
  expect(stdout).toContain("~ Gemini CLI drops the structured content");
  expect(stdout).not.toContain("Kiro");
});

test("says where keeping a widget's data hides text from the model", async () => {
  const args = ["--tool", "widget", "--", process.execPath, script("real-hosts/server.js"), "longest"];
  const { stdout } = await toolpipe(["check", ...args]);
  expect(stdout).toContain("~ Claude Code drops text for the structured content");
  expect(stdout.split("\n").filter((line) => line.includes("widgets are rendered"))).toEqual([
    expect.stringMatching(/: VS Code drops text for the structured content$/),
  ]);
});

const SHOP = [process.execPath, script("real-hosts/server.js"), "short"];
const afterListing = ({ stdout }) => stdout.split("\n").slice(2, -1);

test("for one host, a loss is a finding, and --show prints what the model gets with and without the proxy", async () => {
  const tools = ["text_and_data", "data_twice", "error_text"].flatMap((tool) => ["--tool", tool]);
  const checked = await toolpipe(["check", "--show", "--host", "codex-cli", ...tools, "--", ...SHOP]);
  const [words, data] = [
    ["    text, 11 B", "    │ text-marker"],
    ["    text, 23 B", '    │ {"stock":"data-marker"}'],
  ];
  expect(checked.status).toBe(1);
  expect(afterListing(checked).filter((line) => !line.endsWith(" bytes"))).toEqual([
    "text_and_data",
    "  ! Codex CLI drops text for the structured content",
    "    fixed by toolpipe proxy, or in code by forHost()",
    ...["  The model gets, on Codex CLI:", ...data, "  With toolpipe proxy:", ...words, ...data, ""],
    ...["data_twice", "  The model gets, on Codex CLI, with or without toolpipe proxy:", ...data, ""],
    "error_text (an error result): text-marker",
    "  ! Codex CLI doesn't tell the model that it is an error",
    "    fixed by toolpipe proxy, or in code by forHost()",
    ...["  The model gets, on Codex CLI:", ...words, "  With toolpipe proxy:"],
    ...["    text, 29 B", "    │ [The tool reported an error.]", ...words, ""],
    "2 findings.",
  ]);
});

test("a schema that the proxy lists for Codex CLI's scripts is not held against a direct call", async () => {
  const proxy = [process.execPath, TOOLPIPE, "proxy", "--", ...SHOP];
  const checked = await toolpipe(["check", "--host", "codex-cli", "--tool", "text_wrapped", "--", ...proxy]);
  expect(checked, checked.stdout).toMatchObject({ status: 0 });
});

test("through the proxy, it doesn't advise the proxy, and with --host gets that host's form", async () => {
  const tools = ["--tool", "text_and_data", "--tool", "no_blocks"];
  const { url } = await httpProxy(["--", ...SHOP]);
  const plain = await toolpipe(["check", ...tools, "--url", url.href]);
  expect(plain.stdout).toMatch(/behind toolpipe's proxy.*The result is empty.*check --host NAME/s);
  expect(plain.stdout).not.toMatch(/toolpipe proxy|Codex/);
  const proxy = [process.execPath, TOOLPIPE, "proxy"];
  const asHost = await toolpipe([
    "check",
    "--show",
    "--host",
    "gemini-cli",
    ...tools,
    "--",
    ...proxy,
    "--",
    ...SHOP,
  ]);
  expect(asHost).toMatchObject({ status: 0, stderr: "" });
  expect(asHost.stdout).toMatch(/│ text-marker.*│ \{"stock".*│ \[The tool ran, and gave an empty result/s);
  const idle = await toolpipe(["check", ...tools, "--", ...proxy, "--use", "none", "--", ...SHOP]);
  expect([idle.stdout, idle.stderr]).toEqual([expect.stringContaining("which --use none has taken out"), ""]);
});

test("--config gives the servers, the host and the stages, and a server that is down is a finding", async () => {
  const proxied = serverEntry([process.execPath, TOOLPIPE, "proxy", "--", ...SHOP]);
  const mcpServers = { raw: serverEntry(RAW), proxied, down: { command: "no-such-server" } };
  const profiles = { mine: { title: "Mine", shows: "content" } };
  const file = await configFile({ mcpServers, host: "mine", profiles, use: ["redact"] });
  const result = {
    content: [text(`\x1b[2J${SECRETS.github}`), blob({ mimeType: "text/plain", blob: btoa(SECRETS.github) })],
    structuredContent: { n: 1 },
    isError: true,
  };
  const args = JSON.stringify({ line: `{"jsonrpc":"2.0","id":$ID,"result":${JSON.stringify(result)}}` });
  const calls = ["--tool", "raw__raw", "--args", args, "--tool", "proxied__no_blocks"];
  const { status, stdout } = await toolpipe(["check", "--show", "--config", file, ...calls]);
  expect(status).toBe(1);
  expect(stdout).toContain('! The server "down" lists no tool');
  expect(stdout).toContain("raw__raw (an error result): \\u001b[2J[redacted]");
  expect(stdout).toMatch(/! Mine drops the structured content.*With toolpipe proxy:.*│ \{"n":1\}/s);
  expect(stdout).toMatch(/is empty.*\n +the proxy has left this/);
  expect(stdout).not.toContain(SECRETS.github);
});
