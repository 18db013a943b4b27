// What `mediaGate` adds to the time that sharp takes to shrink an image.

import { pipeline } from "@toolpipe/core";
import { mediaGate } from "@toolpipe/media-gate";
import { resize } from "@toolpipe/media-gate/sharp";
import sharp, { type Sharp } from "sharp";
import { photo } from "./inputs.js";
import { compare, type Row } from "./measure.js";

const pipe = pipeline([mediaGate({ maxBytes: 1_000_000, maxDimension: 2000, resize })]);

/**
 * The gate and plain sharp both convert base64 to base64. Plain sharp is told the output format, which the
 * gate has to find.
 */
async function row(kind: string, source: Sharp, encode: (image: Sharp) => Sharp): Promise<Row> {
  const data = (await source.toBuffer()).toString("base64");
  const bare = async (): Promise<string> =>
    (
      await encode(sharp(Buffer.from(data, "base64")).resize(2000, 2000, { fit: "inside" })).toBuffer()
    ).toString("base64");
  const gated = () => pipe.transform({ content: [{ type: "image", data, mimeType: "image/png" }] });
  const [block] = (await gated()).content;
  if (block?.type !== "image" || Math.abs(block.data.length / (await bare()).length - 1) > 0.1) {
    throw new Error(`The gate and bare sharp make different images of ${kind}`);
  }
  return compare(`resize ${kind}, against bare sharp`, gated, bare, 1.2);
}

export async function run(): Promise<Row[]> {
  const lines = Array.from(
    { length: 400 },
    (_, n) => `<rect x="40" y="${n * 22}" width="${300 + ((n * 337) % 900)}" height="9"/>`,
  );
  const page = sharp(
    Buffer.from(`<svg xmlns="http://www.w3.org/2000/svg" width="1280" height="9000">${lines.join("")}</svg>`),
  );
  return [
    await row("a 20 MiB photo", (await photo(3300, 2200)).png({ compressionLevel: 0 }), (image) =>
      image.jpeg({ quality: 85 }),
    ),
    await row("a page of 1280 × 9000", page.flatten({ background: "white" }).png(), (image) => image.png()),
  ];
}
