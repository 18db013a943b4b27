import { readdir, readFile, stat, writeFile } from "node:fs/promises";
import { configFile } from "@toolpipe/fixtures/cli";
import { answerPages } from "@toolpipe/fixtures/issuer";
import { serverAndUser, textOf } from "@toolpipe/fixtures/logins";
import { freePorts } from "@toolpipe/fixtures/ports";
import { expect, test } from "vitest";

test("logs in with PKCE and the resource, keeps the tokens private, and revokes them at the end", async () => {
  const [{ url, issuer }, user] = await serverAndUser();
  const { stdout, stderr } = await user.logIn(url);
  const [address] = user.opened();
  expect(stdout).toBe(`Logged in to ${new URL(url).host}.\n`);
  expect(stderr.split("\n")).toContain(address);
  const query = Object.fromEntries(new URL(address).searchParams);
  expect(query).toMatchObject({ code_challenge_method: "S256", resource: url, scope: "read offline_access" });
  expect(query.redirect_uri).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/callback$/);
  const [file] = user.files();
  expect(await Promise.all([user.folder, file].map(async (path) => (await stat(path)).mode & 0o777))).toEqual(
    [0o700, 0o600],
  );
  expect(await readdir(user.folder)).toHaveLength(1);

  expect(await user.run(["check", "--url", url])).toMatchObject({
    status: 0,
    stdout: expect.stringContaining("hello, save"),
  });

  const [access, refresh] = issuer.secrets;
  expect(await issuer.find(refresh, "refresh")).toBeDefined();
  expect((await user.run(["logout", url])).stdout).toContain("and its tokens are revoked");
  expect([await issuer.find(access), await issuer.find(refresh, "refresh"), user.files()]).toEqual([
    undefined,
    undefined,
    [],
  ]);
});

test.each([
  ["is denied", (address) => answerPages(address, null), "the login was denied (access_denied"],
  [
    "comes back with a wrong state",
    async (address) => String(await answerPages(address)).replace("state=", "state=x"),
    "a wrong state",
  ],
])("a login that %s names the cause and the command, and asks for no token", async (_, answer, cause) => {
  const [{ url, issuer }, user] = await serverAndUser();
  const running = user.run(["login", url]);
  const page = await fetch(await answer(await user.nextPage()));
  expect([page.status, await page.text()]).toEqual([400, expect.stringContaining(cause)]);
  const { status, stderr } = await running;
  expect([status, stderr]).toEqual([1, expect.stringContaining(cause)]);
  expect(stderr).toContain(`To try again, run \`toolpipe login ${url}\`.`);
  expect([...issuer.grants, ...issuer.refused]).toEqual([]);
});

test("an issuer that is down, a revoked token and a damaged file each name the cause and the command that mends it", async () => {
  const [{ url, issuer }, user] = await serverAndUser();
  const command = `run \`toolpipe login ${url}\``;
  await user.logIn(url);
  const host = await user.proxy(["--url", url]);
  const said = async () => textOf(await host.call("hello"));

  await issuer.expire();
  issuer.isDown = true;
  const unreachable = `the authorisation server at ${new URL(issuer.url).host} broke off the connection`;
  for (const text of [await said(), (await user.run(["login", url])).stderr]) {
    expect(text).toContain(unreachable);
    expect(text).toContain(command);
  }
  issuer.isDown = false;
  expect(await said()).toBe("hello done");

  await issuer.revoke();
  expect(await said()).toContain(
    `its login was revoked or has expired (invalid_grant). Finish the login that was opened in the browser, or ${command}`,
  );
  await user.answer();
  expect(await said()).toBe("hello done");

  const [file] = user.files();
  await writeFile(file, (await readFile(file, "utf8")).slice(0, -20));
  expect(await said()).toContain(
    `its login in ${file.replace(user.home, "~")} is damaged; to replace it, ${command}`,
  );
  await user.logIn(url);
  expect(await said()).toBe("hello done");
  for (const secret of issuer.secrets) expect(host.stderr + host.lines.join()).not.toContain(secret);
});

test("a client that is given is used from a config, and again for the next login", async () => {
  const redirectUri = `http://localhost:${(await freePorts(1))[0]}/back`;
  const client = {
    client_id: "ours",
    client_secret: "s3same",
    redirect_uris: [redirectUri],
    grant_types: ["authorization_code", "refresh_token"],
  };
  const [{ url, issuer }, user] = await serverAndUser({ clients: [client], registers: false });
  expect((await user.run(["login", url])).stderr).toContain(
    "doesn't support dynamic client registration, so it needs --client-id",
  );

  const oauth = { clientId: "ours", clientSecret: "s3same", scopes: ["read", "write"], redirectUri };
  await user.logIn(url, ["--config", await configFile({ mcpServers: { notes: { url, oauth } } })]);
  await issuer.expire();
  expect(textOf(await (await user.proxy(["--url", url])).call("save"))).toBe("save done");
  await user.logIn(url);
  expect(issuer.grants).toEqual(["authorization_code", "refresh_token", "authorization_code"]);
});
