// biome-ignore-all lint/suspicious/noTemplateCurlyInString: settings have variables of their own
import { existsSync } from "node:fs";
import { mkdir, stat, symlink } from "node:fs/promises";
import { SEEDED } from "@toolpipe/fixtures/arbitraries";
import { eventually, HELLO, RAW, rawHost } from "@toolpipe/fixtures/cli";
import { homeWith, SECRET } from "@toolpipe/fixtures/host-files";
import fc from "fast-check";
import { expect, test } from "vitest";
import { rulesNamedIn, rulesOf } from "../config/option-rules.js";
import { readerFor } from "../config/read.js";
import { mergeConfigUse, settingsFor } from "./layers.js";
import { isPlain, plainValueOf } from "./plain.js";
import { settingsIn } from "./read.js";
import { settingsSchemaWith } from "./schema.js";

const FILE = ".config/toolpipe/settings.jsonc";
const CLEAN = `{
  "use": [{ "redact": { "patterns": ["${SECRET}"] } }],
  "servers": {
    "open": { "without": ["redact"] }
  }
}
`;

/** What a proxy in this home makes of a result that has the secret in it. */
async function shownIn(home, ...flags) {
  const host = rawHost([...flags, "--", ...RAW], {
    env: { HOME: home.at(""), XDG_CONFIG_HOME: home.at("elsewhere") },
  });
  await host.ask("initialize", HELLO);
  return (await host.call("echo", { key: SECRET })).result.content[0].text;
}

test("the settings hold for every server, less what its own say", async () => {
  const home = await homeWith({
    [FILE]: CLEAN,
    "toolpipe.json": '{"use": [{"redact": {"keys": ["other"]}}]}',
  });
  const flags = [
    [],
    ["--name", "shop"],
    ["--name", "constructor"],
    ["--config", home.at("toolpipe.json")],
    ["--name", "open"],
  ];
  const shown = await Promise.all(flags.map((each) => shownIn(home, ...each)));
  expect(shown.map((text) => text.includes(SECRET))).toEqual([false, false, false, false, true]);
});

test.each(
  Object.entries({
    "a byte order mark": `\ufeff${CLEAN}`,
    CRLF: CLEAN.replaceAll("\n", "\r\n"),
    "UTF-16": Buffer.from(`\ufeff${CLEAN}`, "utf16le"),
    comments: `// Mine\n${CLEAN.replace('"servers"', '/* Some */ "servers"').replace("],\n", "], // all\n")}`,
    "trailing commas": CLEAN.replace(/"\]/g, '",]').replace("}\n  }", "},\n  },"),
    "a variable": CLEAN.replace(SECRET, `\${NOT_SET:-${SECRET}}`),
  }),
)("a file with %s means what a clean one does", async (_, content) => {
  expect(await settingsIn(Buffer.from(content))).toEqual(JSON.parse(CLEAN));
});

test.each(["{}", "// Nothing yet\n"])("%j is no settings", async (text) => {
  expect(await settingsIn(Buffer.from(text))).toEqual({});
});

test.each([
  ["\r\n", "1:1: the file is empty"],
  ['{\n  "use": ["redact"\n}', "3:1: not valid JSON"],
  ['{\n  "use": [“redact”]\n}', "2:11: JSON takes straight double quotes"],
  ['{\n  "use": ["redcat"]\n}', '2:11: use[0]: there is no middleware "redcat"; did you mean "redact"?'],
  ['{\n  "uses": ["redact"]\n}', '2:3: uses: unknown key "uses"; did you mean "use"?'],
  ['{\n  "use": "redact"\n}', "2:3: use: expected array"],
  ['{"use": ["redact"],\n  "use": []}', '2:3: the key "use" is there twice'],
  ['{"servers": {\n  "use": ["redact"]}}', "2:3: servers.use: expected object"],
  ['{"servers": {"a": {\n  "host": "claud-code"}}}', '2:3: servers.a.host: there is no host "claud-code"'],
  ['{"use": [{"redact": {\n  "key": ["a"]}}]}', '2:3: use[0].redact.key: unknown key "key"'],
  [
    `{"use": [\n  {"redact": {"patterns": ["(${SECRET}"]}}]}`,
    '2:4: redact: option "patterns": item 1 is not a valid regular expression',
  ],
  ['{"servers": {"a": {\n  "log": "${NOT_SET}"}}}', "2:3: servers.a.log: the variable NOT_SET is not set"],
  ['{\n  "http": {"port": 1}}', '2:3: http: unknown key "http"'],
])("the error for %j names the line and the cause", async (text, cause) => {
  const { message } = await settingsIn(Buffer.from(text)).catch((error) => error);
  expect(message).toContain(`settings.jsonc:${cause}`);
  expect(message).not.toContain(SECRET);
});

test.each([
  ["is broken", (home) => home.write(FILE, '{"use": ["redact"'), "settings.jsonc:1:18"],
  ["is a link to nothing", (home) => symlink("gone", home.at(FILE)), "settings.jsonc can't be read"],
  ["is a folder", (home) => mkdir(home.at(FILE)), "settings.jsonc can't be read"],
  ["has the wrong ending", (home) => home.write(FILE.slice(0, -1), CLEAN), "have to be named settings.jsonc"],
])("with a file that %s, no server starts and none is installed", async (_, make, cause) => {
  const home = await homeWith({
    ".config/toolpipe/other": "",
    ".cursor/mcp.json": '{"mcpServers": {"a": {"command": "a"}}}',
  });
  await make(home);
  const server = [process.execPath, "-e", 'require("fs").writeFileSync("started", "")'];
  for (const args of [
    ["proxy", "--", ...server],
    ["install", "--yes"],
  ])
    expect(await home.run(args)).toMatchObject({ status: 2, stderr: expect.stringContaining(cause) });
  expect(existsSync(home.at("project/started"))).toBe(false);
  expect(await home.read(".cursor/mcp.json")).not.toContain("proxy");
  expect((await home.run(["uninstall", "--yes"])).status).toBe(0);
});

test("a log that can't be opened ends the proxy with the cause, before any answer", async () => {
  const home = await homeWith({ [FILE]: '{"log": true}', ".local/state": "a file" });
  const host = rawHost(["--", ...RAW], { env: { HOME: home.at("") } });
  void host.ask("initialize", HELLO);
  expect([await host.exited, host.lines]).toEqual([2, []]);
  await eventually(() => expect(host.stderr).toContain("The log can't be written to"));
});

test.each([
  ['{"use": ["redact"], "log": true}', []],
  ['{"use": [{"redact": {"keys": ["a"]}}], "maxRestarts": 1}', ["zod"]],
  ['{"use": ["rate-limit"]}', ["rate-limiter-flexible"]],
])("with %s, the proxy loads only the libraries %j", async (settings, expected) => {
  const home = await homeWith({ [FILE]: settings });
  const host = rawHost(["--", ...RAW], { env: { HOME: home.at(""), NODE_V8_COVERAGE: home.at("loaded") } });
  await host.ask("initialize", HELLO);
  host.child.stdin.end();
  await host.exited;
  const [, loaded] = Object.entries(await home.all()).find(([path]) => path.includes(`-${host.child.pid}-`));
  const libraries = ["zod", "minisearch", "@opentelemetry/api", "rate-limiter-flexible", "@exodus/bytes"];
  expect(libraries.filter((name) => loaded.includes(`/node_modules/${name}/`))).toEqual(expected);
});

test("settings that are spared the schema are those that it would leave as they are", async () => {
  const schema = settingsSchemaWith(await rulesOf());
  const scalar = fc.constantFrom(true, false, "true", "", "a", 0, 5000, 1.5, null, [], ["a"], [""], {});
  const objectOf = (keys, value) =>
    fc.dictionary(fc.constantFrom(...keys), value, { maxKeys: 2, noNullPrototype: true });
  const options = objectOf(
    ["keys", "patterns", "secrets", "ms", "deny", "store", "resize", "constructor"],
    scalar,
  );
  const names = ["redact", "timeout", "tool-filter", "media-gate", "none", "metaTools", "constructor"];
  const use = fc.array(fc.oneof(fc.constantFrom(...names), objectOf(names, fc.oneof(options, scalar))), {
    maxLength: 2,
  });
  const partWith = (more) =>
    fc.record(
      { use, log: fc.oneof(fc.boolean(), scalar), ...more },
      { requiredKeys: [], noNullPrototype: true },
    );
  let spared = 0;
  await fc.assert(
    fc.asyncProperty(
      partWith({ servers: objectOf(["a", ""], fc.oneof(partWith({ without: use }), scalar)) }),
      async (value) => {
        if (!isPlain(value, await rulesNamedIn([value, ...Object.values(value.servers ?? {})]))) return;
        spared++;
        expect(schema.parse(value)).toEqual(value);
      },
    ),
    { ...SEEDED, numRuns: 5000 },
  );
  expect(spared).toBeGreaterThan(200);
});

test("a text that is read the quick way has the value that the full parser gives it", async () => {
  const read = await readerFor("settings.jsonc");
  const gap = fc.constantFrom("", " ", "\r", "\r\n", '// "a": 1,\r', "// \\\n", "/* ] */", "/*/ , */");
  const member = fc.tuple(
    fc.constantFrom('"a"', '"b"', '"\\u0061"', '"//"'),
    gap,
    fc.constantFrom("1", '"/*"', '"\\\\"', '"\\":"', '["a",]', '{"a":1,"a":2}'),
    gap,
  );
  let quick = 0;
  fc.assert(
    fc.property(
      fc.array(member, { minLength: 1, maxLength: 3 }),
      gap,
      fc.constantFrom("", ","),
      (members, lead, comma) => {
        const text = `{${lead}${members.map(([key, before, value, after]) => `${key}:${before}${value}${after}`).join()}${comma}${lead}}`;
        const value = plainValueOf(text);
        if (value === undefined) return;
        quick++;
        expect(value).toEqual(read(text).value);
      },
    ),
    { ...SEEDED, numRuns: 2000 },
  );
  expect(quick).toBeGreaterThan(500);
});

test("a server's own middleware is added to the general, and a config can't take a guard away", () => {
  const [guard, slow] = [{ redact: { keys: ["a"] } }, { timeout: { ms: 1 } }];
  const servers = { more: { use: ["retry", "redact", slow] }, none: { use: [] }, quiet: { log: false } };
  const settings = { use: [guard, "timeout"], log: true, servers };
  expect(["other", "more", "none"].map((name) => settingsFor(settings, name).use)).toEqual([
    [guard, "timeout"],
    [guard, "retry", slow],
    [],
  ]);
  expect(["other", "quiet"].map((name) => settingsFor(settings, name).log)).toEqual([
    expect.stringMatching(/log\.jsonl$/),
    undefined,
  ]);
  const own = { redact: { secrets: false } };
  expect(mergeConfigUse(settings.use, [own, slow, "redact"])).toEqual([guard, own, slow]);
});

test("a server's own profiles and store limits are merged with the general ones", () => {
  const general = {
    store: { memory: true },
    profiles: { kilo: { reader: "script" }, kiro: { link: "reads" } },
  };
  const merged = (own) => settingsFor({ ...general, servers: { shop: own } }, "shop");
  expect(merged({ store: { ttlMs: 5 }, profiles: { kiro: { maxLines: 2000 } } })).toMatchObject({
    store: { memory: true, ttlMs: 5 },
    profiles: { kilo: { reader: "script" }, kiro: { maxLines: 2000 } },
  });
  expect(merged({ store: { s3: { bucket: "b" } } }).store).toEqual({ s3: { bucket: "b" } });
});

test("a server that has profiles of its own can name a general one as its host", async () => {
  const shop = { host: "mine", profiles: { kiro: { maxLines: 2000 } } };
  const settings = JSON.stringify({ profiles: { mine: { link: "drops" } }, servers: { shop } });
  const home = await homeWith({ ".config/toolpipe/settings.jsonc": settings });
  expect(await home.run(["status"])).toMatchObject({ status: 0 });
});

test("install writes the settings, and changes no host's file for that", async () => {
  const home = await homeWith({ ".cursor/mcp.json": '{"mcpServers": {"shop": {"command": "a"}}}' });
  await home.run(["install", "--yes"]);
  const installed = await home.read(".cursor/mcp.json");
  expect((await home.run(["install", "--use", "redact", "--log", "--yes"])).stdout).toContain(
    "every server gets redact",
  );
  await home.run(["install", "--server", "shop", "--use", "redact,retry", "--record", "--yes"]);
  const { $schema, ...settings } = JSON.parse(await home.read(FILE));
  expect(settings).toEqual({
    use: ["redact"],
    log: true,
    servers: { shop: { use: ["retry"], record: true } },
  });
  expect(JSON.parse(await home.read(`.config/toolpipe/${$schema}`)).title).toBe("toolpipe settings");
  expect((await stat(home.at(FILE))).mode & 0o777).toBe(0o600);
  expect(await home.read(".cursor/mcp.json")).toBe(installed);
  expect((await home.run(["install", "--use", "redact", "--log", "--yes"])).stdout).toContain(
    "Nothing to change.",
  );

  await shownIn(home, "--name", "shop");
  for (const file of ["log.jsonl", "recording.jsonl"])
    expect(JSON.parse(await home.read(`.local/state/toolpipe/${file}`))).toMatchObject({
      server: "shop",
      tool: "echo",
    });
});

test.each([
  [
    '\ufeff{\r\n\t// Mine\r\n\t"use": [\r\n\t\t"retry",\r\n\t],\r\n}\r\n',
    '\ufeff{\r\n\t// Mine\r\n\t"use": [\r\n\t\t"retry",\r\n\t\t"redact",\r\n\t],\r\n}\r\n',
  ],
  ["// Nothing yet\n", expect.stringMatching(/"redact".*\/\/ Nothing yet/s)],
])("install keeps what the user has written in %j", async (before, after) => {
  const home = await homeWith({ [FILE]: before });
  expect((await home.run(["install", "--use", "redact", "--yes"])).status).toBe(0);
  expect(await home.read(FILE)).toEqual(after);
});
