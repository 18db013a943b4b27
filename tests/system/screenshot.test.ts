import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import { budget } from "@toolpipe/budget";
import { pipeline } from "@toolpipe/core";
import { connect, listen } from "@toolpipe/fixtures/connect";
import { scratch } from "@toolpipe/fixtures/helpers";
import { open, photo } from "@toolpipe/fixtures/pictures";
import { image } from "@toolpipe/fixtures/results";
import { makeServer } from "@toolpipe/fixtures/servers";
import { mediaGate } from "@toolpipe/media-gate";
import { resize } from "@toolpipe/media-gate/sharp";
import { fileStore } from "@toolpipe/store";
import { expect, onTestFinished, test } from "vitest";

const section = (_, n) =>
  `<section style="height:690px"><h1>Loaf ${n + 1}</h1><img src="/photo" width=480 style="float:right"><p>${"Rye needs a sour, a long rest and a hot oven. ".repeat(40)}</p><button style="font-size:28px">Order</button></section>`;
const PAGE = `<body style="font:18px sans-serif;margin:0 40px">${Array.from({ length: 12 }, section).join("")}`;

test("a real full-page screenshot comes out under 1 MB and 2000 px, and the original reads back, whole and as a tile", async () => {
  const home = await scratch(onTestFinished);
  const picture = await (await photo(480, 320)).jpeg().toBuffer();
  const { url, close } = await listen((request, response) =>
    response.end(request.url === "/photo" ? picture : `<!doctype html>${PAGE}`),
  );
  onTestFinished(close);
  const file = join(home, "page.png");
  const quiet = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
  ];
  const flags = [
    "--headless",
    ...quiet,
    ...(process.getuid?.() === 0 ? ["--no-sandbox"] : []),
    `--user-data-dir=${home}`,
    "--window-size=1280,8600",
    `--screenshot=${file}`,
  ];
  await promisify(execFile)("chromium", [...flags, url.href], {
    env: { HOME: home, PATH: process.env.PATH },
  });
  const shot = await readFile(file);

  const cell = { sdk: "v1", transport: "http" };
  const store = fileStore({ directory: join(home, "store") });
  const onServer = pipeline([
    budget({ maxTokens: 10_000, store }),
    mediaGate({
      maxBytes: 1_000_000,
      maxDimension: 2000,
      resize,
      store,
    }),
  ]);
  const client = await connect(
    cell,
    () => makeServer(cell, { shot: () => ({ content: [image(shot.toString("base64"))] }) }),
    { onServer },
  );
  onTestFinished(() => client.close());
  const [small, note, link] = (await client.callTool({ name: "shot", arguments: {} })).content;
  if (process.env.SAVE_SCREENSHOT) await writeFile(process.env.SAVE_SCREENSHOT, small.data, "base64");

  expect(small.data.length).toBeLessThan(1_000_000);
  expect(await open(small).metadata()).toMatchObject({ format: "png", width: 298, height: 2000 });
  expect(note.text).toMatch(/from 1280x8600 .* to 298x2000 .* multiply coordinates by 4.3 /);
  const [{ blob }] = (await client.readResource({ uri: link.uri })).contents;
  expect(createHash("sha256").update(blob, "base64").digest()).toEqual(
    createHash("sha256").update(shot).digest(),
  );

  const { id } = JSON.parse(/read_result (\{.*?\})/.exec(note.text)[1]);
  const [tile, place] = (await client.callTool({ name: "read_result", arguments: { id, page: 4 } })).content;
  const [top, bottom] = /x 0 to 1280 and y (\d+) to (\d+) .* at full resolution/
    .exec(place.text)
    .slice(1)
    .map(Number);
  const part = open(image(shot.toString("base64"))).extract({
    left: 0,
    top,
    width: 1280,
    height: bottom - top,
  });
  // The tile has photographs, which make it too large as a PNG. It is encoded lossily, so its pixels are only
  // close to the original's.
  const [pixels, original] = await Promise.all(
    [open(tile), part].map((each) => each.removeAlpha().raw().toBuffer()),
  );
  expect(pixels.length).toBe(original.length);
  expect(
    pixels.reduce((sum, value, index) => sum + Math.abs(value - original[index]), 0) / pixels.length,
  ).toBeLessThan(4);
  if (process.env.SAVE_SCREENSHOT)
    await writeFile(`${process.env.SAVE_SCREENSHOT}.tile.png`, tile.data, "base64");
});
