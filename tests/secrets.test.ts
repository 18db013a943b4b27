// Plants a secret at any place in a result, and then looks for it in every output of a stack of stages.

import { cpSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { budget } from "@toolpipe/budget";
import { pipeline } from "@toolpipe/core";
import { documentText } from "@toolpipe/documents";
import { metaTools } from "@toolpipe/envelope";
import * as arbitrary from "@toolpipe/fixtures/arbitraries";
import { configFile, eventually, HELLO, RAW, rawHost, toolpipe } from "@toolpipe/fixtures/cli";
import { connect } from "@toolpipe/fixtures/connect";
import { file, pdf } from "@toolpipe/fixtures/documents";
import { ROOT, scratch, through } from "@toolpipe/fixtures/helpers";
import { rawServer } from "@toolpipe/fixtures/library";
import { startOtel } from "@toolpipe/fixtures/otel";
import { planted, sightings } from "@toolpipe/fixtures/planted";
import { text } from "@toolpipe/fixtures/results";
import { scriptedServer } from "@toolpipe/fixtures/scripted";
import { SECRETS } from "@toolpipe/fixtures/secrets";
import { makeServer } from "@toolpipe/fixtures/servers";
import { forHost } from "@toolpipe/hosts";
import { mediaGate } from "@toolpipe/media-gate";
import { linkCalls, metaForwarder } from "@toolpipe/meta-forwarder";
import { redact } from "@toolpipe/redact";
import { repair } from "@toolpipe/repair";
import { memoryStore } from "@toolpipe/store";
import { structuredMerger } from "@toolpipe/structured-merger";
import { callLog, telemetry } from "@toolpipe/telemetry";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";

const OPTIONS = { patterns: ["bake:[\\w/+é]+!"] };
const secret = fc.constantFrom(...Object.values(SECRETS), "bake:Qx7/Lm2+éVb9Zt4Kp8!");
const FILLER = text("Rye is sold out.\n".repeat(400));
const cases = fc.record({ secret, isLong: fc.boolean() }).chain(({ secret, isLong }) =>
  planted(arbitrary.result, secret).map((result) => ({
    secret,
    result: isLong ? { ...result, content: [FILLER, ...result.content] } : result,
  })),
);

/** Calls the tool, follows every note and link, and returns all the responses. */
async function allAnswers(ask, call) {
  const answers = [await ask("tools/call", call)];
  const json = JSON.stringify(answers);
  const { id } = answers[0].result?._meta?.["toolpipe/cut"] ?? {};
  const read = async (args) =>
    answers[answers.push(await ask("tools/call", { name: "read_result", arguments: { id, ...args } })) - 1];
  for (let offset = 0; id && offset !== undefined; ) {
    const next = /Go on with read_result.*?offset\\*":(\d+)/.exec(JSON.stringify(await read({ offset })));
    offset = next ? Number(next[1]) : undefined;
  }
  if (id)
    for (const query of [{ search: "A" }, { grep: "[^t]\\S$" }, { lines: "-20" }, { jq: "." }])
      await read(query);
  for (const uri of new Set(json.match(/toolpipe:\/\/[\w/-]+/g)))
    answers.push(await ask("resources/read", { uri }));
  return answers;
}

/**
 * Runs a result through a stack in the documented order, and returns all of its output, grouped by where it
 * went.
 */
async function outletsOf(result, redactor, { isEnveloped }) {
  const [stored, logged] = [[], []];
  const inner = memoryStore();
  const store = {
    get: inner.get,
    put: (entry, owner) => stored.push(Buffer.from(entry.data).toString()) && inner.put(entry, owner),
  };
  const log = (...parts) => logged.push(parts.map((part) => part?.stack ?? part));
  const forgetful = { name: "forgetful", result: ({ _meta, ...rest }) => rest };
  const stages = [
    telemetry({ results: true }),
    callLog(log, { results: true }),
    metaForwarder(),
    forHost("generic", { store }),
    budget({ maxTokens: 1000, store }),
    isEnveloped && metaTools(),
    structuredMerger(),
    mediaGate({ maxBytes: 10, store }),
    documentText({ store }),
    !isEnveloped && forgetful,
    redactor,
    repair(),
  ];
  const server = scriptedServer({
    "tools/list": () => ({ tools: [{ name: "a", inputSchema: { type: "object" } }] }),
    "tools/call": () => result,
  });
  const transport = pipeline(stages, { onChange: log, onError: log }).wrapTransport(server.transport);
  let lastId = 0;
  const ask = (method, params) =>
    new Promise((resolve) => {
      transport.onmessage = resolve;
      transport.send({ jsonrpc: "2.0", id: ++lastId, method, params });
    });
  await ask("initialize", HELLO);
  const [answer, ...followed] = await allAnswers(
    ask,
    isEnveloped ? { name: "call_tool", arguments: { name: "a" } } : { name: "a" },
  );
  return { answer, followed, stored, logged };
}

test("in the documented order, a planted secret is in no answer, page, query, link, store, log or span", async () => {
  const otel = startOtel();
  onTestFinished(otel.stop);
  const withoutRedact = { answer: 0, followed: 0, stored: 0, logged: 0, spans: 0 };
  let runs = 0;
  await fc.assert(
    fc.asyncProperty(cases, fc.boolean(), async ({ secret, result }, isEnveloped) => {
      async function placesWith(redactor) {
        const first = otel.spans().length;
        const outlets = await outletsOf(result, redactor, { isEnveloped });
        const spans = otel
          .spans()
          .slice(first)
          .map(({ attributes, events, status }) => [
            attributes,
            events.map((each) => each.attributes),
            status,
          ]);
        return Object.entries({ ...outlets, spans })
          .filter(([, outlet]) => sightings(outlet, secret) > 0)
          .map(([place]) => place);
      }
      fc.pre(sightings(result, secret) > 0);
      expect(await placesWith(redact(OPTIONS))).toEqual([]);
      if (++runs <= 30) for (const place of await placesWith(undefined)) withoutRedact[place]++;
    }),
    arbitrary.SEEDED,
  );
  // As a control: without redaction, the secret does reach each of these places.
  expect(Object.values(withoutRedact)).not.toContain(0);
}, 120_000);

const MODULE = (config) => `import { redact } from "@toolpipe/redact";
export default { ...${JSON.stringify(config)}, pipeline: [redact(${JSON.stringify(OPTIONS)})] };`;

test.each([
  [
    "named before what stores",
    (config) => configFile({ ...config, use: [{ redact: OPTIONS }, ...config.use] }),
  ],
  [
    "in a module that lies in a folder with no packages",
    (config) => configFile(MODULE(config), "toolpipe.mjs"),
  ],
])("in the proxy, with redact %s, it is in none of them either", async (_, write) => {
  const directory = await scratch(onTestFinished);
  const record = join(directory, "recording");
  const use = [
    { budget: { maxTokens: 1000 } },
    { "media-gate": { maxBytes: 10 } },
    { "call-log": { results: true, arguments: true } },
  ];
  const host = rawHost([
    "--config",
    await write({
      mcpServers: { raw: rawServer() },
      use,
      store: { directory },
      verbose: true,
      log: join(directory, "log"),
      record,
    }),
  ]);
  await host.ask("initialize", HELLO);
  const samples = fc.sample(cases, { ...arbitrary.SEEDED, numRuns: 40 });
  for (const { secret, result } of samples) {
    const line = `{"jsonrpc":"2.0","id":$ID,"result":${JSON.stringify(result).replaceAll("$", "\\u0024")}}`;
    expect(sightings(await allAnswers(host.ask, { name: "raw", arguments: { line } }), secret)).toBe(0);
  }
  const KEY = SECRETS.github;
  const message = { method: "notifications/message", params: { level: "info", data: { KEY } } };
  await host.call("notify", { messages: [message] });
  await host.call("raw", { line: `{"jsonrpc":"2.0","id":$ID,"error":{"code":1,"message":"${KEY}"}}` });
  await host.call("complain", { text: `the key is ${KEY}\n` });
  await eventually(() => expect(host.stderr).toContain("[raw] the key is [redacted]"));
  expect((await toolpipe(["view", record])).stdout).toMatch(/^\d\d+ calls/);
  const files = readdirSync(directory).map((file) => readFileSync(join(directory, file), "utf8"));
  expect(files.length).toBeGreaterThan(10);
  expect(host.lines.join()).toMatch(/"KEY":"\[redacted]".*"message":"\[redacted]"/);
  for (const each of new Set([KEY, ...samples.map(({ secret }) => secret)]))
    expect([host.lines, host.stderr, files].map((outlet) => sightings(outlet, each))).toEqual([0, 0, 0]);
});

test("what metaForwarder brings from a backend's result is redacted too, and so is a resource", async () => {
  const KEY = SECRETS.github;
  const cell = { sdk: "v2" };
  const keyed = () => makeServer(cell, { a: () => ({ content: [], _meta: { key: KEY } }) });
  const backend = await connect(cell, keyed, { onClient: pipeline([metaForwarder()]) });
  // The backend call needs `linkCalls`, since the forwarder may still count callers from other test files as
  // active.
  const ask = () => backend.callTool({ name: "a", arguments: {} });
  const front = makeServer(cell, { a: () => linkCalls(ask)().then(() => ({ content: [] })) });
  front.registerResource("env", "file:///.env", {}, () => ({
    contents: [{ uri: "file:///.env", text: `KEY=${KEY}` }],
  }));
  const client = await connect(cell, () => front, { onServer: pipeline([metaForwarder(), redact()]) });
  onTestFinished(() => Promise.all([client.close(), backend.close()]));
  expect((await client.callTool({ name: "a", arguments: {} }))._meta).toEqual({ key: "[redacted]" });
  expect((await client.readResource({ uri: "file:///.env" })).contents[0].text).toBe("KEY=[redacted]");
});

test("the text that is read from a PDF is redacted, though the file can't be", async () => {
  const result = { content: [file("keys.pdf", await pdf([`Key ${SECRETS.aws}`]), "application/pdf")] };
  const { content } = await through([forHost("generic"), redact()], result);
  expect(content.at(-1).text).toMatch(/Key \[redacted]/);
});

test("a config module with a copy of the packages of its own redacts its log, and logs the changes", async () => {
  const folder = await scratch(onTestFinished);
  for (const name of ["core", "telemetry"]) {
    for (const part of ["package.json", "dist"])
      cpSync(join(ROOT, "packages", name, part), join(folder, "node_modules/@toolpipe", name, part), {
        recursive: true,
      });
  }
  symlinkSync(join(ROOT, "node_modules/@opentelemetry"), join(folder, "node_modules/@opentelemetry"));
  const module = `import { callLog } from "@toolpipe/telemetry";
export default callLog((record) => console.error(JSON.stringify(record)), { arguments: true });`;
  writeFileSync(join(folder, "a.mjs"), module);
  const host = rawHost(["--config", join(folder, "a.mjs"), "--use", "redact", "--", ...RAW]);
  await host.ask("initialize", HELLO);
  await host.call("echo", { key: SECRETS.github });
  await eventually(() =>
    expect(host.stderr).toMatch(/"middleware":"redact".*"arguments":\{"key":"\[redacted]"/),
  );
});
