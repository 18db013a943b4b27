import { launchChromium } from "@toolpipe/fixtures/browser";
import { eventually } from "@toolpipe/fixtures/cli";
import { newUser, protectedServer, textOf } from "@toolpipe/fixtures/logins";
import { expect, onTestFinished, test } from "vitest";

test("Chromium logs in, and with the token expired eight proxies that start at once share one refresh", async () => {
  const [{ url, issuer }, user] = [await protectedServer(), await newUser()];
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
