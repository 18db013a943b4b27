import { symlink } from "node:fs/promises";
import { join } from "node:path";
import { HELLO, rawHost } from "@toolpipe/fixtures/cli";
import { script } from "@toolpipe/fixtures/connect";
import { silentDisk } from "@toolpipe/fixtures/disks";
import { scratch } from "@toolpipe/fixtures/helpers";
import { expect, onTestFinished, test } from "vitest";

test("with a cache on a disk that never answers, long results arrive and are read from memory", async () => {
  const home = await scratch(onTestFinished);
  const proxy = rawHost(["--", process.execPath, script("everyday/server.js")], { env: { HOME: home } });
  await symlink(await silentDisk(onTestFinished), join(home, ".cache"));
  await proxy.ask("initialize", { ...HELLO, clientInfo: { name: "claude-code", version: "1" } });

  async function cutAndQuery() {
    const { result } = await proxy.call("log", { count: 5000 });
    const [, id] = /"id":"([\w-]{22})"/.exec(result.content.at(-1).text);
    return (await proxy.call("read_result", { id, jq: "length" })).result.content[0].text;
  }
  // Make more calls at once than libuv has threads, and then one more after the store has given up on the
  // disk.
  expect(await Promise.all(Array.from({ length: 6 }, cutAndQuery))).toEqual(Array(6).fill("5000"));
  expect(await cutAndQuery()).toBe("5000");
  expect(proxy.stderr).toMatch(/^toolpipe: .*the disk has not answered.*kept in memory.*\n$/);
});
