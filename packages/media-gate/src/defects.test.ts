import { toAnthropic } from "@toolpipe/agents/anthropic";
import { file, pdf, saved } from "@toolpipe/fixtures/documents";
import { through } from "@toolpipe/fixtures/helpers";
import { photo } from "@toolpipe/fixtures/pictures";
import { mediaGate } from "@toolpipe/media-gate";
import { describe, expect, test } from "vitest";

const gate = mediaGate({ mimeTypes: ["image/*", "application/pdf"] });
const picture = await photo(120, 90);
const encoded = (format) => picture.clone()[format]().toBuffer();
const jpeg = await encoded("jpeg");
/** A camera puts a small JPEG, with an end of its own, into a segment of the large one. */
const withThumbnail = Buffer.concat([
  jpeg.subarray(0, 2),
  Buffer.from("ffe10008ffd8ffd90000", "hex"),
  jpeg.subarray(2),
]);

const blockOf = (mimeType, data) =>
  mimeType === "application/pdf"
    ? { type: "resource", resource: { uri: "file:///a", mimeType, blob: data } }
    : { type: "image", mimeType, data };

describe.each([
  ["image/png", await encoded("png")],
  ["image/jpeg", withThumbnail],
  ["image/gif", await encoded("gif")],
  ["image/webp", await encoded("webp")],
  ["application/pdf", await pdf(["Rye", "Spelt"])],
  ["application/pdf", saved("statement.libreoffice.pdf")],
])("%s (%#)", (mimeType, bytes) => {
  const whole = bytes.toString("base64");

  test.each([
    ["as it is", whole],
    ["in lines", whole.replace(/.{76}/g, "$&\r\n")],
    ["without padding", whole.replaceAll("=", "")],
    [
      "with other bytes after its end",
      Buffer.concat([bytes, Buffer.alloc(5000, "video")]).toString("base64"),
    ],
  ])("passes %s", async (_, data) => {
    const result = { content: [blockOf(mimeType, data)] };
    expect(await through(gate, result)).toBe(result);
  });

  test.each([
    ["a tenth of it", bytes.subarray(0, bytes.length / 10), "cut off"],
    ["half of it", bytes.subarray(0, bytes.length / 2), "cut off"],
    ["an error in its place", Buffer.from('{"error":"no such file"}'), "not of that type"],
  ])("%s leaves a placeholder, unless any type is accepted", async (_, broken, reason) => {
    const result = { content: [blockOf(mimeType, broken.toString("base64"))] };
    expect((await through(gate, result)).content[0].text).toContain(reason);
    expect(toAnthropic(result, { id: "t" }).content).toEqual([
      { type: "text", text: expect.stringContaining(reason) },
    ]);
    expect(await through(mediaGate(), result)).toBe(result);
  });
});

test("a PDF may have some bytes before its header", async () => {
  const result = {
    content: [file("a", Buffer.concat([Buffer.from("\r\n"), await pdf(["Rye"])]), "application/pdf")],
  };
  expect(await through(gate, result)).toBe(result);
});

test("a text that mentions a PDF's header is no broken PDF", async () => {
  const result = { content: [file("a.txt", "A PDF opens with %PDF-1.7.", "text/plain")] };
  expect(await through(mediaGate({ mimeTypes: "text/*" }), result)).toBe(result);
});
