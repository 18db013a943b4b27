import { setTimeout as sleep } from "node:timers/promises";
import { launchChromium } from "@toolpipe/fixtures/browser";
import { eventually, TOOLPIPE } from "@toolpipe/fixtures/cli";
import { serverAndUser, textOf } from "@toolpipe/fixtures/logins";
import { drive, REAL_HOSTS } from "@toolpipe/fixtures/real-hosts/drive";
import { expect, onTestFinished, test } from "vitest";

test("Chromium logs in, and with the token expired eight proxies that start at once share one refresh", async () => {
  const [{ url, issuer }, user] = await serverAndUser();
  const browser = await launchChromium(user.home);
  onTestFinished(() => browser.close());
  const page = await browser.newPage();
  const hello = async () => textOf(await (await user.proxy(["--url", url])).call("hello"));

  issuer.accessSeconds = 10;
  const login = user.run(["login", url]);
  await page.goto(await user.nextPage());
  await page.fill("[name=login]", "tester");
  await page.fill("[name=password]", "any");
  await page.getByRole("button", { name: "Sign-in" }).click();
  await page.getByRole("button", { name: "Continue" }).click();
  await page.getByText("toolpipe is logged in").waitFor();
  expect((await login).status).toBe(0);
  expect([await hello(), issuer.grants]).toEqual(["hello done", ["authorization_code"]]);

  issuer.accessSeconds = 3600;
  const [access, refresh] = issuer.secrets;
  await eventually(async () => expect(await issuer.find(access)).toBeUndefined());
  expect(await Promise.all(Array.from({ length: 8 }, hello))).toEqual(Array(8).fill("hello done"));
  expect([issuer.grants, issuer.refused]).toEqual([["authorization_code", "refresh_token"], []]);
  expect(issuer.secrets.slice(2)).not.toContain(refresh);
  expect(user.opened()).toHaveLength(1);
});

/** These hosts list a server's tools once, and ignore the notification that the tools have changed. */
const LIST_ONCE = ["codex-cli", "qwen-code", "cline-cli", "continue-cli"];

test.each(REAL_HOSTS)(
  "%s keeps a proxy that waits for a login, and its model can go on after that",
  async (host) => {
    const [{ url }, user] = await serverAndUser();
    async function* model() {
      const before = (yield { listsTools: true }).find(({ name }) => name.endsWith("toolpipe_login"));
      const early = yield { name: "toolpipe_login", arguments: {} };
      const page = await user.answer();
      let late;
      for (let turn = 0; turn < 6 && !late?.text.includes("hello done"); turn++) {
        await sleep(500);
        // Some hosts stop a model that repeats a call.
        late =
          (yield { name: "hello", arguments: {} }) ?? (yield { name: "toolpipe_login", arguments: { turn } });
      }
      return [before?.description, early?.text, page, late?.text];
    }
    const env = Object.entries(user.env).map((pair) => pair.join("="));
    const server = {
      command: "/usr/bin/env",
      args: [...env, process.execPath, TOOLPIPE, "proxy", "--url", url],
    };
    expect(await drive(host, server, model())).toEqual(
      [
        `toolpipe login ${url}`,
        "Finish the login",
        "toolpipe is logged in",
        LIST_ONCE.includes(host) ? "The login is done" : "hello done",
      ].map((part) => expect.stringContaining(part)),
    );
    expect(user.opened()).toHaveLength(1);
  },
);
