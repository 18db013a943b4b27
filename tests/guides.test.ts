// Each guide's example does what the guide says, when a reader copies it.
import { once } from "node:events";
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { httpTransport, makeClient } from "@toolpipe/fixtures/connect";
import { node, ROOT, scratch } from "@toolpipe/fixtures/helpers";
import { homeWith } from "@toolpipe/fixtures/host-files";
import { codeBlocks } from "@toolpipe/fixtures/snippets";
import { expect, onTestFinished, test } from "vitest";
import { followTutorial } from "./tutorial.js";

const blocksIn = async (page, language) =>
  codeBlocks(await readFile(join(ROOT, `docs/${page}.md`), "utf8"), language);

/** Writes files to a folder inside the checkout, where they find the packages. */
async function project(files = {}) {
  const folder = await scratch(onTestFinished, join(ROOT, ".tmp"));
  for (const [name, content] of Object.entries(files)) await writeFile(join(folder, name), content);
  return folder;
}

test("each step of the tutorial prints what the page shows", async () => {
  await followTutorial(await project(), process.env);
});

test("the middleware guide's plugin passes the guide's own tests", async () => {
  const [plugin, tests] = await blocksIn("writing-middleware", "js");
  const folder = await project({ "index.js": plugin, "index.test.js": tests });
  const { stdout } = await node("--test", "--test-reporter=tap", join(folder, "index.test.js"));
  expect(stdout).toContain("# pass 2\n# fail 0");
});

test.each([{ sdk: "v1" }, { sdk: "v2", era: 2026 }])(
  "the HTTP server of the guide keeps two users' results apart, for a client of SDK $sdk",
  async (cell) => {
    const [, example] = await blocksIn("servers", "ts");
    const { http } = await import(join(await project({ "server.mjs": example }), "server.mjs"));
    await once(http.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void http.close().closeAllConnections());
    async function signIn(token) {
      const client = makeClient(cell);
      const url = new URL(`http://127.0.0.1:${http.address().port}/mcp`);
      await client.connect(httpTransport(cell, url, { requestInit: { headers: { authorization: token } } }));
      onTestFinished(() => client.close());
      return client;
    }
    const [first, second] = [await signIn("Bearer token-1"), await signIn("Bearer token-2")];
    const { id } = (await first.callTool({ name: "orders" }))._meta["toolpipe/cut"];
    const query = { name: "read_result", arguments: { id, jq: "length" } };
    expect((await first.callTool(query)).content.at(-1).text).toBe("50000");
    expect((await second.callTool(query)).isError).toBe(true);
    await expect(signIn("Bearer token-3")).rejects.toThrow();
  },
);

test.each(["install", "hosts"])("the settings in docs/%s.md are valid", async (page) => {
  const [settings] = await blocksIn(page, "jsonc");
  const home = await homeWith({ ".config/toolpipe/settings.jsonc": settings });
  expect(await home.run(["status"])).toMatchObject({ status: 0, stderr: "" });
});
