import { SEEDED } from "@toolpipe/fixtures/arbitraries";
import { CODEX, CONTINUE, GEMINI, OPENCODE, VSCODE } from "@toolpipe/fixtures/host-files";
import fc from "fast-check";
import { expect, test } from "vitest";
import * as YAML from "yaml";
import { planFor } from "./plan.js";

const launcher = ["C:\\Program Files\\nodejs\\node.exe", "C:\\Users\\Zoë $&\\bin\\toolpipe.js"];
const plan = (action, file, bytes, { undos = new Map(), servers = [], words = launcher } = {}) =>
  planFor({ file, hosts: [], isProjectFile: false }, Buffer.from(bytes), undos, {
    action,
    servers,
    launcher: words,
  });

/** Gives the file with the proxy in it, once it has been seen to come out again without a trace. */
async function thereAndBack(file, bytes, servers) {
  const { after, undos, rows } = await plan("install", file, bytes, { servers });
  expect(rows.filter(({ isChanged }) => !isChanged)).toEqual([]);
  expect((await plan("install", file, after, { undos, servers })).after).toBeUndefined();
  expect((await plan("uninstall", file, after, { undos })).after.toString("latin1")).toBe(
    Buffer.from(bytes).toString("latin1"),
  );
  return after;
}

const SAVED_AS = {
  CRLF: (text) => text.replaceAll("\n", "\r\n"),
  CR: (text) => text.replaceAll("\n", "\r"),
  "UTF-8 with a mark": (text) => `\ufeff${text}`,
  "UTF-16LE": (text) => Buffer.from(`\ufeff${text}`, "utf16le"),
  "UTF-16BE": (text) => Buffer.from(`\ufeff${text}`, "utf16le").swap16(),
};
const SAMPLES = {
  "a.toml": CODEX,
  "a.json": GEMINI,
  "b.json": VSCODE,
  "a.jsonc": OPENCODE,
  "a.yaml": CONTINUE,
};

test.each(Object.entries(SAVED_AS))("a file that was saved with %s stays so", async (_, save) => {
  for (const [file, text] of Object.entries(SAMPLES)) {
    const servers = ["files", "bare one", "docs"];
    const plain = String(await thereAndBack(file, text, servers));
    expect((await thereAndBack(file, save(text), servers)).equals(Buffer.from(save(plain)))).toBe(true);
  }
});

const word = fc.oneof(
  fc.constantFrom("-y", "--", "a b", "1.10", "#x", "a: b", "[", "é😀", '"', "\\", "$&", ""),
  fc.string(),
);
const stdio = fc.record(
  {
    env: fc.constant({ command: "x", args: "y" }),
    args: fc.array(word, { maxLength: 3 }),
    command: fc.constantFrom("npx", "/opt/my tools/a,b", "C:\\bin\\a.exe", "./a[1]", "é"),
  },
  { requiredKeys: ["command"], noNullPrototype: true },
);
const remote = fc.record(
  {
    type: fc.constantFrom("http", "sse"),
    url: fc.constant("https://a.test/?b=[1],2"),
    headers: fc.constant({ "X-A": "b" }),
  },
  { requiredKeys: ["url"], noNullPrototype: true },
);
const reversed = (server) => Object.fromEntries(Object.entries(server).reverse());
const server = fc.oneof(stdio, stdio.map(reversed), remote, remote.map(reversed));

function tomlValue(value) {
  if (Array.isArray(value)) return `[ ${value.map((item) => `${tomlValue(item)},`).join("\n  ")} ]`;
  return typeof value === "string" ? JSON.stringify(value) : `{ ${tomlMembers(value, "").join(", ")} }`;
}
const tomlMembers = (table, lead) =>
  Object.entries(table).map(([key, value]) => `${lead}"${key}"=${tomlValue(value)}`);
const perServer = (write) => (file) => Object.entries(file.mcpServers).flatMap(write).join("\n");
const STYLES = [
  ...[0, 2, "\t"].map((indent) => ["a.json", (file) => JSON.stringify(file, null, indent), JSON.parse]),
  ...[{}, { indentSeq: false }, { collectionStyle: "flow" }, { defaultStringType: "QUOTE_SINGLE" }].map(
    (options) => [
      "a.yaml",
      (file) => YAML.stringify(file, { aliasDuplicateObjects: false, ...options }),
      YAML.parse,
    ],
  ),
  ["a.toml", perServer(([name, fields]) => [`[mcpServers.${name}]`, ...tomlMembers(fields, "  ")])],
  ["a.toml", perServer(([name, fields]) => tomlMembers(fields, `mcpServers.${name}.`))],
  ["a.toml", (file) => tomlMembers(file, "").join("\n")],
];

function behindProxy(name, { command, args = [], url, headers, type, ...rest }) {
  const options = url
    ? ["--url", url, ...(headers ? ["--header-env", "X-A"] : [])]
    : ["--", command, ...args];
  return {
    env: headers,
    ...rest,
    type: type && "stdio",
    command: launcher[0],
    args: [launcher[1], "proxy", "--name", name, ...options],
  };
}

test("however servers are written, they get the proxy and lose it again", async () => {
  await fc.assert(
    fc.asyncProperty(server, server, fc.constantFrom(...STYLES), async (a, b, [file, write, parse]) => {
      const after = String(await thereAndBack(file, write({ mcpServers: { a, b } }), ["a", "b"]));
      if (parse) expect(parse(after).mcpServers).toEqual({ a: behindProxy("a", a), b: behindProxy("b", b) });
    }),
    SEEDED,
  );
});

test.each([
  [{ command: "npx -y some-server" }, "has arguments in it"],
  [{ command: "" }, "names no program"],
  [{ command: "a", args: "b" }, "is not a list"],
  [{ command: "a", url: "https://a.test" }, "more than one"],
  [{ command: "a", env: { PATH: "/opt/bin" } }, "a PATH of its own", ["toolpipe"]],
  [{ command: "npx", args: ["-y", "toolpipe@1", "proxy", "--config", "a.json"] }, "behind the proxy already"],
  [{ command: "toolpipe", args: ["probe"] }, "probe"],
  [{ url: "https://a.test", oauth: { clientId: "a" } }, '"oauth" would stop working'],
  [{ url: "unix:///a.sock" }, "not an HTTP or HTTPS URL"],
  [{ url: "https://a.test", headers: { A: "b" }, env: {} }, 'both "headers" and "env"'],
])("%j is left alone", async (a, reason, words = launcher) => {
  const bytes = Buffer.from(JSON.stringify({ mcpServers: { a } }));
  expect(await plan("install", "a.json", bytes, { servers: ["a"], words })).toMatchObject({
    after: undefined,
    rows: [{ description: expect.stringContaining(reason) }],
  });
});

test("a server that another draws on through a YAML anchor is left alone, and the rest are not", async () => {
  const text =
    "mcpServers:\n  - &a { name: a, command: a }\n  - { <<: *a, name: b, args: [c] }\n  - { name: d, command: d }\n";
  const { after, rows } = await plan("install", "a.yaml", text);
  expect(rows.map(({ isChanged }) => isChanged)).toEqual([false, false, true]);
  expect(String(after).split("\n").slice(0, 3)).toEqual(text.split("\n").slice(0, 3));
});

test.each([
  [["toolpipe", "proxy", "--", "a"], { command: "a" }],
  [["npx", "--no-install", "toolpipe", "proxy", "--", "a", "--", "b"], { command: "a", args: ["--", "b"] }],
  [["toolpipe", "proxy", "--name", "a", "--", "a"], { command: "a" }],
  [["toolpipe", "proxy", "--use", "redact", "--", "a"]],
  [["toolpipe", "proxy", "--url", "https://a.test"]],
  [["docker", "run", "toolpipe", "proxy", "--", "a"]],
])(
  "with no notes, uninstall takes out only what install would write: %j",
  async ([command, ...args], expected) => {
    const { after } = await plan(
      "uninstall",
      "a.json",
      JSON.stringify({ mcpServers: { a: { command, args } } }),
    );
    expect(after && JSON.parse(after).mcpServers.a).toEqual(expected);
  },
);

test.each([
  ["--url", ["--name=--url"]],
  ["my shop", ["--name", "my shop"]],
  // A host would fill this in.
  ["$HOME", []],
])("a server that is called %s gets %j", async (name, option) => {
  const after = await thereAndBack("a.json", JSON.stringify({ mcpServers: { [name]: { command: "a" } } }));
  expect(JSON.parse(after).mcpServers[name].args.slice(2, -2)).toEqual(option);
});
