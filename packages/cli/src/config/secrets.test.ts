// biome-ignore-all lint/suspicious/noTemplateCurlyInString: configs have variables of their own
import { configFile, HELLO, RAW, rawHost, serverEntry } from "@toolpipe/fixtures/cli";
import { homeWith } from "@toolpipe/fixtures/host-files";
import { expect, test } from "vitest";

const raw = serverEntry(RAW);
const NAMES =
  "IN_ENV IN_ARGS IN_HEADER IN_URL IN_LOGIN IN_STORE OF_DISABLED SET_TOKEN UNNAMED_TOKEN LOG_LEVEL".split(
    " ",
  );
const env = {
  ...Object.fromEntries(NAMES.map((name) => [name, `value-of-${name.toLowerCase()}`])),
  NO_PROXY: "a.test",
  TZ: "UTC",
};

/** Which of some variables each server has. */
async function seenBy(args, prefixes, names = Object.keys(env), more = {}) {
  const host = rawHost(args, { env: { ...env, ...more } });
  await host.ask("initialize", HELLO);
  const all = await Promise.all(prefixes.map((prefix) => host.said(`${prefix}about`)));
  return all.map((about) => names.filter((name) => name in about.env));
}

test("what a config names for one server or for the store reaches no other, unless it is ordinary", async () => {
  const file = await configFile({
    mcpServers: {
      payroll: {
        ...raw,
        args: [...raw.args, "${IN_ARGS}"],
        env: { KEY: "${IN_ENV}", SET_TOKEN: "own", LOG_LEVEL: "debug", A: "${NO_PROXY}${TZ}" },
      },
      remote: {
        url: "http://127.0.0.1:1/${IN_URL}",
        headers: { "X-Key": "${env:IN_HEADER}" },
        oauth: { clientId: "a", clientSecret: "${IN_LOGIN:-none}" },
      },
      off: { ...raw, disabled: true, env: { KEY: "${OF_DISABLED}" } },
      weather: raw,
      container: { ...raw, args: [...raw.args, "-e", "IN_ENV"] },
      trusted: { ...raw, inheritEnv: true },
    },
    store: { directory: "${IN_STORE}" },
  });
  const usual = ["UNNAMED_TOKEN", "LOG_LEVEL", "NO_PROXY", "TZ"];
  expect(await seenBy(["--config", file], ["payroll__", "weather__", "container__", "trusted__"])).toEqual([
    ["IN_ENV", "IN_ARGS", "SET_TOKEN", ...usual],
    usual,
    ["IN_ENV", ...usual],
    Object.keys(env),
  ]);
});

test("a config in code keeps a secret apart by its value", async () => {
  const servers = `{ a: { ...raw, env: { KEY: "Bearer " + process.env.UNNAMED_TOKEN, LEVEL: process.env.LOG_LEVEL } }, b: raw }`;
  const file = await configFile(
    `const raw = ${JSON.stringify(raw)}; export default { mcpServers: ${servers} };`,
    "config.mjs",
  );
  expect(await seenBy(["--config", file], ["a__", "b__"], ["UNNAMED_TOKEN", "LOG_LEVEL"])).toEqual([
    ["UNNAMED_TOKEN", "LOG_LEVEL"],
    ["LOG_LEVEL"],
  ]);
});

test("the credentials that a bucket finds by itself are kept from a server on the command line", async () => {
  const file = await configFile({
    store: { s3: { bucket: "b", client: { endpoint: "http://127.0.0.1:1" } } },
  });
  const aws = { AWS_ACCESS_KEY_ID: "a", AWS_SECRET_ACCESS_KEY: "b", AWS_REGION: "eu-central-1" };
  expect(await seenBy(["--config", file, "--", ...RAW], [""], Object.keys(aws), aws)).toEqual([
    ["AWS_REGION"],
  ]);
});

test.each([
  [
    ".codex/config.toml",
    `[mcp_servers.a]\ncommand = ${JSON.stringify(raw.command)}\nargs = ${JSON.stringify(raw.args)}\nenv_vars = ["IN_ENV", "UNSET"]`,
    ["IN_ENV", "TZ"],
  ],
  [
    ".gemini/settings.json",
    JSON.stringify({
      security: { environmentVariableRedaction: { blocked: ["TZ"] } },
      mcpServers: { a: { ...raw, env: { SET_TOKEN: "$SET_TOKEN" } } },
    }),
    ["IN_ENV", "SET_TOKEN", "NO_PROXY"],
  ],
  [
    ".claude.json",
    JSON.stringify({ mcpServers: { a: raw } }),
    ["IN_ENV", "SET_TOKEN", "UNNAMED_TOKEN", "NO_PROXY", "TZ"],
  ],
])("a server of %s inherits what that host would give it", async (path, content, expected) => {
  const home = await homeWith({ [path]: content });
  const names = ["IN_ENV", "SET_TOKEN", "UNNAMED_TOKEN", "NO_PROXY", "TZ"];
  expect(await seenBy(["--config", home.at(path)], [""], names, { HOME: home.at("") })).toEqual([expected]);
});
