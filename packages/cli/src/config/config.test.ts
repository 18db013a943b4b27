// biome-ignore-all lint/suspicious/noTemplateCurlyInString: configs have variables of their own
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { configFile, RAW, toolpipe } from "@toolpipe/fixtures/cli";
import { ROOT } from "@toolpipe/fixtures/helpers";
import { codeBlocks } from "@toolpipe/fixtures/snippets";
import { hostProfiles } from "@toolpipe/hosts";
import { afterAll, expect, test, vi } from "vitest";
import { z } from "zod";
import { MIDDLEWARE_NAMES } from "../proxy/built-in-middleware.js";
import { loadConfig } from "./load.js";
import { rulesOf } from "./option-rules.js";
import { configSchemaWith } from "./schema.js";

const load = async (content, name) => loadConfig(await configFile(content, name));
vi.stubEnv("KEY", "sesame");
afterAll(() => vi.unstubAllEnvs());

test("the published JSON Schema is the one that is checked", async () => {
  const schema = z.toJSONSchema(configSchemaWith(await rulesOf()), { io: "input", target: "draft-7" });
  await expect(`${JSON.stringify(schema, null, 2)}\n`).toMatchFileSnapshot("../../config.schema.json");
});

test("every key in the published JSON Schema has a description", () => {
  const undescribed = [];
  JSON.parse(readFileSync(join(ROOT, "packages/cli/config.schema.json"), "utf8"), (key, value) => {
    // A profile's `listing` has a boolean that is itself named `properties`.
    if (key === "properties" && value.type !== "boolean")
      undescribed.push(...Object.keys(value).filter((each) => !value[each].description));
    return value;
  });
  expect(undescribed).toEqual([]);
});

test("--help names every host and every built-in middleware", async () => {
  const words = (await toolpipe(["--help"])).stdout.match(/[\w-]+/g);
  expect([...Object.keys(hostProfiles), ...MIDDLEWARE_NAMES].filter((name) => !words.includes(name))).toEqual(
    [],
  );
});

const JSONC = `"mcpServers": { // pasted from a host
  "files": { "type": "stdio", "command": "npx", "args": ["-y", 1.10, "\${KEY}", "$\${KEY}",], "env": { "A": "\${NOT_SET:-b}", "N": 7 }, "autoApprove": [] },
  "off": { "command": "\${NOT_SET}", "disabled": true },
},`;
const YAML = `mcpServers:
  files:
    command: npx
    args: [-y, 1.10, "\${env:KEY}", "$\${KEY}"]
    env:
      A: b
      N: 7
    cwd:
`;
test.each([
  ["a block with no braces", JSONC, "a.json"],
  ["a byte order mark and CRLF", `\ufeff{${JSONC.replaceAll("\n", "\r\n")}}`, "a.jsonc"],
  ["UTF-16", Buffer.from(`\ufeff{${JSONC}}`, "utf16le"), "a.json"],
  ["YAML", YAML, "a.YML"],
  ["YAML in a code fence, with CR alone", `\`\`\`yaml\n${YAML}\`\`\`\n`.replaceAll("\n", "\r"), "a.yaml"],
])("reads %s", async (_, content, name) => {
  expect((await load(content, name)).targets).toEqual([
    { name: "files", command: "npx", args: ["-y", "1.10", "sesame", "${KEY}"], env: { A: "b", N: "7" } },
  ]);
});

test.each([
  [
    "a.json",
    '{"servers":{"a":{"command":"a","env":{"maxVersion":"1.10","N":1.10,"E":1e3,"disabled":true,"inputs":"${KEY}"}}}}',
  ],
  [
    "a.yaml",
    "servers: {a: {command: a, env: {maxVersion: '1.10', N: 1.10, E: 1e3, disabled: true, inputs: '${KEY}'}}}",
  ],
])("in %s, what is under env stays as it was typed, whatever its name", async (name, content) => {
  const { targets } = await load(content, name);
  expect(targets[0].env).toEqual({
    maxVersion: "1.10",
    N: "1.10",
    E: "1e3",
    disabled: "true",
    inputs: "sesame",
  });
  await expect(load(content.replace("KEY", "NOT_SET"), name)).rejects.toThrow("NOT_SET is not set");
});

test.each([
  [{ s3: {} }, "store.s3.bucket: this is required"],
  [{ s3: { bucket: "b" }, directory: "d" }, 'neither "directory" nor "maxBytes"'],
])("the store %j is refused", async (store, expected) => {
  await expect(load({ store }, "a.json")).rejects.toThrow(expected);
});

test("a client's id and secret stay as they were typed, and other OAuth settings are checked", async () => {
  const loadOAuth = (oauth) => load(`servers: {a: {url: "https://a.example", oauth: ${oauth}}}`, "a.yaml");
  expect((await loadOAuth("{clientId: 1234567890.1234567890, clientSecret: 007}")).targets[0].oauth).toEqual({
    clientId: "1234567890.1234567890",
    clientSecret: "007",
  });
  for (const [oauth, cause] of [
    ["true", "expected false or object"],
    ["{client_id: a}", 'did you mean "clientId"?'],
    ["{grant: client_credentials, clientId: a}", 'a "clientSecret" or a "privateKey"'],
    ["{redirectUri: 'https://a.example/back'}", "an http address on loopback"],
  ])
    await expect(loadOAuth(oauth)).rejects.toThrow(cause);
});

test("of a host's OAuth settings, those are kept that mean the same here", async () => {
  const oauth = {
    enabled: true,
    clientId: "${KEY}",
    scope: "read",
    callbackPort: 8765,
    tokenUrl: "https://b.example",
  };
  const { targets } = await load({ mcpServers: { a: { url: "https://a.example", oauth } } }, ".mcp.json");
  expect(targets[0].oauth).toEqual({
    clientId: "sesame",
    scopes: "read",
    redirectUri: "http://localhost:8765/callback",
  });
});

test("reads remote servers as hosts write them, and folders from where the file is", async () => {
  const servers = {
    a: { httpUrl: "http://a.test/", headers: { K: "Bearer ${KEY}" } },
    b: { type: "sse", url: "http://b.test/" },
    c: { command: "c", cwd: "sub" },
  };
  const file = await configFile({ servers, inputs: [], http: { port: "${PORT_NOT_SET:-80}" } });
  const { targets, config } = await loadConfig(file);
  expect(targets).toMatchObject([
    { headers: { K: "Bearer sesame" } },
    { type: "sse" },
    { cwd: join(dirname(file), "sub") },
  ]);
  expect(config.http.port).toBe(80);
});

test.each([
  [
    '{\n  "mcpservers": {}\n}',
    "a.json",
    'a.json:2:3: mcpservers: unknown key "mcpservers"; did you mean "mcpServers"?',
  ],
  [
    "mcpServers:\n  a:\n    comand: x",
    "a.yaml",
    'a.yaml:3:5: mcpServers.a.comand: unknown key "comand"; did you mean "command"?',
  ],
  [
    "use:\n  - media-gate:\n      maxByte: 1",
    "a.yaml",
    'a.yaml:3:7: use[0].media-gate.maxByte: unknown key "maxByte"; did you mean "maxBytes"?',
  ],
  [
    '{"use": ["mediaGate"]}',
    "a.json",
    ':1:10: use[0]: there is no middleware "mediaGate"; did you mean "media-gate"?',
  ],
  [
    '{"use": [{"repair": {"outputSchemas": 1}}]}',
    "a.json",
    'use[0].repair.outputSchemas: expected one of "keep"|"drop"',
  ],
  ['{"metaTools": "maybe"}', "a.json", "metaTools: expected boolean or object"],
  [
    '{"mcpServers": {"a": {"command": "${NOT_SET}"}}}',
    "a.json",
    "mcpServers.a.command: the variable NOT_SET is not set",
  ],
  ['{"servers": {"a": {"command": "${input:key}"}}}', "a.json", "only a host can fill in ${input:key}"],
  ['{"mcpServers": {"a": {}}}', "a.json", ':1:17: mcpServers.a: give "command" or "url"'],
  ['{"mcpServers": {"a": {"command": "a", "excludeTools": ["rm["]}}}', "a.json", "has a stray ["],
  ['{"mcpServers": {"a": {"command": "a", "tools": ["b"], "includeTools": ["c"]}}}', "a.json", "not both"],
  ['{"mcpServers": {"a b": {"command": "a"}, "a_b": {"command": "a"}}}', "a.json", "rename one"],
  ['{"verbose": true, "verbose": false}', "a.json", ':1:19: the key "verbose" is there twice'],
  ['{"store": {"directory": "C:\\data"}}', "a.json", "write each backslash as \\\\"],
  ["{“verbose”: true}", "a.json", "straight double quotes"],
  ["verbose:\u00a0true\nuse: []", "a.yaml", "special space"],
  ["host:\u00a0cursor # mine\nuse: []", "a.yaml", "a.yaml:1:6: not valid YAML: there is a special space"],
  ["a: [1", "a.yaml", "not valid YAML"],
  ["// nothing", "a.json", "the file is empty"],
  [Buffer.from('{"store": {"directory": "é"}}', "latin1"), "a.json", "not UTF-8"],
  ["export {}", "a.mjs", "exports no pipeline"],
  ["export default () => {}", "a.mjs", "call it to get the middleware"],
  ["export const pipline = []", "a.mjs", 'unknown key "pipline"'],
])("refuses %s", async (content, name, message) => {
  await expect(load(content, name)).rejects.toThrow(message);
});

test.each([
  [["proxy"], "Name a server"],
  [["prxy"], 'no command "prxy"'],
  [["proxy", "--verbos", "--", "a"], 'did you mean "--verbose"?'],
  [["proxy", "--use", "budgt", "--", "a"], 'did you mean "budget"?'],
  [["proxy", "--host", "gemini", "--", "a"], 'there is no host "gemini"'],
  [["proxy", "--port", "http", "--", "a"], "--port takes a whole number"],
  [["proxy", "--config", "--", "a"], "--config needs a value"],
  [["proxy", "--config", "missing.json", "--", "a"], "missing.json can't be read"],
  [["proxy", "--url", "ftp://a.test"], "http:// or https://"],
  [["proxy", "--url", "http://a.test", "--header", "A: b\r\nC: d"], "line break"],
  [["proxy", "--url", "http://a.test", "--bearer-env", "NOT_SET"], "names a variable that is not set"],
  [["proxy", "--header-env", "KEY", "--", "a"], "--header-env needs --url"],
  [["proxy", "--url", "http://a.test", "--", "a"], "not both"],
])("toolpipe %j says what is wrong", async (args, message) => {
  expect(await toolpipe(args)).toEqual({ status: 2, stdout: "", stderr: expect.stringContaining(message) });
});

test("--use takes the folder of every middleware", async () => {
  const folders = readdirSync(join(ROOT, "packages")).filter(
    (folder) => !["agents", "cli", "core", "proxy", "store"].includes(folder),
  );
  expect(
    await toolpipe(["proxy", ...folders.flatMap((folder) => ["--use", folder]), "--", ...RAW]),
  ).toMatchObject({ status: 0, stderr: "" });
});

test("the configs in the docs are valid", async () => {
  const pages = ["proxy", "teams"]
    .map((page) => readFileSync(join(ROOT, `docs/${page}.md`), "utf8"))
    .join("");
  const blocks = ["json", "jsonc", "yaml"].flatMap((type) =>
    codeBlocks(pages, type).map((content) => [type, content]),
  );
  expect(blocks.length).toBeGreaterThan(2);
  for (const name of ["DOCS_TOKEN", "SEARCH_KEY", "JOBS_SECRET"]) vi.stubEnv(name, "t");
  for (const [type, content] of blocks) expect((await load(content, `a.${type}`)).targets).not.toEqual([]);
});
