import { createHash } from "node:crypto";
import { pipeline } from "@toolpipe/core";
import { connect } from "@toolpipe/fixtures/connect";
import { through } from "@toolpipe/fixtures/helpers";
import { audio, blob, image, PDF, PNG, png, RICH, text } from "@toolpipe/fixtures/results";
import { makeServer } from "@toolpipe/fixtures/servers";
import { mediaGate } from "@toolpipe/media-gate";
import { describe, expect, onTestFinished, test, vi } from "vitest";

const gated = async (options, content) => (await through(mediaGate(options), { content })).content;
const types = async (options, content) => (await gated(options, content)).map(({ type }) => type);

test("passes everything by default", async () => {
  expect(await through(mediaGate(), RICH)).toBe(RICH);
});

test("maxResultBytes withholds large images even if their placeholders fill the limit", async () => {
  const large = Array.from({ length: 14 }, () => image(png(8, 8, 100_000)));
  expect(await types({ maxResultBytes: 10_000 }, large)).not.toContain("image");
  // A placeholder would be longer than one of these.
  const tiny = Array.from({ length: 200 }, () => image(PNG));
  expect(await gated({ maxResultBytes: 10_000 }, tiny)).toEqual(tiny);
});

test("summary describes each payload, and keeps annotations and _meta", async () => {
  const { content } = await through(mediaGate({ mode: "summary" }), RICH);
  const why = "media is only summarised here";
  expect(content).toEqual([
    RICH.content[0],
    text(`[image withheld: image/png, ${PNG.length} bytes, ${why}]`, {
      annotations: { audience: ["user"] },
      _meta: { "com.example/camera": 2 },
    }),
    text(`[audio withheld: audio/wav, 64 bytes, ${why}]`, { annotations: { priority: 0.5 } }),
    RICH.content[3],
    RICH.content[4],
    text(`[resource withheld: application/pdf, ${PDF.length} bytes, file:///menu.pdf, ${why}]`, {
      annotations: { priority: 1 },
      _meta: { pages: 1 },
    }),
  ]);
});

describe("limits", () => {
  test("maxBytes counts the base64", async () => {
    expect(await types({ maxBytes: PNG.length }, [image()])).toEqual(["image"]);
    expect((await gated({ maxBytes: PNG.length - 1 }, [image()]))[0].text).toContain(
      `over the limit of ${PNG.length - 1} bytes`,
    );
  });

  test("maxTotalBytes serves earlier blocks first, and a later one that still fits", async () => {
    const content = [image(), image(png(1, 1, 500)), audio(), audio()];
    expect(await types({ maxTotalBytes: PNG.length + 64 }, content)).toEqual([
      "image",
      "text",
      "audio",
      "text",
    ]);
  });

  test("maxDimension reads the header, also behind 100 KB of JPEG metadata", async () => {
    const segment = Buffer.concat([Buffer.from([0xff, 0xe1, 0xc3, 0x52]), Buffer.alloc(50_000)]);
    const frame = Buffer.from([0xff, 0xc0, 0, 11, 8, 0, 10, 0x01, 0x2d, 1, 1, 0x11, 0]);
    const jpeg = Buffer.concat([Buffer.from([0xff, 0xd8]), segment, segment, frame]).toString("base64");
    const content = [
      image(png(300, 2)),
      image(png(2, 301)),
      blob({ blob: png(301, 1) }),
      image(jpeg),
      image("AAAA"),
    ];
    const result = await gated({ maxDimension: 300 }, content);
    expect(result.map((block) => block.text?.match(/\d+x\d+/)[0])).toEqual([
      undefined,
      "2x301",
      "301x1",
      "301x10",
      undefined,
    ]);
  });

  test("mimeTypes goes by the bytes and by the label", async () => {
    const svg = image(btoa('<svg xmlns="http://www.w3.org/2000/svg"/>'));
    const content = [
      image(),
      audio(),
      svg,
      image(PNG, { mimeType: "IMAGE/PNG; q=1" }),
      image(PNG, { mimeType: "image/bmp" }),
      blob({ mimeType: undefined }),
    ];
    const result = await gated({ mimeTypes: ["image/png", "*/pdf"] }, content);
    expect(result.map(({ type }) => type)).toEqual(["image", "text", "text", "image", "text", "resource"]);
    expect(result[2].text).toMatch(/image\/svg\+xml.*ask for image\/png or \*\/pdf/);
  });
});

describe("copies of a withheld payload", () => {
  const structuredContent = { shot: { data: PNG }, url: `data:image/png;base64,${PNG}`, other: { n: 1 } };
  const result = { content: [image(), text(JSON.stringify(structuredContent))], structuredContent };

  test("are replaced in structured content and in text, which stays its JSON", async () => {
    const { content, structuredContent: after } = await through(mediaGate({ maxBytes: 1 }), result);
    expect(after).toEqual({
      shot: { data: content[0].text },
      url: `data:image/png;base64,${content[0].text}`,
      other: { n: 1 },
    });
    expect(after.other).toBe(structuredContent.other);
    expect(JSON.parse(content[1].text)).toEqual(after);
  });

  test.each(["v1", "v2"])("still satisfy a schema that demands base64 (%s)", async (sdk) => {
    const outputSchema = { type: "object", properties: { data: { type: "string", format: "byte" } } };
    const shot = Object.assign(() => ({ content: [image()], structuredContent: { data: PNG } }), {
      definition: { outputSchema },
    });
    const client = await connect({ sdk }, () => makeServer({ sdk, api: "Server" }, { shot }), {
      onClient: pipeline([mediaGate({ maxBytes: 1 })]),
    });
    await client.listTools();
    expect((await client.callTool({ name: "shot" })).structuredContent).toEqual({ data: "withheld" });
  });
});

describe.each([
  { sdk: "v1", api: "Server", position: "onClient" },
  { sdk: "v2", api: "Server", position: "onServer", era: 2026, transport: "createMcpHandler" },
])("the per-call argument, $position", (cell) => {
  async function open(options) {
    const shot = vi.fn(() => ({ content: [image(), image(png(1, 1, 500))] }));
    const ownSchema = {
      type: "object",
      allOf: [{ $ref: "#/$defs/base" }],
      $defs: { base: { properties: { include_media: { type: "string" } } } },
    };
    const own = Object.assign(
      vi.fn(() => ({ content: [image()] })),
      { definition: { inputSchema: ownSchema } },
    );
    const pipe = pipeline([mediaGate({ argument: "include_media", maxBytes: 200, ...options })]);
    const client = await connect(cell, () => makeServer(cell, { shot, own }), { [cell.position]: pipe });
    onTestFinished(() => client.close());
    const call = async (name, include_media) =>
      (await client.callTool({ name, arguments: { n: 1, include_media } })).content;
    return { client, call, shot, own, ownSchema };
  }

  test("is listed, taken out of the call, and lifts no limit", async () => {
    const { client, call, shot } = await open({ mode: "summary" });
    expect((await client.listTools()).tools[0].inputSchema.properties.include_media.type).toBe("boolean");
    expect(await call("shot", true)).toEqual([image(), text(expect.stringContaining("over the limit"))]);
    expect(shot.mock.calls[0][0]).toEqual({ n: 1 });
    for (const value of [undefined, null, false])
      expect((await call("shot", value))[0].text).toContain("call again with include_media: true");
  });

  test("can ask for a summary, and must be a boolean", async () => {
    const { call, shot } = await open();
    expect((await call("shot", false))[0].type).toBe("text");
    expect(await call("shot", "no")).toEqual([
      text("include_media must be true or false. The tool did not run."),
    ]);
    expect(shot).toHaveBeenCalledOnce();
  });

  test("never shadows a tool's own", async () => {
    const { client, call, own, ownSchema } = await open();
    expect(await call("own", false)).toEqual([image()]);
    expect(own.mock.calls[0][0]).toEqual({ n: 1, include_media: false });
    expect((await client.listTools()).tools[1].inputSchema).toEqual(ownSchema);
  });
});

test.each([
  [{ maxBytes: "1MB" }, 'option "maxBytes" takes a whole number from 0 up, or Infinity, but got "1MB"'],
  [{ mode: "drop" }, 'option "mode" takes one of "pass", "summary"'],
  [{ mimeTypes: [1] }, 'option "mimeTypes" takes a glob'],
  [{ maxSize: 1 }, 'unknown option "maxSize"'],
])("%j is refused", (options, message) => {
  expect(() => mediaGate(options)).toThrow(`mediaGate: ${message}`);
});

describe("no copy of a withheld image survives", () => {
  const noisy = (seed) =>
    Buffer.concat([
      Buffer.from(PNG, "base64"),
      ...Array.from({ length: 20 }, (_, n) => createHash("sha256").update(`${seed} ${n}`).digest()),
    ]).toString("base64");
  const DATA = noisy(0);
  const stretchesOf = (data) => data.slice(100).match(/[A-Za-z0-9]{12}/g);
  const survivors = (result, data) =>
    stretchesOf(data).filter((stretch) => JSON.stringify(result).includes(stretch));
  const embedded = (body) => ({ type: "resource", resource: { uri: "file:///page.html", text: body } });

  test.each([
    ["in an embedded text", embedded(`<img src="data:image/png;base64,${DATA}"> The shop`)],
    ["as a link", { type: "resource_link", uri: `data:image/png;base64,${DATA}`, name: "The shop" }],
    [
      "in a link's description",
      { type: "resource_link", uri: "file:///a.png", name: "The shop", description: DATA },
    ],
    ["in a block of an unknown type", { type: "gallery", title: "The shop", pictures: [DATA] }],
    ["with its slashes escaped", text(`{"shot":"${DATA.replaceAll("/", "\\/")}","of":"The shop"}`)],
    ["with its plus signs escaped", text(`{"shot":"${DATA.replaceAll("+", "\\u002B")}","of":"The shop"}`)],
    ["in lines", text(`${DATA.replace(/.{76}/g, "$&\r\n")}\r\nThe shop`)],
    ["as base64url", text(`${Buffer.from(DATA, "base64").toString("base64url")} The shop`)],
  ])("%s", async (name, block) => {
    const after = await through(mediaGate({ maxBytes: 1 }), { content: [image(DATA), block] });
    expect(survivors(after, DATA)).toEqual([]);
    expect(JSON.stringify(after.content[1])).toMatch(
      name === "as a link" ? /image withheld/ : /(?=.*image withheld).*The shop/,
    );
  });

  test("among very many, while those of an image that passes stay", async () => {
    const all = Array.from({ length: 40 }, (_, n) => noisy(n));
    const json = JSON.stringify(all.map((data) => `shot:\n${data}`)).replaceAll("/", "\\/");
    const after = await through(mediaGate({ maxTotalBytes: DATA.length }), {
      content: [text(json), ...all.map((data) => image(data))],
    });
    expect(JSON.parse(after.content[0].text).map((each) => each.slice(0, 21))).toEqual([
      `shot:\n${DATA.slice(0, 15)}`,
      ...Array(39).fill("shot:\n[image withheld"),
    ]);
  });

  test("and where the schema allows no stand-in, the result is an error that says that the tool ran", async () => {
    const tools = [{ name: "tool", outputSchema: { properties: { shot: { pattern: "^iVBOR" } } } }];
    const after = await through(
      mediaGate({ maxBytes: 1 }),
      { content: [image(DATA)], structuredContent: { shot: DATA, n: 7 } },
      { tools },
    );
    expect([survivors(after, DATA), after.structuredContent, after.isError]).toEqual([[], undefined, true]);
    expect(after.content.slice(1).map((block) => block.text)).toEqual([
      expect.stringContaining('"n":7'),
      expect.stringContaining("The tool ran"),
    ]);
  });
});
