// Tests the official MCP servers behind the proxy, in each pairing of transports. This starts some fifty
// processes.
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { proxied } from "@toolpipe/fixtures/cli";
import { callTool, httpHandler, listen, makeClient, officialServer, stdio } from "@toolpipe/fixtures/connect";
import { scratch } from "@toolpipe/fixtures/helpers";
import { png } from "@toolpipe/fixtures/results";
import { describe, expect, onTestFinished, test } from "vitest";

/** Serves a stdio server over HTTP or SSE with nothing but the SDK's transports. */
async function bridged(transport, args) {
  const connect = async (front) => {
    const back = stdio({ sdk: "v1" }, args);
    const open = [];
    front.onmessage = (message) => {
      if (message.method && message.id !== undefined) open.push(message.id);
      back.send(message);
    };
    back.onmessage = (message) => {
      if (!message.method) open.splice(open.indexOf(message.id), 1);
      front.send(message, { relatedRequestId: open.at(-1) }).catch(() => {});
    };
    onTestFinished(() => back.close());
    await Promise.all([back.start(), front.start()]);
  };
  const { url, close } = await listen(httpHandler({ sdk: "v1", transport }, () => ({ connect })));
  onTestFinished(close);
  return ["--url", url.href];
}

const upstream = ({ back }, args) =>
  back === "stdio" ? ["--", process.execPath, ...args] : bridged(back, args);

async function direct(cell, args) {
  const client = makeClient(cell);
  await client.connect(stdio(cell, args));
  onTestFinished(() => client.close());
  return client;
}

/**
 * The responses of server-everything to each SDK without a proxy. They are cached, so that it is started only
 * once for them.
 */
const directAnswers = {};

const PAIRINGS = [
  ["stdio", "stdio"],
  ["stdio", "http"],
  ["http", "stdio"],
  ["http", "http"],
  ["stdio", "sse"],
];

describe.each(["v1", "v2"].flatMap((sdk) => PAIRINGS.map(([front, back]) => ({ sdk, front, back }))))(
  "$sdk client, $front to $back",
  (cell) => {
    test("server-everything answers as it does directly", async () => {
      const args = [officialServer("everything")];
      const ask = async (client) => {
        const { resources } = await client.listResources();
        const progress = [];
        const slow = { name: "trigger-long-running-operation", arguments: { duration: 0.1, steps: 2 } };
        await callTool(client, slow, { onprogress: (step) => progress.push(step) });
        return Promise.all([
          progress[0],
          client.getServerVersion(),
          client.listTools(),
          client.callTool({ name: "get-tiny-image", arguments: {} }),
          client.callTool({
            name: "get-annotated-message",
            arguments: { messageType: "error", includeImage: true },
          }),
          client.callTool({ name: "get-structured-content", arguments: { location: "Chicago" } }),
          client.getPrompt({ name: "simple-prompt" }),
          client.readResource({ uri: resources[0].uri }),
        ]);
      };
      directAnswers[cell.sdk] ??= await ask(await direct(cell, args));
      expect(await ask(await proxied(cell, await upstream(cell, args)))).toEqual(directAnswers[cell.sdk]);
    });

    test("server-filesystem gives text and a 3 MB image", async () => {
      const folder = await scratch(onTestFinished);
      const data = png(9, 9, 3_000_000);
      await writeFile(join(folder, "a.txt"), "Größe\n");
      await writeFile(join(folder, "a.png"), data, "base64");
      const client = await proxied(cell, await upstream(cell, [officialServer("filesystem"), folder]));
      await client.listTools();
      const read = async (name, file) =>
        (await client.callTool({ name, arguments: { path: join(folder, file) } })).content;
      expect(await read("read_text_file", "a.txt")).toEqual([{ type: "text", text: "Größe\n" }]);
      expect((await read("read_media_file", "a.png"))[0].data === data).toBe(true);
    });
  },
);
