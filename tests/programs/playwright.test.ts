import { playwrightServer } from "@toolpipe/fixtures/browser";
import { eventually, isRunning, TOOLPIPE } from "@toolpipe/fixtures/cli";
import { listen, makeClient, stdio } from "@toolpipe/fixtures/connect";
import { scratch } from "@toolpipe/fixtures/helpers";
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
