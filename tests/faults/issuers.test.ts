// Tests logins at OAuth issuers that deviate from the RFCs, in ways that public reports describe.
import { text } from "node:stream/consumers";
import { configFile } from "@toolpipe/fixtures/cli";
import { serving } from "@toolpipe/fixtures/library";
import { newUser, serverAndUser, textOf } from "@toolpipe/fixtures/logins";
import { describe, expect, test } from "vitest";

const TENANT = "72f988bf-86f1-41af-91ab-2d7cd011db47";

/**
 * Starts an MCP server and its issuer. The server names the issuer as `ORIGIN/named`, while the issuer's own
 * metadata names it as `ORIGIN/own`. `answer` returns the parameters that the authorisation page redirects
 * with.
 */
async function world({ named = "", own = named, metadata, answer } = {}) {
  const state = { pages: [], tokenRequests: 0 };
  const { url } = await serving(async (request, response) => {
    const [{ pathname, searchParams }, { origin }, body] = [
      new URL(request.url, url),
      url,
      await text(request),
    ];
    const send = (value) => response.setHeader("content-type", "application/json").end(JSON.stringify(value));
    if (pathname.includes("protected-resource"))
      return send({
        resource: url.href,
        authorization_servers: [origin + named],
        scopes_supported: ["read"],
      });
    if (pathname.includes("openid-configuration"))
      return send({
        issuer: own.startsWith("http") ? own : origin + own,
        ...Object.fromEntries(
          ["authorization", "token", "registration"].map((name) => [`${name}_endpoint`, `${origin}/${name}`]),
        ),
        jwks_uri: `${origin}/keys`,
        subject_types_supported: ["public"],
        id_token_signing_alg_values_supported: ["RS256"],
        response_types_supported: ["code"],
        code_challenge_methods_supported: ["S256"],
        scopes_supported: ["offline_access"],
        ...metadata,
      });
    if (pathname.includes(".well-known")) return response.writeHead(404).end();
    if (pathname === "/registration") return send({ ...JSON.parse(body), client_id: "c" });
    if (pathname === "/token")
      return ++state.tokenRequests && send({ access_token: "good", token_type: "Bearer" });
    if (pathname === "/authorization") {
      state.pages.push(searchParams.get("prompt"));
      const query = new URLSearchParams({
        state: searchParams.get("state"),
        ...(answer?.(searchParams, origin) ?? { code: "k" }),
      });
      return response.writeHead(302, { location: `${searchParams.get("redirect_uri")}?${query}` }).end();
    }
    if (request.headers.authorization !== "Bearer good") return response.writeHead(401).end();
    return body
      ? send({ jsonrpc: "2.0", id: JSON.parse(body).id, result: { protocolVersion: "2025-11-25" } })
      : response.writeHead(405).end();
  });
  const user = await newUser();
  const configWith = (oauth) => configFile({ mcpServers: { a: { url: url.href, oauth } } });
  async function logIn(oauth, { opensPage = true } = {}) {
    const running = user.run(["login", url.href, ...(oauth ? ["--config", await configWith(oauth)] : [])]);
    if (opensPage) await fetch(await user.nextPage());
    return running;
  }
  return Object.assign(state, { origin: url.origin, user, configWith, logIn });
}

const MACHINE = { grant: "client_credentials", clientId: "c", clientSecret: "s3same" };

describe("an issuer whose metadata has another name", () => {
  test("is accepted if only a slash differs", async () => {
    const { logIn, user, configWith } = await world({ own: "/" });
    expect((await logIn()).status).toBe(0);
    expect((await user.proxy(["--config", await configWith(MACHINE)])).greeting).toHaveProperty("result");
  });

  test.each([
    ["/organizations/v2.0", "/{tenantid}/v2.0", `/${TENANT}/v2.0`],
    ["/app7", "", ""],
  ])(
    "is accepted as %s only where the config names it, and then at later logins too",
    async (named, own, iss) => {
      const { logIn, origin, user, configWith } = await world({
        named,
        own,
        answer: (_, at) => ({ code: "k", iss: at + iss }),
      });
      const greeting = async (oauth) => (await user.proxy(["--config", await configWith(oauth)])).greeting;
      expect((await logIn(undefined, { opensPage: false })).stderr).toContain(
        `calls itself ${origin}${own}; if you trust that, give it as oauth.issuer`,
      );
      expect((await greeting(MACHINE)).error.message).toContain("calls itself");
      expect(await greeting({ ...MACHINE, issuer: origin + own })).toHaveProperty("result");
      expect([(await logIn({ issuer: origin + own })).status, (await logIn()).status]).toEqual([0, 0]);
    },
  );

  test("gets no secret by claiming the name that the config trusts", async () => {
    const trusted = await world();
    const impostor = await world({ own: trusted.origin });
    await impostor.user.proxy([
      "--config",
      await impostor.configWith({ ...MACHINE, issuer: trusted.origin }),
    ]);
    await impostor.logIn({ clientId: "c", clientSecret: "s3same", issuer: trusted.origin });
    expect([impostor.tokenRequests, impostor.pages]).toEqual([0, []]);
  });

  test("is refused if the config names another", async () => {
    const { stderr } = await (await world()).logIn({ issuer: "https://id.example" }, { opensPage: false });
    expect(stderr).toContain("oauth.issuer names another");
  });
});

test.each([
  ["Entra is not asked for consent", { cloud_instance_name: "microsoftonline.com" }, [null]],
  ["another issuer that refuses consent is asked again without", {}, ["consent", null]],
])("%s", async (_, metadata, prompts) => {
  const { logIn, pages } = await world({
    metadata,
    answer: (asked) => (asked.has("prompt") ? { error: "consent_required" } : undefined),
  });
  expect([(await logIn()).status, pages]).toEqual([0, prompts]);
});

test.each([
  ["another issuer", {}, () => "https://other.example", false],
  [
    "no issuer, where one is promised",
    { authorization_response_iss_parameter_supported: true },
    () => undefined,
    false,
  ],
  ["its own issuer", {}, (origin) => origin, true],
])("the words of an error that names %s", async (_, metadata, issOf, areShown) => {
  const answer = (_asked, origin) => ({
    error: "access_denied",
    error_description: "Call us",
    ...(issOf(origin) && { iss: issOf(origin) }),
  });
  const { status, stderr } = await (await world({ metadata, answer })).logIn();
  expect([status, stderr.includes("Call us")]).toEqual([1, areShown]);
});

test.each([
  [200, "bad_refresh_token", "was revoked or has expired (bad_refresh_token)", 2],
  [400, "invalid_request", "was revoked or has expired (invalid_request)", 2],
  [400, "temporarily_unavailable", "try again later", 1],
  [200, "ratelimited", "try again later", 1],
])("a refresh that is answered with %i %s", async (status, error, told, pages) => {
  const [{ url, issuer }, user] = await serverAndUser();
  await user.logIn(url);
  const host = await user.proxy(["--url", url]);
  await issuer.expire();
  issuer.before = (context, next) =>
    context.path === "/token" ? Object.assign(context, { status, body: { error } }) : next();
  expect(textOf(await host.call("hello"))).toContain(told);
  expect(user.opened()).toHaveLength(pages);
});

test.each(["/nonexistent", "/bin/false"])(
  "with the browser %s, the model is told that none was started",
  async (BROWSER) => {
    const [{ url }, user] = await serverAndUser();
    const [first, second] = [
      await user.proxy(["--url", url], { BROWSER }),
      await user.proxy(["--url", url], { BROWSER }),
    ];
    expect(textOf(await first.call("hello"))).toContain(
      `No browser could be started here, so run \`toolpipe login ${url}\``,
    );
    expect(textOf(await second.call("hello"))).not.toContain("opened");
  },
);
