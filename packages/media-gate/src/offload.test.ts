import { createMcpHandler } from "@modelcontextprotocol/server";
import { pipeline } from "@toolpipe/core";
import { connect, httpTransport, listen, makeClient } from "@toolpipe/fixtures/connect";
import { scratch, through } from "@toolpipe/fixtures/helpers";
import { base64Of, photo } from "@toolpipe/fixtures/pictures";
import { image, PNG, png, RICH, text } from "@toolpipe/fixtures/results";
import { makeServer } from "@toolpipe/fixtures/servers";
import { mediaGate } from "@toolpipe/media-gate";
import { fileStore, memoryStore } from "@toolpipe/store";
import { s3Store } from "@toolpipe/store/s3";
import { describe, expect, onTestFinished, test, vi } from "vitest";

const BIG = png(4, 4, 5000);
const tools = { shot: () => ({ content: [text("The shop"), image(BIG, { annotations: { priority: 1 } })] }) };
const shoot = async (client) => (await client.callTool({ name: "shot", arguments: {} })).content;

describe.each([
  { sdk: "v1", position: "onServer" },
  { sdk: "v1", position: "onClient" },
  { sdk: "v2", position: "onServer", era: 2026, transport: "createMcpHandler" },
])("$sdk $position, on a server without resources", (cell) => {
  async function open(stores, onError = () => {}) {
    const pipe = pipeline(
      [stores].flat().map((store) => mediaGate({ maxBytes: 1000, store })),
      { onError },
    );
    const client = await connect(cell, () => makeServer(cell, tools), { [cell.position]: pipe });
    onTestFinished(() => client.close());
    return client;
  }

  test("a withheld payload is linked and reads back, also past another gate's store", async () => {
    const client = await open([memoryStore(), memoryStore()]);
    const [, note, link] = await shoot(client);
    expect(link).toEqual({
      type: "resource_link",
      uri: expect.any(String),
      name: "original image",
      mimeType: "image/png",
      size: atob(BIG).length,
      annotations: { priority: 1 },
    });
    expect(note.text).toContain(`the original is the resource ${link.uri}]`);
    expect((await client.readResource({ uri: link.uri })).contents).toEqual([
      { uri: link.uri, mimeType: "image/png", blob: BIG },
    ]);
  });

  test("an expired link says so", async () => {
    const client = await open(memoryStore({ ttlMs: 60_000 }));
    const { uri } = (await shoot(client)).at(-1);
    vi.setSystemTime(Date.now() + 60_001);
    onTestFinished(() => vi.useRealTimers());
    await expect(client.readResource({ uri })).rejects.toThrow("The link has expired");
  });

  test("a store that is down says so, and the rest arrives", async () => {
    const { url, close } = await listen(() => {});
    await close();
    const onError = vi.fn();
    const settings = {
      endpoint: url.origin,
      region: "a",
      forcePathStyle: true,
      maxAttempts: 1,
      credentials: { accessKeyId: "a", secretAccessKey: "b" },
    };
    const client = await open(s3Store({ bucket: "b", client: settings }), onError);
    expect(await shoot(client)).toMatchObject([
      text("The shop"),
      text(expect.stringMatching(/could not be kept, as the store is unavailable\]$/)),
    ]);
    await expect(client.readResource({ uri: "toolpipe://store/a" })).rejects.toThrow(
      "can't be read now: the store is unavailable",
    );
    expect(onError.mock.calls[0]).toMatchObject([
      { code: "ECONNREFUSED" },
      { middleware: "mediaGate", tool: "shot" },
    ]);
  });
});

test("a store's failure shows no path to the peer", async () => {
  const failing = {
    put: () => Promise.reject(new Error("EACCES: /srv/payloads")),
    get: async () => undefined,
  };
  const gated = (store) =>
    pipeline([mediaGate({ maxBytes: 1, store })], { onError() {} }).transform({ content: [image()] });
  expect(JSON.stringify(await gated(failing))).toMatch(
    /ask for a smaller one; the original could not be kept, as the store is unavailable\]"/,
  );
  expect(JSON.stringify(await gated(memoryStore({ maxBytes: 10 })))).toContain(
    "it is too large for the store",
  );
});

test("a link is for the caller that it was made for", async () => {
  const pipe = pipeline([mediaGate({ maxBytes: 1000, store: memoryStore() })]);
  const cell = { sdk: "v2", era: 2026 };
  const handler = createMcpHandler(() => pipe.attach(makeServer(cell, tools)));
  async function as(token, sub, clientId = "app") {
    const authInfo = token && { token, clientId, scopes: [], extra: { sub } };
    const client = makeClient(cell);
    await client.connect(
      httpTransport(cell, new URL("http://127.0.0.1/mcp"), {
        fetch: (url, init) => handler.fetch(new Request(url, init), { authInfo }),
      }),
    );
    return client;
  }
  const readers = await Promise.all([
    as("t1", "ann"),
    as("refreshed", "ann"),
    as("t2", "bob"),
    as("t3", "ann", "other app"),
    as("t4"),
    as("t5"),
    as(),
  ]);
  const whoReads = async (maker) => {
    const { uri } = (await shoot(maker)).at(-1);
    return Promise.all(
      readers.map((client) =>
        client.readResource({ uri }).then(
          () => 1,
          () => 0,
        ),
      ),
    );
  };
  expect(await whoReads(readers[0])).toEqual([1, 1, 0, 0, 0, 0, 0]);
  expect(await whoReads(readers[4])).toEqual([0, 0, 0, 0, 1, 0, 0]);
});

test("summary links each payload, unless the peer knows no links", async () => {
  const gate = mediaGate({ mode: "summary", store: memoryStore() });
  const links = async (protocolVersion) =>
    (await through(gate, RICH, { protocolVersion })).content.filter(({ uri }) =>
      uri?.startsWith("toolpipe:"),
    );
  expect((await links("2025-06-18")).map(({ mimeType }) => mimeType)).toEqual([
    "image/png",
    "audio/wav",
    "application/pdf",
  ]);
  expect(await links("2025-03-26")).toEqual([]);
});

describe("extract", () => {
  test.each(["png", "jpeg", "gif", "webp"])(
    "finds a whole %s in prose, and leaves the start of one",
    async (format) => {
      const data = await base64Of((await photo(40, 40)).toFormat(format));
      const [said, ...blocks] = await extracted([text(`Shot:${data}, at noon`)]);
      expect([said.text.replace(/\[.*\]/, ""), blocks]).toEqual([
        "Shot:, at noon",
        [image(data, { mimeType: `image/${format}` })],
      ]);
      const start = data.slice(0, 200);
      const cutOff = [
        text(`${start}…`),
        text(`"${start}"`),
        text(`<img src="data:image/${format};base64,${start}`),
      ];
      expect(await extracted(cutOff)).toEqual(cutOff);
    },
  );

  test("lifts no more than maxExtracted, and all copies of those", async () => {
    const [said, ...blocks] = await extracted([text(`${png(1)} ${png(2)} ${png(1)}`)], { maxExtracted: 1 });
    expect([said.text.replace(/\[.*?\]/g, ""), blocks]).toEqual([` ${png(2)} `, [image(png(1))]]);
  });

  const note = `[image withheld: image/png, ${PNG.length} bytes, sent as a block of its own]`;
  const extracted = async (content, options) =>
    (await through(mediaGate({ extract: true, ...options }), { content })).content;

  test("lifts images out of JSON, and leaves its layout and digits alone", async () => {
    const json = (shot) =>
      `\`\`\`json\n{ "id": 9007199254740993, "a": "${shot}",\n  "b": ["${shot}"] }\n\`\`\``;
    const annotations = { priority: 1 };
    expect(await extracted([text(json(PNG.replaceAll("/", "\\/")), { annotations })])).toEqual([
      text(json(note), { annotations }),
      image(PNG, { annotations }),
    ]);
  });

  test("finds data: URLs, and JSON inside JSON", async () => {
    expect(await extracted([text(`![shop](data:image/png;base64,${PNG})`)])).toEqual([
      text(`![shop](${note})`),
      image(),
    ]);
    const nested = (shot) => JSON.stringify({ body: JSON.stringify({ shot }) });
    expect(await extracted([text(nested(PNG))])).toEqual([text(nested(note)), image()]);
  });

  test("adds no second block for an image, and gates the one that it adds", async () => {
    expect(await extracted([text(`["${PNG}"]`), image()])).toEqual([text(`["${note}"]`), image()]);
    expect((await extracted([text(`["${PNG}"]`)], { maxBytes: 1 }))[1].text).toContain("over the limit");
  });

  test("leaves other base64 where it is", async () => {
    const result = { content: [text(JSON.stringify({ token: btoa("a secret".repeat(999)) }))] };
    expect(await through(mediaGate({ extract: true }), result)).toBe(result);
  });
});

test.each([
  ["memoryStore", async (options) => memoryStore(options)],
  ["fileStore", async (options) => fileStore({ directory: await scratch(onTestFinished), ...options })],
])("a result that fills its %s has no dead link, and says what was not kept", async (_, make) => {
  const store = await make({ maxBytes: 4000 });
  const pipe = pipeline([mediaGate({ maxBytes: 1, store })], { onError() {} });
  // The second result makes room by forgetting the first.
  for (const _ of [1, 2]) {
    const { content } = await pipe.transform({
      content: Array.from({ length: 8 }, (_, n) => image(png(n + 1, 1, 1000))),
    });
    const ids = content.flatMap(({ uri }) => uri?.split("/").at(-1) ?? []);
    expect(await Promise.all(ids.map((id) => store.has(id)))).toEqual([true, true, true]);
    expect(
      content.filter(({ text }) => text?.endsWith("could not be kept, as this result has filled the store]")),
    ).toHaveLength(5);
  }
});
