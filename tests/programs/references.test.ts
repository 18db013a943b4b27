// Tests references on real hosts. With them, Claude Code passes data from one server to another, and its
// model retypes none of the data.
import { randomBytes } from "node:crypto";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { TOOLPIPE } from "@toolpipe/fixtures/cli";
import { script } from "@toolpipe/fixtures/connect";
import { scratch } from "@toolpipe/fixtures/helpers";
import { amongTried, drive, REAL_HOSTS } from "@toolpipe/fixtures/real-hosts/drive";
import { ORDERS, sha256 } from "@toolpipe/fixtures/transfer";
import sharp from "sharp";
import { test } from "vitest";

function server(options = {}) {
  const use = `references=${JSON.stringify(options)}`;
  return {
    command: process.execPath,
    args: [TOOLPIPE, "proxy", "--use", use, "--", process.execPath, script("transfer-server.js")],
  };
}

async function photoIn(folder) {
  const photo = await sharp(randomBytes(320 * 320 * 3), { raw: { width: 320, height: 320, channels: 3 } })
    .png()
    .toBuffer();
  await writeFile(join(folder, "photo.png"), photo);
  return photo;
}

test.concurrent.for(amongTried("claude-code"))(
  "%s passes a result, a slice and a file to another server",
  async (host, { expect, onTestFinished }) => {
    const folder = await scratch(onTestFinished);
    const photo = await photoIn(folder);
    const calls = [];
    function* model() {
      const upload = (yield { listsTools: true }).find(({ name }) => name === "mcp__drive__upload");
      const [listed] = /(?<=a file in )[^;]+/.exec(upload.description);
      const [, result] = /give (\S+) as the argument/.exec((yield { name: "orders", arguments: {} }).text);
      calls.push(
        { content: result },
        { content: `${result}?jq=[.orders[] | select(.isLate)]` },
        { content: `toolpipe://file${listed}/photo.png`, encoding: "base64" },
      );
      const told = [];
      for (const args of calls) told.push((yield { offeredAs: upload.name, arguments: args }).text);
      return told;
    }
    const second = JSON.stringify({ mcpServers: { drive: server({ folders: [folder] }) } });
    const told = await drive(host, server(), model(), (_home, _files, run) =>
      run({ changeArgs: (args) => [...args, "mcp__drive", "--mcp-config", second] }),
    );
    const late = JSON.stringify(JSON.parse(ORDERS).orders.filter(({ isLate }) => isLate));
    expect(told).toEqual([ORDERS, late, photo].map((sent) => expect.stringContaining(sha256(sent))));
    expect([Buffer.byteLength(ORDERS) > 2e6, photo.length > 3e5]).toEqual([true, true]);
    expect(calls.filter((args) => JSON.stringify(args).length >= 200)).toEqual([]);
  },
);

// Some hosts validate a call against the tool's schema, and this tool's own `pattern` rejects a reference.
test.concurrent.for(REAL_HOSTS)("%s lets a reference through", async (host, { expect, onTestFinished }) => {
  const folder = await scratch(onTestFinished);
  const photo = await photoIn(folder);
  function* model() {
    return (yield {
      name: "upload",
      arguments: { content: `toolpipe://file${folder}/photo.png`, encoding: "base64" },
    }).text;
  }
  expect(await drive(host, server({ folders: [folder] }), model())).toContain(sha256(photo));
});
