import { createHash } from "node:crypto";
import { crc32 } from "node:zlib";
import { pipeline } from "@toolpipe/core";
import { connect } from "@toolpipe/fixtures/connect";
import { through } from "@toolpipe/fixtures/helpers";
import { base64Of, open, photo } from "@toolpipe/fixtures/pictures";
import { blob, image, PNG, png, text } from "@toolpipe/fixtures/results";
import { makeServer } from "@toolpipe/fixtures/servers";
import { mediaGate } from "@toolpipe/media-gate";
import { resize } from "@toolpipe/media-gate/sharp";
import { memoryStore } from "@toolpipe/store";
import { structuredMerger } from "@toolpipe/structured-merger";
import { callLog } from "@toolpipe/telemetry";
import sharp from "sharp";
import { expect, test } from "vitest";

const gated = async (options, ...content) =>
  (await through(mediaGate({ resize, ...options }), { content })).content;
const hash = (base64) => createHash("sha256").update(base64, "base64").digest("hex");

test("a 20 MiB photo comes out under 1 MB and 2000 px, and the original reads back", async () => {
  const data = await base64Of((await photo(3300, 2200)).png({ compressionLevel: 0 }));
  expect(data.length * 0.75).toBeGreaterThan(20 * 2 ** 20);
  const onServer = pipeline([
    mediaGate({ maxBytes: 1_000_000, maxDimension: 2000, resize, store: memoryStore() }),
  ]);
  const client = await connect(
    { sdk: "v2" },
    () => makeServer({ sdk: "v2" }, { shot: () => ({ content: [image(data)] }) }),
    { onServer },
  );

  const [small, note, link] = (await client.callTool({ name: "shot", arguments: {} })).content;
  expect(small.data.length).toBeLessThan(1_000_000);
  expect(await open(small).metadata()).toMatchObject({ format: "jpeg", width: 2000, height: 1333 });
  expect(note.text).toMatch(
    /^\[image resized: from 3300x2200 .* to 2000x1333 \(image\/jpeg.*multiply coordinates by 1.65 /,
  );
  expect(hash((await client.readResource({ uri: link.uri })).contents[0].blob)).toBe(hash(data));
});

test("an image that fits is not encoded again, even if its label is wrong", async () => {
  const result = { content: [image()] };
  const gate = mediaGate({ resize, maxBytes: 1000, maxDimension: 10, mimeTypes: "image/png" });
  expect(await through(gate, result)).toBe(result);
  expect(await through(gate, { content: [image(PNG, { mimeType: "image/bmp" })] })).toEqual(result);
});

test("a drawing stays a PNG, with its annotations, as a block or as a resource", async () => {
  const fields = { annotations: { audience: ["user"] }, _meta: { a: 1 } };
  const [small, note, resource] = await gated(
    { maxDimension: 100 },
    image(png(400, 200), fields),
    blob({ blob: png(400, 200), mimeType: "image/png" }),
  );
  expect([small, note]).toMatchObject([
    { mimeType: "image/png", ...fields },
    { annotations: fields.annotations },
  ]);
  expect(await open(small).metadata()).toMatchObject({ width: 100, height: 50 });
  expect(resource.resource.blob).toBe(small.data);
});

test("pixels go only when quality alone isn't enough, and each image uses up the total", async () => {
  const picture = image(await base64Of((await photo(600, 400)).png()));
  const content = await gated({ maxBytes: 30_000, maxTotalBytes: 36_000 }, picture, picture);
  const images = content.filter(({ type }) => type === "image");
  expect(images[0].data.length + images[1].data.length).toBeLessThanOrEqual(36_000);
  expect((await open(images[1]).metadata()).width).toBeLessThan((await open(images[0]).metadata()).width);
  expect(await open((await gated({ maxBytes: 200_000 }, picture))[0]).metadata()).toMatchObject({
    width: 600,
  });
});

test("EXIF rotation is applied", async () => {
  const redThenBlue = sharp(Buffer.from([255, 0, 0, 0, 0, 255]), {
    raw: { width: 2, height: 1, channels: 3 },
  }).resize(400, 200, { kernel: "nearest" });
  const [upright, note] = await gated(
    { maxDimension: 100 },
    image(await base64Of(redThenBlue.withMetadata({ orientation: 6 }).jpeg()), { mimeType: "image/jpeg" }),
  );
  expect(note.text).toMatch(/from 200x400 .* to 50x100/);
  const pixels = await open(upright).raw().toBuffer();
  expect([pixels[0] > 200, pixels.at(-1) > 200]).toEqual([true, true]);
});

test.each([
  [undefined, "webp", true],
  [["image/png", "image/jpeg"], "png", true],
  ["image/jpeg", "jpeg", false],
])("transparency is kept where one of %j has it", async (mimeTypes, format, hasAlpha) => {
  const [small] = await gated(
    { maxBytes: 40_000, mimeTypes },
    image(await base64Of((await photo(400, 400, 4)).png())),
  );
  expect(await open(small).metadata()).toMatchObject({ format, hasAlpha });
});

test("an SVG is drawn, and what is clear in it becomes white in a JPEG", async () => {
  const svg = image(
    btoa(
      '<svg xmlns="http://www.w3.org/2000/svg" width="40" height="20"><rect x="20" width="20" height="20"/></svg>',
    ),
    { mimeType: "image/svg+xml" },
  );
  expect(await open((await gated({ mimeTypes: "image/png" }, svg))[0]).metadata()).toMatchObject({
    format: "png",
    width: 40,
    hasAlpha: true,
  });
  expect(
    (
      await open((await gated({ mimeTypes: "image/jpeg" }, svg))[0])
        .raw()
        .toBuffer()
    )[0],
  ).toBeGreaterThan(250);
});

test("the copy in structured content goes, and is not merged back as text", async () => {
  const content = [image(png(400, 200))];
  const result = await through([structuredMerger(), mediaGate({ resize, maxDimension: 100 })], {
    content,
    structuredContent: { content },
  });
  expect(result.content.map(({ type }) => type)).toEqual(["image", "text"]);
  expect(result.structuredContent).toEqual({ content: [image(result.content[1].text)] });
});

function claiming(width, height) {
  const bytes = Buffer.from(png(300, 300), "base64");
  bytes.writeUInt32BE(width, 16);
  bytes.writeUInt32BE(height, 20);
  bytes.writeUInt32BE(crc32(bytes.subarray(12, 29)), 29);
  return bytes.toString("base64");
}

test.each([
  ["corrupt", btoa("no picture".repeat(99)), { maxBytes: 100 }, "it is corrupt or of an unknown format"],
  ["cut off", claiming(300, 900), { maxDimension: 100 }, "it is corrupt or cut off"],
  [
    "over the pixel limit",
    claiming(50_000, 50_000),
    { maxDimension: 100 },
    "its 50000x50000 pixels are over the limit of 100000000",
  ],
  [
    "over a limit of one's own",
    png(20, 20),
    { maxDimension: 16, resize: resize({ maxPixels: 399 }) },
    "over the limit of 399",
  ],
  ["not base64", "?".repeat(200), { maxBytes: 100 }, "its data is not base64"],
  ["given no room", png(300, 300), { maxBytes: 8 }, "too little room"],
  ["of no accepted type", PNG, { mimeTypes: "audio/*" }, "neither PNG, JPEG nor WebP is accepted"],
])(
  "an image that is %s leaves a placeholder that says so, and the rest arrives",
  async (_, data, options, why) => {
    const content = await gated(
      { store: memoryStore(), ...options },
      text("before"),
      image(data),
      text("after"),
    );
    expect(content).toMatchObject([
      text("before"),
      text(expect.stringContaining(why)),
      { type: "resource_link" },
      text("after"),
    ]);
  },
);

test("resizing many images leaves one of libuv's four threads free", async () => {
  const large = await sharp({ create: { width: 5000, height: 5000, channels: 3, background: "teal" } })
    .png()
    .toBuffer();
  const limits = {
    maxBytes: 1e6,
    maxDimension: 2000,
    accepts: () => true,
    signal: new AbortController().signal,
  };
  const resizing = Promise.all(Array.from({ length: 6 }, () => resize().fit(large, limits)));
  let most = 0;
  const watcher = setInterval(() => {
    most = Math.max(most, sharp.counters().process);
  }, 1);
  await resizing.finally(() => clearInterval(watcher));
  expect(most).toBe(3);
});

const svgOf = (attributes, inside) =>
  image(
    Buffer.from(`<svg xmlns="http://www.w3.org/2000/svg" ${attributes}>${inside}</svg>`).toString("base64"),
    { mimeType: "image/svg+xml" },
  );

test("a small drawing is drawn anew at a size that can be read, within the limit", async () => {
  const board = svgOf(
    'width="40mm" height="30mm" viewBox="0 0 40 30"',
    '<rect width="40" height="30" fill="white"/><rect x="10" width="0.1" height="30"/>',
  );
  const [drawn] = await gated({ mimeTypes: "image/png" }, board);
  // Enlarged from 113 pixels, a line of a tenth of a millimetre would be a pale blur.
  expect([(await open(drawn).metadata()).width, (await open(drawn).stats()).channels[0].min]).toEqual([
    1568, 0,
  ]);
  expect(
    (await open((await gated({ mimeTypes: "image/png", maxDimension: 600 }, board))[0]).metadata()).width,
  ).toBe(600);
});

test.each([
  ["it is drawn", resize],
  ["nothing can draw it", undefined],
])("an SVG's words arrive where %s", async (_, resize) => {
  const label =
    '<foreignObject width="90" height="20"><p xmlns="http://www.w3.org/1999/xhtml">Or<b>der</b><br/>placed &amp; paid</p></foreignObject>';
  const chart = svgOf(
    'width="400" height="100"',
    `<style>p { color: red }</style>${label}<text y="50">東京 &#129366;</text>`,
  );
  expect((await gated({ mimeTypes: "image/png", resize }, chart)).at(-1).text).toBe(
    "[The words in that image: Order placed & paid | 東京 🥖]",
  );
});

test("a note names what a conversion has lost", async () => {
  const base = sharp({ create: { width: 300, height: 200, channels: 4, background: "#ff000080" } });
  const still = await base.clone().png().toBuffer();
  const control = Buffer.from("acTL\0\0\0\x02\0\0\0\0", "latin1");
  const sum = Buffer.alloc(4);
  sum.writeUInt32BE(crc32(control));
  const animated = Buffer.concat([
    still.subarray(0, 33),
    Buffer.from([0, 0, 0, 8]),
    control,
    sum,
    still.subarray(33),
  ]);
  const lost = async (block, mimeTypes = "image/png") =>
    /without (.*)\]/.exec((await gated({ mimeTypes, maxDimension: 100 }, block))[1].text)?.[1];
  const of = async (picture) => image(await base64Of(picture));
  expect([
    await lost(image(still.toString("base64"))),
    await lost(image(still.toString("base64")), "image/jpeg"),
    await lost(image(animated.toString("base64"))),
    await lost(await of(base.clone().toColourspace("rgb16").png())),
    await lost(
      await of(
        base
          .clone()
          .withExif({ IFD0: { Make: "Oven" } })
          .png(),
      ),
    ),
    await lost(
      svgOf(
        'width="9" height="9"',
        '<image href="logo.png"/><rect><animate attributeName="x"/></rect><foreignObject/>',
      ),
    ),
  ]).toEqual([
    undefined,
    "its transparency, its finest detail",
    "its animation",
    "its depth of colour past 8 bits",
    "its metadata",
    "its parts in HTML (foreignObject), its animation, the files that it refers to",
  ]);
});

test.each([
  ["shrunk", { maxDimension: 50 }, {}],
  ["withheld", { maxDimension: 50, resize: undefined }, {}],
  ["converted", { mimeTypes: ["image/jpeg"] }, {}],
  ["relabelled", { mimeTypes: ["image/png"] }, { mimeType: "image/bmp" }],
])("the reason says that an image was %s", async (action, options, fields) => {
  const records = [];
  const stages = [callLog((record) => records.push(record)), mediaGate({ resize, ...options })];
  await pipeline(stages).run({ name: "a" }, () => ({ content: [image(png(100, 100), fields)] }));
  expect(records[0].changes[0].reason).toMatch(new RegExp(`^image ${action}: `));
});
