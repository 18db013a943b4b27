import { mkdtemp, realpath, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pipeline } from "@toolpipe/core";
import { makeClient, officialServer, stdio } from "@toolpipe/fixtures/connect";
import { readmeStages } from "@toolpipe/fixtures/matrix";
import { image, PNG, png, text } from "@toolpipe/fixtures/results";
import { afterAll, beforeAll, describe, expect, test } from "vitest";

const FILES = {
  "notes.txt": "Rye needs a day.\n",
  "data.json": '{"loaves":3}',
  "small.png": Buffer.from(PNG, "base64"),
  "big.png": Buffer.from(png(8, 8, 3_000_000), "base64"),
};

describe.each([{ sdk: "v1" }, { sdk: "v2" }])(
  "server-filesystem behind the README's pipeline, on $sdk",
  (cell) => {
    const client = pipeline(readmeStages()).attach(makeClient(cell));
    let folder;
    const read = (name, file) => client.callTool({ name, arguments: { path: join(folder, file) } });

    beforeAll(async () => {
      folder = await realpath(await mkdtemp(join(tmpdir(), "toolpipe-")));
      for (const [name, data] of Object.entries(FILES)) await writeFile(join(folder, name), data);
      await client.connect(stdio(cell, [officialServer("filesystem"), folder]));
      // Once the client has listed the tools, it validates each result against its tool's schema.
      expect(
        (await client.listTools()).tools.find(({ name }) => name === "read_media_file").outputSchema,
      ).toBeDefined();
    });
    afterAll(() => client.close().then(() => rm(folder, { recursive: true })));

    test.each(["notes.txt", "data.json"])("%s is not doubled", async (file) => {
      expect((await read("read_text_file", file)).content).toEqual([text(FILES[file])]);
    });

    test("a small image arrives, with no copy in text", async () => {
      expect((await read("read_media_file", "small.png")).content).toEqual([image()]);
    });

    test("a 3 MB image leaves no base64 anywhere", async () => {
      const note = `[image withheld: image/png, ${FILES["big.png"].toString("base64").length} bytes, over the limit of 1000000 bytes; ask for a smaller one]`;
      expect(await read("read_media_file", "big.png")).toEqual({
        content: [text(note)],
        structuredContent: { content: [image(note)] },
      });
    });
  },
);
