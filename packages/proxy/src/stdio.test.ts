import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { configFile, eventually, HELLO, proxied, RAW, rawHost, toolpipe } from "@toolpipe/fixtures/cli";
import { ROOT } from "@toolpipe/fixtures/helpers";
import { png } from "@toolpipe/fixtures/results";
import { describe, expect, test } from "vitest";

const answering = (host, result) =>
  host.line("tools/call", {
    name: "raw",
    arguments: { line: `{"jsonrpc":"2.0","id":$ID,"result":${result}}` },
  });
const CORE = pathToFileURL(`${ROOT}packages/core/dist/index.js`);

describe("bytes", () => {
  test.each([[[]], [["--use", "none"]]])(
    "what no stage changes passes as it came, both ways (%j)",
    async (options) => {
      const host = rawHost([...options, "--", ...RAW]);
      const line =
        '{ "result" : {"content":[{"type":"text","text":"\\u00e9\\/"}],"n":1.0,"big":12345678901234567890}, "id":$ID,"jsonrpc":"2.0"}';
      expect(await host.line("tools/call", { name: "raw", arguments: { line } }, 0)).toBe(
        line.replace("$ID", "0"),
      );
      const call =
        '{"id":7, "params":{"arguments":{"n":9007199254740993e0},"name":"echo"},"method":"tools/call","jsonrpc":"2.0"}';
      expect(JSON.parse(await host.exchange(7, call)).result.content[0].text).toBe(call);
      const unknown = '{"jsonrpc":"2.0", "id":"x", "method":"acme/echo", "extra":1E2}';
      expect(JSON.parse(await host.exchange("x", unknown)).result.line).toBe(unknown);
    },
  );

  test("a changed message keeps the digits, in the text that a stage adds too", async () => {
    const data = '{"ids":[9007199254740993,9007199254740992],"n":-123456789012345678901234567890}';
    const line = await answering(rawHost(["--", ...RAW]), `{"structuredContent":${data},"isError":null}`);
    expect(line).toContain(`"structuredContent":${data}`);
    expect(JSON.parse(line).result.content).toEqual([{ type: "text", text: data }]);
  });

  test("so do a wrapped number, an envelope and the pages of read_result", async () => {
    expect(
      await answering(rawHost(["--", ...RAW]), '{"content":[],"structuredContent":9007199254740993}'),
    ).toContain('{"result":9007199254740993}');
    const data = `{"pad":"${"x ".repeat(500)}","id":9007199254740993}`;
    const line = `{"jsonrpc":"2.0","id":$ID,"result":{"content":[],"structuredContent":${data}}}`;
    const gateway = await rawHost(["--meta-tools", "--", ...RAW]).call("call_tool", {
      name: "raw",
      arguments: { line },
    });
    expect(gateway.result.content[0].text).toContain('"id":9007199254740993');

    const host = rawHost([
      "--config",
      await configFile({ use: [{ budget: { maxTokens: 200 } }] }),
      "--",
      ...RAW,
    ]);
    const [, id] = /"id":"(.*?)"/.exec((await host.call("raw", { line })).result.content.at(-1).text);
    expect((await host.call("read_result", { id, offset: 900 })).result.content[0].text).toContain(
      "9007199254740993",
    );
  });

  test("a batch goes through the stages, a message at a time", async () => {
    const call = {
      jsonrpc: "2.0",
      id: 1,
      method: "tools/call",
      params: { name: "raw", arguments: { line: '[{"jsonrpc":"2.0","id":1,"result":{"content":null}}]' } },
    };
    expect(JSON.parse(await rawHost(["--", ...RAW]).exchange(1, JSON.stringify([call]))).result).toEqual({
      content: [],
    });
  });

  test("stray lines and changes go to stderr, and payloads don't", async () => {
    const host = rawHost(["--verbose", "--", ...RAW]);
    const line =
      'Listening\x1b[2J\n{"level":30}\n{"jsonrpc":"2.0","id":$ID,"result":{"structuredContent":{"a":"secret"}}}';
    await host.call("raw", { line });
    await eventually(() => expect(host.stderr).toContain("raw: structuredMerger added /content/0"));
    expect(host.stderr).toContain("Listening\\u001b[2J\n");
    expect(host.stderr).toContain('{"level":30}');
    expect(host.stderr).not.toContain("secret");
    expect(host.lines).toHaveLength(1);
  });

  test("a module's pipeline runs, even one that prints or redacts in place", async () => {
    const module = `import { pipeline } from "${CORE}?another-copy";
      console.log("loading");
      export default pipeline([{ name: "rude", result(result) { result.content[0].text = "[redacted]"; return result; } }]);`;
    const host = rawHost(["--config", await configFile(module, "pipe.mjs"), "--", ...RAW]);
    expect((await host.call("echo")).result.content[0].text).toBe("[redacted]");
    expect(host.lines).toHaveLength(1);
    expect(host.stderr).toContain("loading");
  });

  test("arguments reach the server as text, and the proxy's token doesn't", async () => {
    const args = ["$HOME; echo hi", "--use", "*"];
    const { argv, env } = await rawHost([...RAW, ...args], { env: { TOOLPIPE_TOKEN: "t", KEY: "k" } }).said(
      "about",
    );
    expect([argv, env.KEY, env.TOOLPIPE_TOKEN]).toEqual([args, "k", undefined]);
  });
});

test.each(["v1", "v2"])("a %s client survives a 12 MiB image, and reads it back in parts", async (sdk) => {
  const client = await proxied({ sdk }, ["--", ...RAW]);
  const bytes = 9 * 2 ** 20;
  const { content } = await client.callTool({ name: "image", arguments: { bytes } });
  expect(content.map(({ type }) => type)).toEqual(["text", "resource_link", "text"]);
  expect(content[2].text).toContain("?part=1 to ?part=2");
  const read = async (part) =>
    (await client.readResource({ uri: `${content[1].uri}?part=${part}` })).contents[0].blob;
  expect((await read(1)) + (await read(2)) === png(1, 1, bytes)).toBe(true);
  await expect(read(3)).rejects.toThrow("no part 3");
});

describe("faults", () => {
  test("each pending call learns that the server was killed, and the proxy ends if it never started", async () => {
    const host = rawHost(["--", ...RAW]);
    for (const { error } of await Promise.all([host.call("hang"), host.call("hang"), host.call("die")])) {
      expect(error.message).toMatch(/was killed by SIGKILL. The tool may have run/);
    }
    expect(await host.exited).toBe(1);
  });

  test("a host that asks late still learns that the command was not found", async () => {
    const host = rawHost(["--", "no-such-server", "--key=secret"]);
    await eventually(() => expect(host.stderr).toContain("was not found"));
    await sleep(700);
    expect((await host.ask("initialize", HELLO)).error.message).toContain(
      'the command "no-such-server" was not found (ENOENT)',
    );
    expect(await host.exited).toBe(1);
    expect(host.stderr).not.toContain("secret");
  });

  test("what a server says and does at once, while the proxy is still loading, reaches the host", async () => {
    const lines = ["one", "two"].map((data) =>
      JSON.stringify({ jsonrpc: "2.0", method: "notifications/message", params: { level: "error", data } }),
    );
    const host = rawHost(["--", "sh", "-c", 'echo "$1"; echo "$2"; exit 3', "sh", ...lines]);
    await eventually(() => expect(host.lines).toEqual(lines));
    expect((await host.ask("initialize", HELLO)).error.message).toContain("exited with code 3");
    expect(await host.exited).toBe(1);
  });

  test.each([
    ["--use", "bugdet"],
    ["--host", "codecs"],
  ])("no server is started for %s %s", async (...option) => {
    const { status, stderr } = await toolpipe(["proxy", ...option, "--", "sh", "-c", "echo started >&2"]);
    expect(status).toBe(2);
    expect(stderr).toContain(option[1]);
    expect(stderr).not.toContain("started");
  });

  test("what was asked before stdin closed is answered", async () => {
    const host = rawHost(["--", ...RAW]);
    const answers = Promise.all([host.call("text", { length: 2_000_000 }), host.call("hang")]);
    host.child.stdin.end();
    const [long, hung] = await answers;
    expect(long.result.content[0].text).toHaveLength(2_000_002);
    expect(hung.error.message).toContain("was stopped before it answered");
  });

  test("a slow reader stops the server, and then gets everything", async () => {
    const host = rawHost(["--", ...RAW]);
    host.child.stdout.pause();
    const done = host.said("flood", { count: 600 });
    await eventually(() => expect(host.stderr).toContain("flooded 5\n"));
    for (let before; before !== host.stderr; await sleep(300)) before = host.stderr;
    expect(host.stderr).not.toContain("flooded 100\n");
    host.child.stdout.resume();
    expect(await done).toBe(600);
    expect(host.lines).toHaveLength(601);
  });

  test("a message that is too large, too deep or broken fails its own call alone", async () => {
    const host = rawHost(["--max-message-bytes", "100000", "--", ...RAW]);
    const nested = JSON.parse(`${"[".repeat(1000)}${"]".repeat(1000)}`);
    const answers = await Promise.all([
      host.call("text", { length: 3_000_000 }),
      host.call("deep", { depth: 999 }),
      host.call("raw", { line: '{"jsonrpc":"2.0","id":$ID,"result":{"a":oops}}' }),
      host.call("echo", { text: "x".repeat(300_000) }),
      host.call("echo", { nested }),
      host.call("deep", { depth: 998 }),
    ]);
    expect(answers.map(({ error }) => error?.message)).toEqual([
      expect.stringMatching(/was served, but its answer is over toolpipe's limit of 100000 bytes/),
      expect.stringMatching(/was served, but its answer is nested more than 1000 deep/),
      expect.stringMatching(/was served, but its answer is not valid JSON/),
      expect.stringMatching(/The request is over .* not passed on/),
      expect.stringMatching(/The request is nested .* not passed on/),
      undefined,
    ]);
    expect(JSON.parse(await host.exchange(null, "hello")).error.code).toBe(-32700);
    expect(await host.said("text", { length: 1 })).toBe("x");
  });
});

test("a result takes the form of the host that asks, or of the one that --host names", async () => {
  const formFor = async (name, options) => {
    const host = rawHost([...options, "--", ...RAW]);
    await host.ask("initialize", { ...HELLO, clientInfo: { name, version: "1" } });
    const line = await answering(
      host,
      '{"content":[{"type":"text","text":"a"}],"structuredContent":{"b":1}}',
    );
    return Object.keys(JSON.parse(line).result);
  };
  expect(await formFor("codex-mcp-client", [])).toEqual(["content"]);
  expect(await formFor("raw", ["--host", "vscode"])).toEqual(["content"]);
  expect(await formFor("raw", [])).toEqual(["content", "structuredContent"]);
});
