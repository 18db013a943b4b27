// Tests reaching a remote server through a real forward proxy, with a private certificate authority.
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { HELLO, RAW, rawHost, toolpipe } from "@toolpipe/fixtures/cli";
import { NAME, startCompany } from "@toolpipe/fixtures/company";
import { httpHandler, listen } from "@toolpipe/fixtures/connect";
import { scratch } from "@toolpipe/fixtures/helpers";
import { serverAndUser, textOf } from "@toolpipe/fixtures/logins";
import { amongTried, drive } from "@toolpipe/fixtures/real-hosts/drive";
import { SETUPS } from "@toolpipe/fixtures/real-hosts/setups";
import { makeServer } from "@toolpipe/fixtures/servers";
import { EnvHttpProxyAgent, fetch } from "undici";
import { expect, onTestFinished, test, vi } from "vitest";

const UNSET = Object.fromEntries(
  ["HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY"].flatMap((name) => [
    [name, ""],
    [name.toLowerCase(), ""],
  ]),
);
const shop = () =>
  httpHandler({ sdk: "v2" }, () =>
    makeServer({ sdk: "v2" }, { stock: () => ({ content: [{ type: "text", text: "Counted" }] }) }),
  );

async function handshake(url, env) {
  const { result, error } = await rawHost(["--url", String(url)], {
    env: { ...UNSET, NODE_EXTRA_CA_CERTS: "", ...env },
  }).ask("initialize", HELLO);
  return result ? "connected" : error.message;
}

test("a login, a call, a refresh, a check and a logout pass through the proxy", async () => {
  const { env: given, serve, log } = await startCompany(onTestFinished);
  const env = { ...UNSET, ...given };
  const [{ url, issuer }, user] = await serverAndUser({ serve });
  const dispatcher = new EnvHttpProxyAgent({
    httpsProxy: env.HTTPS_PROXY,
    noProxy: env.NO_PROXY,
    requestTls: { ca: readFileSync(env.NODE_EXTRA_CA_CERTS) },
  });
  vi.stubGlobal("fetch", (address, init) => fetch(address, { ...init, dispatcher }));
  onTestFinished(() => vi.unstubAllGlobals());

  expect((await user.run(["login", url], UNSET)).stderr).toContain("could not be reached");
  expect((await user.run(["login", url], { ...env, NODE_EXTRA_CA_CERTS: "" })).stderr).toContain(
    "set NODE_EXTRA_CA_CERTS",
  );
  const [{ status }] = await Promise.all([user.run(["login", url], env), user.answer()]);
  const host = await user.proxy(["--url", url], env);
  const first = textOf(await host.call("hello"));
  await issuer.expire();
  expect([status, first, textOf(await host.call("hello"))]).toEqual([0, "hello done", "hello done"]);
  expect(issuer.grants).toEqual(["authorization_code", "refresh_token"]);
  expect((await user.run(["check", "--url", url], env)).stdout).toContain("hello, save");
  expect((await user.run(["logout", url], env)).stdout).toContain("its tokens are revoked");
  for (const each of [url, issuer.url]) expect(await log()).toContain(`CONNECT ${new URL(each).host}`);
});

test("each way of naming the proxy is followed, and each failure names its cause and no password", async () => {
  const { env, serve, address, log } = await startCompany(onTestFinished);
  const [{ url }, { url: plain }] = [await serve(shop()), await serve(shop(), { isPlain: true })];
  const wrong = `http://ann:wrong-word@${address}`;
  const outcomes = await Promise.all([
    handshake(url, { ...env, HTTPS_PROXY: "", https_proxy: `ann:made-up@${address}` }),
    handshake(plain, { HTTP_PROXY: env.HTTPS_PROXY }),
    handshake(url, { ...env, NO_PROXY: `.${NAME}` }),
    handshake(url, { ...env, NODE_EXTRA_CA_CERTS: "" }),
    handshake(url, { ...env, HTTPS_PROXY: wrong }),
    handshake(url, { ...env, HTTPS_PROXY: "http://ann:wrong-word@127.0.0.1:1" }),
    handshake(url, { ...env, HTTPS_PROXY: "ftp://ann:wrong-word@a" }),
    handshake(plain, { HTTP_PROXY: address }),
  ]);
  expect(outcomes).toEqual(
    [
      /^connected$/,
      /^connected$/,
      /could not be reached: getaddrinfo/,
      /could not be reached: .*certificate.*set NODE_EXTRA_CA_CERTS/,
      /could not be reached: Proxy response \(40[17]\)/,
      /could not be reached: connect ECONNREFUSED 127.0.0.1:1/,
      /HTTPS_PROXY is not the address of a proxy/,
      /407/,
    ].map((pattern) => expect.stringMatching(pattern)),
  );
  expect(outcomes.join()).not.toContain("wrong-word");
  expect(await log()).toContain(`POST ${plain.href}`);
});

test("loopback, and a range of addresses in NO_PROXY, are reached directly", async () => {
  execFileSync("ip", ["address", "replace", "192.0.2.7/32", "dev", "lo"], {
    env: { PATH: "/usr/sbin:/sbin:/usr/bin:/bin" },
  });
  const [local, inner] = [await listen(shop()), await listen(shop(), "192.0.2.7")];
  for (const { close } of [local, inner]) onTestFinished(close);
  const HTTP_PROXY = "http://127.0.0.1:1";
  expect([
    await handshake(local.url, { HTTP_PROXY }),
    await handshake(inner.url, { HTTP_PROXY, NO_PROXY: "a.test, 192.0.2.0/24" }),
    await handshake(inner.url, { HTTP_PROXY, NO_PROXY: "10.0.0.0/8" }),
  ]).toEqual(["connected", "connected", expect.stringContaining("ECONNREFUSED")]);
});

/** Returns a host's set-up with further environment variables. */
const withEnv = (host, env) => ({
  ...SETUPS[host],
  start(...given) {
    const start = SETUPS[host].start(...given);
    return { ...start, env: { ...start.env, ...env } };
  },
});

test.for(amongTried("claude-code", "codex-cli", "gemini-cli", "opencode"))(
  "%s reaches a server that install has converted through the proxy",
  async (host) => {
    const { env, serve } = await startCompany(onTestFinished);
    const server = {
      url: (await serve(shop())).url.href,
      ...(host === "claude-code" && { file: ".claude.json" }),
    };
    function* model() {
      return (yield { name: "stock" })?.text;
    }
    const text = await drive(withEnv(host, env), server, model(), async (home, _files, run) => {
      const options = { cwd: join(home, "project"), env: { HOME: home, PATH: "/nonexistent" } };
      expect((await toolpipe(["install", "--yes", "--server", "shop"], options)).stdout).toContain("--url");
      await run();
    });
    expect(text).toContain("Counted");
  },
);

const VARIABLES = {
  ...Object.fromEntries(
    `PLAIN_THING OTHER_TOKEN DB_PASSWORD GITHUB_TOKEN OPENAI_API_KEY DATABASE_URL AWS_PROFILE QWEN_SERVER_TOKEN CLAUDE_CODE_OAUTH_TOKEN
     DISPLAY TZ PIP_CERT SSH_AUTH_SOCK`
      .split(/\s+/)
      .map((name) => [name, "made-up"]),
  ),
  INNOCENT: `ghp_${"a1B2".repeat(9)}`,
  NODE_EXTRA_CA_CERTS: "/etc/ssl/certs/ca-certificates.crt",
};

test.for(amongTried("claude-code", "codex-cli", "gemini-cli", "copilot-cli", "qwen-code", "opencode"))(
  "a server inherits the same from %s as from a proxy that reads that host's file",
  async (host) => {
    const [folder, scripts] = [await scratch(onTestFinished), await scratch(onTestFinished)];
    const noting = join(scripts, "noting");
    writeFileSync(noting, `n=$(ls "${folder}" | wc -l); env > "${folder}/$n"; exec "$@"`);
    const server = {
      command: "/bin/sh",
      args: [noting, ...RAW],
      ...(host === "claude-code" && { file: ".claude.json" }),
    };
    const latest = () => {
      const lines = readFileSync(join(folder, String(readdirSync(folder).length - 1)), "utf8");
      return Object.keys(VARIABLES).filter((name) => new RegExp(`^${name}=`, "m").test(lines));
    };
    function* model() {
      yield { listsTools: true };
    }
    await drive(withEnv(host, VARIABLES), server, model(), async (home, [file], run) => {
      await run();
      const [alone, runs] = [latest(), readdirSync(folder).length];
      await rawHost(["--config", join(home, file)], { env: { ...VARIABLES, HOME: home } }).ask(
        "initialize",
        HELLO,
      );
      expect([readdirSync(folder).length, latest()]).toEqual([runs + 1, alone]);
    });
  },
);
