import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { playwrightServer } from "@toolpipe/fixtures/browser";
import { eventually, isRunning, TOOLPIPE } from "@toolpipe/fixtures/cli";
import { listen, makeClient, stdio } from "@toolpipe/fixtures/connect";
import { ROOT, scratch } from "@toolpipe/fixtures/helpers";
import MarkdownIt from "markdown-it";
import { pidtree } from "pidtree";
import sharp from "sharp";
import { expect, onTestFinished, test } from "vitest";

test.each(["v1", "v2"])(
  "a %s client gets a real screenshot from @playwright/mcp, and no browser is left",
  async (sdk) => {
    const page = await listen((_, response) =>
      response.setHeader("content-type", "text/html").end('<body style="background:#c00"><h1>Rye</h1>'),
    );
    onTestFinished(page.close);
    const home = await scratch(onTestFinished);
    const server = await playwrightServer(home);
    const transport = stdio({ sdk }, [TOOLPIPE, "proxy", "--", ...server], {
      cwd: home,
      env: { HOME: home },
    });
    const client = makeClient({ sdk });
    await client.connect(transport);
    onTestFinished(() => client.close());

    await client.callTool({ name: "browser_navigate", arguments: { url: page.url.href } });
    const { content } = await client.callTool({
      name: "browser_take_screenshot",
      arguments: { type: "png" },
    });
    const shot = sharp(Buffer.from(content.find(({ type }) => type === "image").data, "base64"));
    expect((await shot.stats()).dominant).toEqual({ r: 200, g: 8, b: 8 });

    const started = await pidtree(transport.pid);
    expect(started.length).toBeGreaterThan(2);
    await client.close();
    await eventually(() => expect(started.filter(isRunning)).toEqual([]));
  },
);

test("a long page's snapshot gets an outline, and what a click has changed is found in under 2,000 characters", async () => {
  const manual = new MarkdownIt().render(await readFile(join(ROOT, "node_modules/zod/README.md"), "utf8"));
  const html = `<h1>Manuals</h1>${manual.repeat(6)}<h2>The end</h2><button onclick="state.innerText = 'Saved'">Save</button><p id="state">Unsaved</p>`;
  const page = await listen((_, response) => response.setHeader("content-type", "text/html").end(html));
  onTestFinished(page.close);
  const home = await scratch(onTestFinished);
  const client = makeClient({ sdk: "v1", name: "codex-mcp-client" });
  const command = [TOOLPIPE, "proxy", "--", ...(await playwrightServer(home))];
  await client.connect(stdio({ sdk: "v1" }, command, { cwd: home, env: { HOME: home } }));
  onTestFinished(() => client.close());
  const call = async (name, args = {}) =>
    (await client.callTool({ name, arguments: args })).content.map(({ text }) => text).join("\n");
  const idIn = (note) => /read_result \{"id":"(.*?)"/.exec(note)[1];

  await call("browser_navigate", { url: page.url.href });
  const before = await call("browser_snapshot");
  const [, line] = /^(\d+): ## The end$/m.exec(before);
  const section = await call("read_result", { id: idIn(before), lines: `${line}-` });
  expect(before.length + section.length).toBeLessThan(8000);
  await call("browser_click", { element: "Save", target: /button "Save" \[ref=(\w+)/.exec(section)[1] });
  const after = await call("browser_snapshot");
  const diff = await call("read_result", { id: idIn(after), diff: idIn(before) });
  expect(diff).toMatch(/^-.*: Unsaved\n\+.*\n\+.*: Saved$/m);
  expect(after.length + diff.length).toBeLessThan(2000);
});
