// biome-ignore-all lint/suspicious/noTemplateCurlyInString: configs have variables of their own
// Tests logins when other processes or other servers are involved, and when faults occur.
import { generateKeyPairSync } from "node:crypto";
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { configFile, eventually, httpProxy, RAW, serverEntry, TOOLPIPE } from "@toolpipe/fixtures/cli";
import { httpTransport, makeClient, stdio } from "@toolpipe/fixtures/connect";
import { gate, ROOT } from "@toolpipe/fixtures/helpers";
import { serving } from "@toolpipe/fixtures/library";
import { newUser, serverAndUser, textOf } from "@toolpipe/fixtures/logins";
import { describe, expect, onTestFinished, test } from "vitest";

const said = async (host, tool = "hello") => textOf(await host.call(tool));
const toolsOf = async (host) => (await host.ask("tools/list")).result.tools.map(({ name }) => name);
const toldOfTools = (host) =>
  eventually(() => expect(host.lines.join()).toContain("notifications/tools/list_changed"));

async function loggedIn(options) {
  const [server, user] = await serverAndUser(options);
  await user.logIn(server.url);
  return [server, user];
}

describe("a proxy on stdio that has no login", () => {
  test.each([
    ["Streamable HTTP", {}, {}],
    ["a stateless server", { transport: "createMcpHandler" }, {}],
    ["SSE", { sdk: "v1", transport: "sse" }, {}],
    ["SSE, by its type", { sdk: "v1", transport: "sse" }, { type: "sse" }],
    ["a shared server", {}, { shared: true }],
  ])("says what to do, and works once that is done: %s", async (_, options, entry) => {
    const [server, user] = await serverAndUser(options);
    const config = await configFile({ mcpServers: { notes: { url: server.url, ...entry } } });
    const host = await user.proxy(["--config", config]);
    const advice = `it needs a login. Finish the login that was opened in the browser, or run \`toolpipe login ${server.url}\``;
    expect(host.greeting.result.instructions).toContain(advice);
    expect(textOf(await host.ask("tools/list"))).toContain(advice);
    expect(await said(host)).toContain(advice);
    expect((await host.ask("ping")).result).toEqual({});
    expect(await user.answer()).toContain("toolpipe is logged in");
    await toldOfTools(host);
    expect([await toolsOf(host), await said(host)]).toEqual([["hello", "save"], "hello done"]);
    await server.issuer.expire();
    expect(await said(host)).toBe("hello done");
    expect([server.calls, user.opened().length]).toEqual([["hello", "hello"], 1]);
  });

  test.each([{ sdk: "v1" }, { sdk: "v2" }, { sdk: "v2", era: 2026 }])(
    "keeps a client of %o",
    async (cell) => {
      const [{ url }, user] = await serverAndUser({ transport: "createMcpHandler" });
      const client = makeClient(cell);
      onTestFinished(() => client.close());
      await client.connect(stdio(cell, [TOOLPIPE, "proxy", "--url", url], { env: user.env }));
      await expect(client.listTools()).rejects.toThrow("it needs a login");
      await user.answer();
      expect((await client.callTool({ name: "hello" })).content[0].text).toBe("hello done");
      expect(user.opened()).toHaveLength(1);
    },
  );

  test("serves its other servers meanwhile, and gives none of them a token", async () => {
    const [{ url, issuer }, user] = await serverAndUser();
    const [recording, log] = [join(user.home, "calls.jsonl"), join(user.home, "log.jsonl")];
    const mcpServers = { notes: { url }, raw: serverEntry(RAW) };
    const host = await user.proxy([
      "--config",
      await configFile({ mcpServers }),
      "--record",
      recording,
      "--log",
      log,
    ]);
    expect(host.greeting.result.instructions).toMatch(/start with notes__:\n.*it needs a login/);
    expect((await toolsOf(host)).filter((name) => !name.startsWith("raw__"))).toEqual([
      "notes__toolpipe_login",
    ]);
    expect(await host.said("raw__about")).toHaveProperty("pid");
    await user.answer();
    await toldOfTools(host);
    expect(await toolsOf(host)).toContain("notes__hello");
    await issuer.expire();
    expect(await said(host, "notes__hello")).toBe("hello done");

    const later = await user.proxy(["--config", await configFile({ mcpServers })]);
    const environment = await said(later, "raw__about");
    host.child.stdin.end();
    await host.exited;
    const everything = [environment, host.stderr, await readFile(recording), await readFile(log)].join();
    expect([issuer.secrets.length, everything]).toEqual([4, expect.stringContaining("hello done")]);
    for (const secret of issuer.secrets) expect(everything).not.toContain(secret);
  });

  test.each([
    ["its handshake", false],
    ["only its tools", true],
  ])("lists one tool that says so for a host, where a server guards %s", async (_, greetsAnyone) => {
    const [{ url }, user] = await serverAndUser({ greetsAnyone });
    const host = await user.proxy(["--url", url, "--host", "generic"]);
    expect(await toolsOf(host)).toEqual(["toolpipe_login", "read_result"]);
    expect((await host.ask("prompts/list")).result).toEqual({ prompts: [] });
    expect(await said(host, "toolpipe_login")).toContain("Finish the login");
    await user.answer();
    await toldOfTools(host);
    await eventually(async () => expect(await said(host, "toolpipe_login")).toContain("The login is done"));
    expect(await toolsOf(host)).toEqual(["hello", "save", "read_result"]);
  });

  test("opens one page among four, and all work after it", async () => {
    const [{ url }, user] = await serverAndUser();
    const hosts = await Promise.all(Array.from({ length: 4 }, () => user.proxy(["--url", url])));
    await user.answer();
    expect(await Promise.all(hosts.map((host) => said(host)))).toEqual(Array(4).fill("hello done"));
    expect(user.opened()).toHaveLength(1);
  });

  test("opens no second page after a denial, and takes a login from the command", async () => {
    const [{ url }, user] = await serverAndUser();
    const host = await user.proxy(["--url", url]);
    await user.answer(null);
    await eventually(async () =>
      expect(await said(host)).toMatch(/the login was denied .*; to try again, run `toolpipe login /),
    );
    await user.logIn(url);
    expect([await said(host), user.opened().length]).toEqual(["hello done", 2]);
  });

  test("stays when the issuer is down, and takes a later login", async () => {
    const [{ url, issuer }, user] = await serverAndUser();
    issuer.isDown = true;
    const host = await user.proxy(["--url", url]);
    expect(await said(host)).toMatch(
      /authorisation server at .* broke off the connection.*run `toolpipe login /,
    );
    issuer.isDown = false;
    await user.logIn(url);
    expect(await said(host)).toBe("hello done");
  });

  test("exits with its host while the login waits", async () => {
    const [{ url }, user] = await serverAndUser();
    const host = await user.proxy(["--url", url]);
    const callback = new URL(await user.nextPage()).searchParams.get("redirect_uri");
    host.child.stdin.end();
    expect(await host.exited).toBe(0);
    await expect(fetch(callback)).rejects.toThrow();
  });

  test.each([
    ["an Authorization header", { headers: { authorization: "Bearer wrong" } }],
    ["oauth: false", { oauth: false }],
  ])("starts none with %s", async (_, entry) => {
    const [{ url }, user] = await serverAndUser();
    const host = await user.proxy([
      "--config",
      await configFile({ mcpServers: { notes: { url, ...entry } } }),
    ]);
    expect(textOf(host.greeting)).toContain("answered with HTTP 401; check the Authorization header");
    expect(user.opened()).toEqual([]);
  });

  test("advises the header where a server has no OAuth, and repeats no key in its address", async () => {
    const { url } = await serving(({ method }, response) =>
      response.writeHead(method === "POST" ? 401 : 404).end(),
    );
    const user = await newUser();
    const host = await user.proxy(["--url", `${url}/s3same?key=s3same`]);
    expect(textOf(host.greeting)).toContain("it offers no login by OAuth; check the Authorization header");
    expect(host.stderr + host.lines).not.toContain("s3same");
  });
});

test("a proxy that serves HTTP opens no browser, and takes a login from the command", async () => {
  const [{ url }, user] = await serverAndUser();
  const proxy = await httpProxy(["--url", url], { env: user.env });
  const connected = async () => {
    const client = makeClient({ sdk: "v2" });
    onTestFinished(() => client.close());
    await client.connect(httpTransport({}, proxy.url));
    return client;
  };
  await expect(connected()).rejects.toThrow(`it needs a login; run \`toolpipe login ${url}\``);
  expect(user.opened()).toEqual([]);
  await user.logIn(url);
  expect((await (await connected()).callTool({ name: "hello" })).content[0].text).toBe("hello done");
});

test("a missing scope leads to a further login, which outlasts a refresh, and later ones keep all scopes", async () => {
  const [{ url, issuer, calls }, user] = await loggedIn();
  const host = await user.proxy(["--url", url]);
  expect(await said(host, "save")).toMatch(/lacks the scope "write".*--scope 'read offline_access write'/);
  await issuer.expire();
  expect(await said(host)).toBe("hello done");
  await user.answer();
  expect([await said(host, "save"), await said(host)]).toEqual(["save done", "hello done"]);
  await issuer.revoke();
  await said(host);
  await user.answer();
  expect([await said(host, "save"), calls]).toEqual(["save done", ["hello", "save", "hello", "save"]]);
});

describe("a refresh", () => {
  test("happens once for eighty calls in eight proxies, time after time, and each call runs once", async () => {
    const [{ url, issuer, calls }, user] = await loggedIn();
    const hosts = await Promise.all(Array.from({ length: 8 }, () => user.proxy(["--url", url])));
    for (let round = 1; round <= 5; round++) {
      await issuer.expire();
      const answers = await Promise.all(
        hosts.flatMap((host) => Array.from({ length: 10 }, () => said(host))),
      );
      expect(new Set(answers)).toEqual(new Set(["hello done"]));
      expect([issuer.grants.length, issuer.refused, calls.length]).toEqual([1 + round, [], 80 * round]);
    }
  });

  test("is taken over, by one of four, when the process that has the lock is killed", async () => {
    const [{ url, issuer }, user] = await loggedIn();
    const killed = await user.proxy(["--url", url]);
    await issuer.expire();
    const asked = gate();
    issuer.before = () => new Promise(() => asked.open());
    void killed.call("hello");
    await asked;
    issuer.before = undefined;
    const answers = Promise.all(
      Array.from({ length: 4 }, async () => said(await user.proxy(["--url", url]))),
    );
    killed.child.kill("SIGKILL");
    expect(await answers).toEqual(Array(4).fill("hello done"));
    expect([issuer.grants, issuer.refused]).toEqual([["authorization_code", "refresh_token"], []]);
  });

  test("is not taken over from a process that stands still for eight seconds", async () => {
    const [server, user] = await loggedIn();
    const { url, issuer } = server;
    // Turn keep-alive off. The server closes an idle connection after five seconds, and the stalled process
    // might otherwise wake up and write its call to the closed connection.
    server.before = (_, response) => void response.setHeader("connection", "close");
    const stalled = await user.proxy(["--url", url]);
    await issuer.expire();
    const rotated = gate();
    issuer.before = (_, next) => next().then(() => rotated.open(stalled.child.kill("SIGSTOP")));
    const first = said(stalled);
    await rotated;
    issuer.before = undefined;
    const second = user.proxy(["--url", url]).then(said);
    await sleep(8000);
    stalled.child.kill("SIGCONT");
    expect([await first, await second]).toEqual(["hello done", "hello done"]);
    expect([issuer.grants, issuer.refused]).toEqual([["authorization_code", "refresh_token"], []]);
  });

  test.each([
    ["closes its input", (child) => child.stdin.end()],
    ["sends SIGTERM", (child) => child.kill()],
  ])("is saved when the host %s in the middle of it", async (_, end) => {
    const [{ url, issuer }, user] = await loggedIn();
    const host = await user.proxy(["--url", url]);
    await issuer.expire();
    issuer.before = (_, next) => next().then(() => end(host.child) && sleep(1000));
    void host.call("hello");
    await host.exited;
    issuer.before = undefined;
    expect(await said(await user.proxy(["--url", url]))).toBe("hello done");
    expect(issuer.refused).toEqual([]);
  });

  test("is tried once for a request, where the server refuses every token and repeats it", async () => {
    const [server, user] = await loggedIn();
    const host = await user.proxy(["--url", server.url]);
    await said(host);
    server.before = ({ headers }, response) =>
      response.writeHead(401).end(JSON.stringify({ error: { message: `Not ${headers.authorization}` } }));
    expect(await said(host)).toContain(
      `to a new token too; run \`toolpipe login ${server.url}\`: Not Bearer [token]`,
    );
    expect(server.issuer.grants).toEqual(["authorization_code", "refresh_token"]);
  });
});

describe("another origin", () => {
  async function bystander() {
    const requests = [];
    const { url } = await serving(
      (request, response) => requests.push(request.url) && response.writeHead(500).end(),
    );
    return { requests, url: url.href };
  }

  test("gets nothing by a redirect from the server, or from the issuer", async () => {
    const [[server, user], other] = await Promise.all([loggedIn(), bystander()]);
    const host = await user.proxy(["--url", server.url]);
    server.before = (_, response) => response.writeHead(307, { location: other.url }).end();
    expect(await said(host)).toContain("a redirect to");
    server.before = undefined;
    await server.issuer.expire();
    server.issuer.before = (context) => {
      context.status = 307;
      context.set("location", other.url);
    };
    expect(await said(host)).toContain("its token can't be renewed now");
    await user.run(["logout", server.url]);
    expect(other.requests).toEqual([]);
  });

  test("gets no refresh token when the server names it as its issuer", async () => {
    const [[server, user], other] = await Promise.all([loggedIn(), bystander()]);
    await server.issuer.expire();
    const metadata = JSON.stringify({ resource: server.url, authorization_servers: [other.url] });
    server.before = ({ url }, response) => url.includes(".well-known") && response.end(metadata);
    expect(await said(await user.proxy(["--url", server.url]))).toBe("hello done");
    expect(other.requests).toEqual([]);
  });
});

describe("the login command", () => {
  test.each(["file:///etc/hosts", "javascript:alert(1)", "http://login.invalid/auth"])(
    "doesn't open %s",
    async (address) => {
      const [{ url, issuer }, user] = await serverAndUser();
      issuer.before = async (context, next) => {
        await next();
        if (context.body?.authorization_endpoint) context.body.authorization_endpoint = address;
      };
      const { status, stderr } = await user.run(["login", url]);
      expect([status, user.opened()]).toEqual([1, []]);
      expect(stderr).toMatch(/only https, or http on loopback, is opened|not what OAuth prescribes/);
    },
  );

  test("refuses metadata that claims to be another issuer's", async () => {
    const metadata = {
      issuer: "https://other.invalid/",
      authorization_endpoint: "https://other.invalid/auth",
      token_endpoint: "http://127.0.0.1/token",
      response_types_supported: ["code"],
    };
    const { url } = await serving((request, response) =>
      request.url.endsWith("oauth-authorization-server")
        ? response.end(JSON.stringify(metadata))
        : response.writeHead(404).end(),
    );
    const user = await newUser();
    const { status, stderr } = await user.run(["login", url.href, "--client-id", "ours"]);
    expect([status, stderr, user.opened()]).toEqual([
      1,
      expect.stringContaining("calls itself https://other.invalid/"),
      [],
    ]);
  });

  test("gives the browser an address with a shell's characters as one word", async () => {
    const [{ url, issuer }, user] = await serverAndUser();
    issuer.before = async (context, next) => {
      await next();
      if (context.body?.authorization_endpoint) context.body.authorization_endpoint += "/$(id);'&b";
    };
    await user.run(["login", url, "--timeout", "1"]);
    expect(user.opened()).toEqual([expect.stringContaining("/auth/$(id);'&b?response_type=code&")]);
  });

  test("stops after its time limit, and prints the address where there is no browser", async () => {
    const [{ url, issuer }, user] = await serverAndUser();
    const { status, stderr } = await user.run(["login", url, "--timeout", "1"], {
      BROWSER: "no-such-browser",
    });
    expect([status, stderr]).toEqual([1, expect.stringContaining(`\n${issuer.url}/auth?`)]);
    expect(stderr).toContain("the login was not finished within 1 second.");
  });

  test("logs out where nothing can be revoked, and says which", async () => {
    const [{ url, issuer }, user] = await loggedIn({ revokes: false });
    expect(await user.run(["logout", url])).toEqual({
      status: 0,
      stdout: `Logged out of ${new URL(url).host}.\n`,
      stderr: "",
    });
    await user.logIn(url);
    issuer.isDown = true;
    expect((await user.run(["logout", url])).stderr).toMatch(
      /were not revoked, as .* broke off the connection/,
    );
    expect((await user.run(["logout", url])).stdout).toContain("There is no login");
  });
});

describe("a token file", () => {
  test("of format 1 opens, also with a byte order mark and CRLF", async () => {
    const [server, user] = await loggedIn();
    const sample = await readFile(join(ROOT, "fixtures/formats/login-1.json"), "utf8");
    const { tokens, client } = JSON.parse(sample);
    await writeFile(
      user.files()[0],
      `\uFEFF${sample.replaceAll("http://127.0.0.1:4000", server.issuer.url).replaceAll("\n", "\r\n")}`,
    );
    const sent = [];
    server.before = ({ headers }) => void sent.push(headers.authorization);
    server.issuer.before = (context, next) => next().then(() => sent.push({ ...context.oidc.body }));
    await user.run(["check", "--url", server.url]);
    expect(sent).toContain(`Bearer ${tokens.access_token}`);
    expect(sent.at(-1)).toMatchObject({
      refresh_token: tokens.refresh_token,
      client_id: client.client_id,
      resource: "http://127.0.0.1:3000/mcp",
    });
  });

  test.each([
    ["", "is damaged"],
    ["null", "is damaged"],
    [
      '{"version":1,"issuer":"a","client":{"client_id":"b"},"tokens":{"access_token":"s3same\\n"}}',
      "is damaged",
    ],
    ['{"version":2}', "has format 2, of a newer toolpipe"],
  ])("that holds %j is refused with the cause, and can be logged out of", async (content, cause) => {
    const [{ url }, user] = await loggedIn();
    await writeFile(user.files()[0], content);
    const { status, stderr } = await user.run(["check", "--url", url]);
    expect([status, stderr]).toEqual([2, expect.stringContaining(cause)]);
    expect(stderr).not.toContain("s3same");
    expect([(await user.run(["logout", url])).status, user.files()]).toEqual([0, []]);
  });
});

describe("client credentials", () => {
  const { privateKey, publicKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  const machine = { grant_types: ["client_credentials"], redirect_uris: [], response_types: [] };
  const clients = [
    { ...machine, client_id: "secret", client_secret: "s3same" },
    {
      ...machine,
      client_id: "key",
      token_endpoint_auth_method: "private_key_jwt",
      jwks: { keys: [publicKey.export({ format: "jwk" })] },
    },
  ];
  async function proxyWith(oauth, secret) {
    const [server, user] = await serverAndUser({ clients });
    const notes = { url: server.url, oauth: { grant: "client_credentials", ...oauth } };
    return [
      server,
      user,
      await user.proxy(["--config", await configFile({ mcpServers: { notes } })], { SECRET: secret }),
    ];
  }

  test.each([
    [{ clientId: "secret", clientSecret: "${SECRET}" }, "s3same"],
    [{ clientId: "key", privateKey: "${SECRET}" }, privateKey.export({ format: "pem", type: "pkcs8" })],
  ])("need no person, also for another scope or a new token: %o", async (oauth, secret) => {
    const [{ issuer }, user, host] = await proxyWith(oauth, secret);
    expect([await said(host), await said(host, "save")]).toEqual(["hello done", "save done"]);
    await issuer.expire();
    expect(await said(host, "save")).toBe("save done");
    expect([new Set(issuer.grants), user.opened()]).toEqual([new Set(["client_credentials"]), []]);
  });

  test.each([
    [
      { clientId: "secret", clientSecret: "${SECRET}" },
      "refused with invalid_client; check the client's id and secret",
    ],
    [{ clientId: "key", privateKey: "${SECRET}" }, "PKCS#8"],
    [{ clientId: "secret", clientSecret: "${SECRET}", issuer: "https://other.invalid" }, "other.invalid"],
  ])("that are wrong name the cause, and are not repeated: %o", async (oauth, cause) => {
    const [, , host] = await proxyWith(oauth, "wr0ng");
    expect(textOf(host.greeting)).toContain(cause);
    expect(host.stderr + host.lines).not.toContain("wr0ng");
  });
});
