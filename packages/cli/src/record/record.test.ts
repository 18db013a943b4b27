import { readdirSync, readFileSync, renameSync, statSync } from "node:fs";
import { join } from "node:path";
import { configFile, eventually, HELLO, RAW, rawHost, serverEntry, toolpipe } from "@toolpipe/fixtures/cli";
import { ROOT } from "@toolpipe/fixtures/helpers";
import { homeWith } from "@toolpipe/fixtures/host-files";
import { text } from "@toolpipe/fixtures/results";
import { expect, test } from "vitest";

const linesOf = (file) => readFileSync(file, "utf8").trim().split("\n");
const answering = (result) => ({ line: `{"jsonrpc":"2.0","id":$ID,"result":${result}}` });

async function proxyFor(name, args, options) {
  const host = rawHost([...args, "--", ...RAW], options);
  await host.ask("initialize", { ...HELLO, clientInfo: { name, version: "1" } });
  return host;
}

/** Makes the page, and gives what it holds. */
async function viewed(file, ...flags) {
  const { status, stderr } = await toolpipe(["view", file, ...flags]);
  expect(status).toBe(0);
  const blocks = readFileSync(flags[1] ?? `${file}.html`, "utf8").matchAll(
    /<script type="application\/json" id="[^"]+">(.*)<\/script>/g,
  );
  const details = [...blocks].map(([, json]) => JSON.parse(json));
  const side = ({ bodies }, { title, notes, parts }) => [
    title,
    ...notes,
    ...parts.map(({ body }) => bodies[body]),
  ];
  const overview = details.pop();
  return {
    overview,
    stderr,
    calls: details.map((call) => ({ ...call, sent: side(call, call.sent), got: side(call, call.got) })),
  };
}

test("each call is told of, logged and recorded, and only the recording has what was said", async () => {
  const home = await homeWith();
  const flags = ["--verbose", "--log", "~/logs/log.jsonl", "--record", "calls.jsonl"];
  const host = await proxyFor("codex-mcp-client", flags, {
    cwd: home.at("project"),
    env: { HOME: home.at("") },
  });
  const sent =
    '{"content":[{"type":"text","text":"private"}],"structuredContent":{"id":12345678901234567891}}';
  const answer = await host.call("raw", answering(sent));
  await host.call("raw", answering('{"content":[]}'));
  await host.call("raw", {
    line: '{"jsonrpc":"2.0","id":$ID,"error":{"code":-32602,"message":"private","data":["private"]}}',
  });

  await eventually(() => expect(host.stderr).toContain("failed"));
  const caller = '"codex-mcp-client" with the profile codex-cli';
  const reason = "the host shows its model structured content in place of the text";
  expect(host.stderr.replace(/[\d.]+ m?s for/g, "T for").split("\n")).toEqual([
    `toolpipe: serving ${caller}`,
    `toolpipe: raw: ok in T for ${caller}; arguments ${JSON.stringify(answering(sent)).length} B, from the server ${sent.length} B, to the host 101 B`,
    expect.stringContaining(`toolpipe: raw: structuredMerger added /content/1: ${reason}`),
    expect.stringContaining(`toolpipe: raw: structuredMerger removed /structuredContent: ${reason}`),
    `toolpipe: raw: ok, empty in T for ${caller}; arguments 71 B, from the server 14 B, to the host 80 B`,
    "toolpipe: raw: hostQuirks added /content/0: the host would send its model nothing",
    `toolpipe: raw: failed (-32602) in T for ${caller}; arguments 118 B`,
    "",
  ]);
  const [log, recording] = [home.at("logs/log.jsonl"), home.at("project/calls.jsonl")];
  expect(linesOf(log).map(JSON.parse)).toMatchObject([
    {
      tool: "raw",
      host: "codex-cli",
      profile: "codex-cli",
      outcome: "ok",
      changes: [{ reason: expect.any(String) }, {}],
    },
    { isEmpty: true },
    { outcome: "failed", errorType: "-32602" },
  ]);
  expect(readFileSync(log, "utf8")).not.toContain("private");
  expect(linesOf(recording)[0]).toContain(`"original":${sent}`);
  expect(linesOf(recording).map(JSON.parse)).toMatchObject([
    { recording: 1, arguments: answering(sent), result: answer.result },
    { original: { content: [] } },
    { error: "private", errorData: ["private"], whyNoOriginal: "error" },
  ]);
  const { calls } = await viewed(recording);
  expect(calls[0].got).toEqual(["The model got, on Codex CLI", "private", '{"id":12345678901234567891}']);
  expect(calls[2].got).toEqual(["The host was given", "private", '["private"]']);
  for (const file of [log, recording, `${recording}.html`]) expect(statSync(file).mode & 0o777).toBe(0o600);
});

test("the page shows what a host loses where the proxy has left a result alone", async () => {
  const home = await homeWith();
  const file = home.at("calls.jsonl");
  const result = answering(JSON.stringify({ content: [text("words")], structuredContent: { n: 1 } }));
  const own = await configFile({ use: ["none"], profiles: { mine: { title: "Mine", shows: "structured" } } });
  for (const client of ["gemini-cli-mcp-client", "mine", "stranger"])
    await (await proxyFor(client, ["--config", own, "--record", file])).call("raw", result);
  expect((await viewed(file)).calls.map(({ got }) => got)).toEqual([
    ["The model got, on Gemini CLI", "Gemini CLI drops the structured content.", "words"],
    ["The model got, on Mine", "Mine drops text for the structured content.", '{"n":1}'],
    ["The host was given", expect.stringContaining("has no profile"), "words", '{"n":1}'],
  ]);
});

test("proxies share a recording, which stays within its size and has the latest calls whole", async () => {
  const home = await homeWith({ "out/calls.jsonl": '{"recording":1,"time":"20' });
  const file = home.at("out/calls.jsonl");
  const hosts = await Promise.all(
    [1, 2].map(() => proxyFor("a", ["--record", file, "--max-file-bytes", "100000"])),
  );
  await hosts[0].call("text", { length: 1 });
  expect((await viewed(file, "--out", home.at("a.html"))).overview).toMatchObject({
    calls: [{}],
    notes: [expect.stringContaining("calls.jsonl:1")],
  });
  await Promise.all(
    hosts.map((host) => Promise.all(Array.from({ length: 40 }, () => host.call("text", { length: 5000 })))),
  );
  await hosts[0].call("text", { length: 3_000_000 });
  await hosts[0].call(
    "raw",
    answering(JSON.stringify({ content: [], structuredContent: { rows: Array(30_000).fill(1) } })),
  );
  expect(readdirSync(home.at("out"))).toEqual(["calls.jsonl", "calls.jsonl.1"]);
  // Each may have measured the file before the other's last line went in.
  for (const each of [file, `${file}.1`]) expect(statSync(each).size).toBeLessThan(106_000);
  const { calls, overview } = await viewed(file, "--out", home.at("a.html"));
  expect(overview.notes).toEqual([expect.stringContaining("starts with calls.jsonl.1")]);
  expect(calls.at(-3).sent[1]).toHaveLength(5002);
  expect(calls.at(-2).sent[1]).toMatch(/x… \[2987502 more characters were not recorded]$/);
  expect(calls.at(-1).notes).toContainEqual(expect.stringContaining("What the server sent was too large"));
});

test("a recording of the first version opens", async () => {
  const home = await homeWith();
  const { calls, stderr } = await viewed(
    join(ROOT, "fixtures/formats/recording-1.jsonl"),
    "--out",
    home.at("a.html"),
  );
  expect(stderr).toBe("");
  expect(calls.map(({ sent, got }) => [sent.at(-1), got.at(-1)])).toEqual([
    ['{"rye":3}', '{"rye":3}'],
    ["Without toolpipe, Codex CLI sends the model nothing.", "[The tool ran, and gave an empty result.]"],
  ]);
});

test.each([
  [{ record: true, servers: { a: { record: "~/a.jsonl" } } }, 0, "toolpipe/recording.jsonl.html"],
  [{ servers: { a: { record: "~/a.jsonl" }, b: { record: "../../a.jsonl" } } }, 0, "/a.jsonl.html"],
  [{ servers: { a: { record: "~/a.jsonl" }, b: { record: true } } }, 2, "several recordings"],
  [{ record: "~/new.jsonl" }, 2, "Nothing has been recorded in ~/new.jsonl yet"],
])("with the settings %j, view needs no file", async (settings, status, said) => {
  const recording = readFileSync(join(ROOT, "fixtures/formats/recording-1.jsonl"), "utf8");
  const home = await homeWith({
    ".config/toolpipe/settings.jsonc": JSON.stringify(settings),
    ".local/state/toolpipe/recording.jsonl": recording,
    "a.jsonl": recording,
  });
  const told = await home.run(["view"]);
  expect([told.status, status === 0 ? told.stdout : told.stderr]).toEqual([
    status,
    expect.stringContaining(said),
  ]);
});

test("the refusal of a tool that no server has is not said to be a server's", async () => {
  const file = (await homeWith()).at("calls.jsonl");
  const config = await configFile({ mcpServers: { a: serverEntry(RAW), b: serverEntry(RAW) } });
  const host = rawHost(["--config", config, "--record", file]);
  await host.ask("initialize", HELLO);
  await host.call("nobody__bake");
  const [{ sent, got }] = (await viewed(file)).calls;
  expect(sent).toEqual(["The server sent", expect.stringContaining("the server was not called")]);
  expect(got).toContain('No server has "nobody__bake"');
});

test("a read leads to the result that was cut, and not to one that repeats its note", async () => {
  const home = await homeWith();
  const file = home.at("calls.jsonl");
  const host = await proxyFor("codex-mcp-client", ["--record", file], { env: { HOME: home.at("") } });
  const note = (await host.call("text", { length: 30_000 })).result.content.at(-1).text;
  await host.call("echo", { note });
  await host.call("read_result", { id: /"id":"([^"]+)/.exec(note)[1], offset: 29_000 });
  expect((await viewed(file)).overview.calls.map(({ links }) => links)).toEqual([
    [],
    [],
    [{ kind: "reads", call: 0 }],
  ]);
});

test("a call that a server's own text suggests is no read, and a script's result is not the model's", async () => {
  const file = (await homeWith()).at("calls.jsonl");
  const host = await proxyFor("codex-mcp-client", ["--record", file]);
  const _meta = { callId: "exec-1", "x-codex-turn-metadata": {} };
  await host.call("raw", answering(JSON.stringify({ content: [text('Go on with echo {"id":"order-17"}')] })));
  await host.call("echo", { id: "order-17" });
  await host.ask("tools/call", { name: "text", arguments: { length: 98 }, _meta });
  expect((await viewed(file)).overview.calls.slice(1)).toMatchObject([
    { links: [], preview: '{"id":"order-17"}' },
    { sent: { text: 100 }, got: { text: 0 } },
  ]);
});

test.each([
  [["proxy", "--record", "notes.txt", "--", "a"], "has something other than a recording in it"],
  [["proxy", "--log", "calls.jsonl", "--", "a"], "has something other than a log in it"],
  [["proxy", "--log", "a", "--record", "./a", "--", "a"], "a file of their own"],
  [["proxy", "--record", ".", "--", "a"], "The recording can't be written to"],
  [["view"], "The settings name no recording"],
  [["view", "a", "b"], "view takes one recording"],
  [["view", "none.jsonl"], "There is no file"],
  [["view", "notes.txt"], "is not a recording"],
  [["view", "log.jsonl"], "log.jsonl:1: this is a line of --log"],
  [["view", "newer.jsonl"], "version 2 of the format"],
  [["view", "calls.jsonl", "--out", "notes.txt"], "is not overwritten"],
])("%j is refused, and no file changes", async (args, message) => {
  const files = {
    "notes.txt": "Mine\n",
    "calls.jsonl": '{"recording":1',
    "log.jsonl": '{"time":"","sizes":{}}',
    "newer.jsonl": '{"recording":2}',
  };
  const home = await homeWith(files);
  const before = await home.all();
  expect(await home.run(args, { cwd: "" })).toEqual({
    status: 2,
    stdout: "",
    stderr: expect.stringContaining(message),
  });
  expect(await home.all()).toEqual(before);
});

test("a recording that can't be written any more costs one warning, and no call", async () => {
  const home = await homeWith();
  const host = await proxyFor("claude-code", ["--record", home.at("project/calls.jsonl")]);
  renameSync(home.at("project"), home.at("moved"));
  for (const _ of [1, 2]) expect(await host.said("text", { length: 1 })).toBe("x");
  host.child.stdin.end();
  await host.exited;
  expect(host.stderr).toMatch(/^toolpipe: calls are missing from the recording .*ENOENT.*\n$/);
});

test("a script's call is recorded once and as such, and its page doesn't say what a model would have lost", async () => {
  const file = (await homeWith()).at("calls.jsonl");
  const host = await proxyFor("codex-mcp-client", ["--record", file]);
  const args = answering('{"content":[{"type":"text","text":"Counted"}],"structuredContent":{"rye":3}}');
  await host.ask("tools/call", {
    name: "raw",
    arguments: args,
    _meta: { callId: "exec-1", "x-codex-turn-metadata": {} },
  });
  await host.call("raw", args);
  expect(linesOf(file).map((line) => JSON.parse(line).script)).toEqual([true, undefined]);
  const [{ got }] = (await viewed(file)).calls;
  expect(got.slice(0, 3)).toEqual([
    "The host was given",
    expect.stringContaining("A script read"),
    "Counted",
  ]);
});
