import { renameSync } from "node:fs";
import { serverAndUser } from "@toolpipe/fixtures/logins";
import { expect, onTestFinished, test } from "vitest";
import { tryLock } from "./lock.js";
import { LoginPrompt } from "./prompt.js";
import { LoginFile } from "./saved.js";

test("a login that another process has just saved is used, although that process still has the lock", async () => {
  const [{ url }, user] = await serverAndUser();
  await user.logIn(url);
  const [path] = user.files();
  const file = new LoginFile(path);
  onTestFinished(await tryLock(file, "browser"));
  const prompt = new LoginPrompt({ name: "notes", url: new URL(url) }, file, { opensBrowser: true });

  renameSync(path, `${path}.later`);
  const handled = prompt.onUnauthorized({ response: new Response(null, { status: 401 }) });
  renameSync(`${path}.later`, path);
  await expect(handled).resolves.toBeUndefined();
});
