import { readdir } from "node:fs/promises";
import { makeClient, script, stdio } from "@toolpipe/fixtures/connect";
import { scratch } from "@toolpipe/fixtures/helpers";
import { text } from "@toolpipe/fixtures/results";
import { expect, onTestFinished, test } from "vitest";

test("a full disk gives a placeholder that says so; the rest arrives, and the server lives", async () => {
  // The server gets a 64 KiB file system in a mount namespace of its own, which ends with it.
  const directory = await scratch(onTestFinished);
  const server = [process.execPath, script("offloading-server.js"), JSON.stringify({ directory })];
  const args = [
    "--map-root-user",
    "--mount",
    "sh",
    "-c",
    'mount -t tmpfs -o size=64k tmpfs "$0" && exec "$@"',
    directory,
    ...server,
  ];
  const [client, transport] = [makeClient({ sdk: "v1" }), stdio({ sdk: "v1" }, args, { command: "unshare" })];
  await client.connect(transport);
  onTestFinished(() => client.close());

  for (const _ of [1, 2]) {
    const { content } = await client.callTool({ name: "shot", arguments: {} });
    expect(content).toEqual([
      text("The shop"),
      text(expect.stringContaining("could not be kept, as the store's disk is full")),
    ]);
  }
  expect(await readdir(`/proc/${transport.pid}/root${directory}`)).toEqual([]);
});
