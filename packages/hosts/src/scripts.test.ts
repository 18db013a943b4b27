import { pipeline } from "@toolpipe/core";
import { times } from "@toolpipe/fixtures/asking";
import { connect, makeClient } from "@toolpipe/fixtures/connect";
import { through } from "@toolpipe/fixtures/helpers";
import { HOST_RESULTS } from "@toolpipe/fixtures/host-results";
import { image, png, text } from "@toolpipe/fixtures/results";
import { makeServer } from "@toolpipe/fixtures/servers";
import { forHost } from "@toolpipe/hosts";
import { redact } from "@toolpipe/redact";
import { memoryStore } from "@toolpipe/store";
import { toolFilter } from "@toolpipe/tool-filter";
import { afterEach, describe, expect, onTestFinished, test, vi } from "vitest";

const orders = (count) => ({ orders: times(count, (id) => ({ id, state: "sent" })) });
const SUMMARY = { content: [text("Counted")], structuredContent: orders(3000) };
const outputSchema = { type: "object", required: ["orders"] };
const tools = [{ name: "tool", inputSchema: { type: "object" }, outputSchema }];
const client = (name) => ({ side: "server", clientInfo: { name, version: "1" } });
const marks = (callId, model = "gpt-6") => ({ callId, "x-codex-turn-metadata": { model } });
const codex = (_meta, more) => ({ ...client("codex-mcp-client"), call: { name: "tool", _meta }, ...more });
const SCRIPT = marks("exec-1");
const RESULTS = [
  ...Object.values(HOST_RESULTS),
  SUMMARY,
  { content: [] },
  { content: [text(JSON.stringify({ shot: png(8, 8, 9000) }, null, 2))] },
  { content: [{ type: "resource", resource: { uri: "a:b", text: "Rye", annotations: { priority: 1 } } }] },
];

afterEach(() => vi.unstubAllEnvs());

describe("a script gets each valid result as the same object", () => {
  test.each([
    ["by Codex CLI's mark", () => forHost(), codex(SCRIPT)],
    ["by that mark, in the generic form too", () => forHost("generic"), codex(SCRIPT)],
    ["by that mark, from a client of no name", () => forHost(), { call: { name: "tool", _meta: SCRIPT } }],
    [
      "by its profile",
      () => forHost(undefined, { profiles: { "claude-code": { reader: "script" } } }),
      client("claude-code"),
    ],
  ])("%s", async (_, make, caller) => {
    for (const result of RESULTS) expect(await through(make(), result, caller)).toBe(result);
  });

  test.each([
    ["opencode", { OPENCODE_EXPERIMENTAL_CODE_MODE: "1" }, true],
    ["opencode", { OPENCODE_EXPERIMENTAL: "true" }, true],
    ["kilo", { KILO_EXPERIMENTAL_CODE_MODE: "true" }, true],
    ["opencode", { OPENCODE_EXPERIMENTAL: "true", OPENCODE_EXPERIMENTAL_CODE_MODE: "false" }, false],
    ["opencode", { OPENCODE_EXPERIMENTAL_CODE_MODE: "0" }, false],
    ["claude-code", { OPENCODE_EXPERIMENTAL_CODE_MODE: "1" }, false],
  ])("on %s with %j: %s", async (name, env, isScript) => {
    for (const entry of Object.entries(env)) vi.stubEnv(...entry);
    for (const pipe of [forHost(), forHost(name)]) {
      expect((await through(pipe, SUMMARY, client(name))) === SUMMARY).toBe(isScript);
      // The environment of a server on HTTP is not its client's.
      expect(await through(pipe, SUMMARY, { ...client(name), headers: {} })).not.toBe(SUMMARY);
    }
  });
});

test.each([
  ["a direct call", forHost(), marks("call_1")],
  ["another client's id that only looks like the mark", forHost(), { callId: "exec-1" }],
  ["a profile that says so", forHost(undefined, { profiles: { "codex-cli": { reader: "model" } } }), SCRIPT],
])("a model's form is for %s", async (_, pipe, _meta) => {
  const { content, structuredContent } = await through(pipe, SUMMARY, codex(_meta));
  expect([content.at(-1).text, structuredContent]).toEqual([
    expect.stringContaining("read_result"),
    undefined,
  ]);
});

test("a model that Codex CLI knows is shown as much as it would be alone", async () => {
  const result = { content: [text("rye ".repeat(11_000))] };
  expect(await through(forHost(), result, codex(marks("call_1", "gpt-5.5")))).toBe(result);
  expect(await through(forHost(), result, codex(marks("call_1", "llama")))).not.toBe(result);
  const own = forHost(undefined, { profiles: { "codex-cli": { maxTextBytes: 20_000 } } });
  expect(await through(own, result, codex(marks("call_1", "gpt-5.5")))).not.toBe(result);
});

test("a script's result is repaired if it is invalid, and an error keeps its data", async () => {
  expect(await through(forHost(), { content: "Rye", is_error: null }, codex(SCRIPT))).toEqual({
    content: [text("Rye")],
  });
  const error = { content: [text("Later")], structuredContent: { seconds: 3 }, isError: true };
  expect(await through(forHost(), error, codex(SCRIPT, { tools }))).toBe(error);
});

test("the stages that a user has added apply to a script", async () => {
  const pipe = pipeline([forHost(), toolFilter({ deny: "wipe" }), redact({ keys: ["password"] })]);
  const data = { password: "hunter2hunter2", ...orders(3000) };
  const result = await through(
    pipe,
    { content: [text(JSON.stringify(data))], structuredContent: data },
    codex(SCRIPT),
  );
  expect(JSON.stringify(result)).not.toContain("hunter2");
  expect([result.structuredContent.orders, JSON.parse(result.content[0].text).orders]).toEqual([
    data.orders,
    data.orders,
  ]);
  const handler = vi.fn();
  await pipe.run({ name: "wipe", _meta: SCRIPT }, handler, client("codex-mcp-client")).catch(() => {});
  expect(handler).not.toHaveBeenCalled();
});

test.each([
  ["codex-mcp-client", {}, "onServer", [true, "read_result"]],
  ["codex-mcp-client", {}, "onClient", [false, "read_result"]],
  ["opencode", { OPENCODE_EXPERIMENTAL: "1" }, "onServer", [true, "tool"]],
])(
  "%s with %j has outputSchema listed, unless an SDK client would check it (%s)",
  async (name, env, place, expected) => {
    for (const entry of Object.entries(env)) vi.stubEnv(...entry);
    const cell = { sdk: "v2", api: "Server", name };
    const served = { tool: Object.assign(() => SUMMARY, { definition: { outputSchema } }) };
    const connected = await connect(cell, () => makeServer(cell, served), {
      [place]: forHost(),
      client: makeClient(cell),
    });
    onTestFinished(() => connected.close());
    const listed = (await connected.listTools()).tools;
    expect([!!listed[0].outputSchema, listed.at(-1).name]).toEqual(expected);
  },
);

describe("past the 8 MiB at which Codex CLI hangs up on stdio", () => {
  const log = { content: [text(times(500_000, (line) => `line ${line} of a log`).join("\n"))] };
  const sizeOf = (result) => Buffer.byteLength(JSON.stringify({ jsonrpc: "2.0", id: 1e15, result }));

  test("a script gets an error that it can't take for its data, and can query the whole", async () => {
    const pipe = forHost(undefined, { store: memoryStore() });
    const { content, isError } = await through(pipe, log, codex(SCRIPT));
    expect([isError, content[0].text]).toEqual([
      true,
      expect.stringMatching(/^\[The tool ran\..*8388608 bytes/),
    ]);
    const { id } = JSON.parse(/read_result (\{.*?\})/.exec(content.at(-1).text)[1]);
    const call = { name: "read_result", arguments: { id, jq: "length" }, _meta: SCRIPT };
    expect((await through(pipe, undefined, { ...codex(), call })).content[0].text).toBe("500000");
  });

  test("structured content stays whole if its copy in the text can go", async () => {
    const structuredContent = orders(160_000);
    const result = await through(
      forHost(),
      { content: [text(JSON.stringify(structuredContent))], structuredContent },
      codex(SCRIPT),
    );
    expect([
      result.isError,
      result.structuredContent === structuredContent,
      sizeOf(result) < 2 ** 23,
    ]).toEqual([true, true, true]);
  });

  test("a direct call's media makes room too", async () => {
    const result = await through(
      forHost(),
      { content: [image(png(8, 8, 6_600_000))] },
      codex(marks("call_1")),
    );
    expect([result.content[0].text, sizeOf(result) < 2 ** 23]).toEqual([
      expect.stringContaining("image withheld"),
      true,
    ]);
  });

  test("nothing changes over HTTP, or for a host that has no such limit", async () => {
    expect((await through(forHost(), log, codex(SCRIPT, { headers: {} }))) === log).toBe(true);
    vi.stubEnv("OPENCODE_EXPERIMENTAL_CODE_MODE", "1");
    expect((await through(forHost(), log, client("opencode"))) === log).toBe(true);
  });
});

test.each([
  ["on stdio", {}],
  ["over HTTP", { headers: {} }],
])("Claude Code is sent a file of up to the 16 MiB at which it hangs up %s", async (_, more) => {
  const fileOf = (length) => ({
    content: [
      { type: "resource", resource: { uri: "a:b", mimeType: "application/zip", blob: "A".repeat(length) } },
    ],
  });
  const sent = (result) => through(forHost(), result, { ...client("claude-code"), ...more });
  const fitting = fileOf(16_770_000);
  expect((await sent(fitting)).content[0] === fitting.content[0]).toBe(true);
  expect((await sent(fileOf(2 ** 24))).content[0].text).toContain("resource withheld");
});
