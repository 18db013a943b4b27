import * as v2 from "@modelcontextprotocol/client";
import { auth as authV1 } from "@modelcontextprotocol/sdk/client/auth.js";
import { ClientCredentialsProvider as CredentialsV1 } from "@modelcontextprotocol/sdk/client/auth-extensions.js";
import { HELLO } from "@toolpipe/fixtures/cli";
import { answerPages } from "@toolpipe/fixtures/issuer";
import { bareHost, greeted, proxyOf, serving } from "@toolpipe/fixtures/library";
import { protectedServer, textOf } from "@toolpipe/fixtures/logins";
import { expect, test } from "vitest";

const MACHINE = {
  client_id: "m",
  client_secret: "s",
  grant_types: ["client_credentials"],
  redirect_uris: [],
  response_types: [],
};

test.each([
  ["v1", CredentialsV1],
  ["v2", v2.ClientCredentialsProvider],
])("the sessions of a server share the tokens of a provider of SDK %s", async (_, Provider) => {
  const { url, issuer, calls } = await protectedServer({ clients: [MACHINE] });
  const authProvider = new Provider({ clientId: "m", clientSecret: "s", expectedIssuer: issuer.url });
  const proxy = proxyOf({ notes: { url, authProvider } });
  const hosts = await Promise.all([1, 2, 3].map(() => greeted(proxy)));
  await issuer.expire();
  const answers = await Promise.all(hosts.map((host) => host.call("hello")));
  expect([answers.map(textOf), calls.length, issuer.grants.length]).toEqual([
    Array(3).fill("hello done"),
    3,
    2,
  ]);
});

test("a provider that sends its user to a login keeps the host, and works when the program has finished that", async () => {
  const { url, issuer } = await protectedServer();
  const [held, addresses] = [{}, []];
  const kept = (name) => ({
    [name]: () => held[name],
    [`save${name[0].toUpperCase()}${name.slice(1)}`]: (value) => void Object.assign(held, { [name]: value }),
  });
  const redirectUrl = "http://127.0.0.1:1/back";
  const authProvider = {
    redirectUrl,
    clientMetadata: { redirect_uris: [redirectUrl], grant_types: ["authorization_code", "refresh_token"] },
    redirectToAuthorization: (address) => void addresses.push(address),
    ...Object.assign({}, ...["tokens", "clientInformation", "codeVerifier"].map(kept)),
  };
  const host = await greeted(proxyOf({ notes: { url, authProvider } }));
  // Each new login would replace the verifier that the first one needs.
  for (const _ of [1, 2])
    expect(textOf(await host.call("hello"))).toContain("it needs a login, which has been started");
  expect(addresses).toHaveLength(1);
  const authorizationCode = (await answerPages(addresses[0])).searchParams.get("code");
  await authV1(authProvider, { serverUrl: url, authorizationCode });
  expect(textOf(await host.call("hello"))).toBe("hello done");
  await issuer.expire();
  expect([textOf(await host.call("hello")), issuer.grants]).toEqual([
    "hello done",
    ["authorization_code", "refresh_token"],
  ]);
});

test("a refused request is sent once more with a provider's next token, and a given header is left alone", async () => {
  const sent = [];
  const { url } = await serving(
    ({ headers }, response) => sent.push(headers.authorization) && response.writeHead(401).end(),
  );
  let count = 0;
  const authProvider = { token: async () => `t${count}`, onUnauthorized: async () => void count++ };
  for (const headers of [{}, { Authorization: "Own" }])
    await (await bareHost(proxyOf({ a: { url, authProvider, headers } }))).ask("initialize", HELLO);
  expect(sent).toEqual(["Bearer t0", "Bearer t1", "Own"]);
});

test.each([
  [{ command: "a", authProvider: { token() {} } }, '"authProvider" needs a "url"'],
  [{ url: "http://127.0.0.1/mcp", authProvider: {} }, "an OAuthClientProvider or an AuthProvider"],
])("%o is refused", (server, cause) => {
  expect(() => proxyOf({ a: server })).toThrow(cause);
});
