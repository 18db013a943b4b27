import { Client } from "@modelcontextprotocol/client";
import { pipeline } from "@toolpipe/core";
import { metaTools, unwrapResult, wrapResult } from "@toolpipe/envelope";
import { connect, httpHandler, httpTransport, listen } from "@toolpipe/fixtures/connect";
import { through } from "@toolpipe/fixtures/helpers";
import { HOST_RESULTS, hostTools, LONG, PICTURE } from "@toolpipe/fixtures/host-results";
import { blob, deepFreeze, image, MALFORMED, png, RICH, text } from "@toolpipe/fixtures/results";
import { scriptedServer } from "@toolpipe/fixtures/scripted";
import { makeServer } from "@toolpipe/fixtures/servers";
import { forHost, hostProfiles, lossesOn } from "@toolpipe/hosts";
import { resize } from "@toolpipe/media-gate/sharp";
import { describe, expect, onTestFinished, test } from "vitest";

const SVG = Buffer.from('<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"/>').toString("base64");
const copied = (data) => ({ content: [image(data)], structuredContent: { content: [image(data)] } });
const RESULTS = deepFreeze({
  ...HOST_RESULTS,
  rich: RICH,
  rich_error: { ...RICH, isError: true },
  svg: { content: [image(SVG, { mimeType: "image/svg+xml" })], structuredContent: { a: 1 } },
  buried: { content: [], structuredContent: { shot: PICTURE } },
  copied: copied(PICTURE),
  unlabelled: { content: [blob({ mimeType: undefined })] },
  long_error: { content: [text('"\n'.repeat(15_000))], isError: true },
  large_copy: copied(png(8, 8, 900_000)),
  huge_image: { content: [image(png(8, 8, 9_000_000))], structuredContent: { a: 1 } },
  long_data: { content: [text("Rows")], structuredContent: { rows: LONG.split("\n") } },
  long_embedded: { content: Array(300).fill(blob({ blob: undefined, text: "x".repeat(300) })) },
});
const asking = (name) => ({ clientInfo: { name, version: "1" } });
const types = ({ content }) => content.map(({ type }) => type);
const CODEX = "codex-mcp-client";
const GEMINI = "gemini-cli-mcp-client";

describe.each(Object.entries(hostProfiles))("%s", (name, host) => {
  const client = host.clients[0].replace("*", "");

  test("loses nothing of an adapted result, and gets one that it reads whole as the same object", async () => {
    for (const [label, result] of Object.entries(RESULTS)) {
      const adapted = await through(forHost(), result, asking(client));
      // What was cut is for read_result to give.
      const isCut = JSON.stringify(adapted.content.at(-1) ?? "").includes("Go on with read_result");
      const losses = lossesOn(host, adapted).filter(
        (loss) => !(isCut && loss === "drops the structured content"),
      );
      expect([label, losses]).toEqual([label, []]);
      expect(adapted.isError).toBe(result.isError);
    }
    const withImage = host.showsJson ? [] : [{ content: [text("Rye"), image()], _meta: { a: 1 } }];
    for (const result of [...withImage, HOST_RESULTS.for_the_user]) {
      expect(await through(forHost(name), result)).toBe(result);
    }
  });

  test("passes on structured content that is nested too deep to be written", async () => {
    const structuredContent = JSON.parse(`{"a":${"[".repeat(10_000)}${"]".repeat(10_000)}}`);
    const result = await through(forHost(name), { content: [text("Deep"), image()], structuredContent });
    expect(result.structuredContent === structuredContent).toBe(true);
  });

  test("survives malformed results", async () => {
    for (const result of MALFORMED)
      expect((await through(forHost(name), result)).content ?? []).toBeInstanceOf(Array);
  });
});

test.each([
  ["codex-cli", ["data_twice", "data_alone", "json_array", "annotated"]],
  ["gemini-cli", ["data_twice", "error_and_data", "embedded_image", "embedded_pdf", "link", "annotated"]],
  ["claude-code", ["image_and_data", "link", "embedded_text", "embedded_pdf", "audio", "error_with_image"]],
  ["copilot-cli", ["text_and_data", "data_alone", "embedded_pdf"]],
  ["qwen-code", ["text_and_data", "image_and_data", "link", "error_with_image"]],
  ["cline-cli", ["text_and_data", "data_alone", "error_and_data"]],
  ["vscode", ["image_and_data", "data_twice", "link"]],
])("%s gets %j untouched", async (name, labels) => {
  for (const label of labels) {
    expect(await through(forHost(name), RESULTS[label])).toBe(RESULTS[label]);
    expect(lossesOn(hostProfiles[name], RESULTS[label])).toEqual([]);
  }
});

test.each([
  ["codex-cli", "image_and_data", "drops an image for the structured content"],
  ["codex-cli", "embedded_image", "puts an embedded image into text, as base64"],
  ["codex-cli", "link", "shows _meta to the model"],
  ["gemini-cli", "data_alone", "drops the structured content"],
  ["gemini-cli", "json_array", "fails the call, as the first text is JSON but no object"],
  ["gemini-cli", "long", "cuts the text, at 65536 bytes"],
  ["gemini-cli", "long_error", "cuts the text, at 40000 characters"],
  ["codex-cli", "error_with_image", "doesn't tell the model that it is an error"],
  ["vscode", "audio", "drops audio"],
  ["vscode", "long", "cuts the text, at 8192 characters"],
  ["claude-code", "error_and_data", "drops the structured content"],
  ["claude-desktop", "svg", 'passes on an image of the type "image/svg+xml", which the model refuses'],
  ["claude-desktop", "large_copy", "refuses a result of over 1048576 bytes"],
  ["cline-cli", "data_twice", "shows the structured content twice"],
  ["opencode", "error_with_image", "drops an image"],
  ["opencode", "long", "cuts the text, at 51200 bytes"],
  ["claude-code", "long_error", "cuts the text, at 10000 characters"],
  ["continue-cli", "annotated", "shows _meta to the model"],
  ["kiro", "link", "fails the call on a link"],
])("%s, given %s, %s", (name, label, loss) => {
  expect(lossesOn(hostProfiles[name], RESULTS[label])).toEqual([loss]);
});

test("a converted block keeps its URI, its annotations and its _meta", async () => {
  const fields = { annotations: { audience: ["user"] }, _meta: { a: 1 } };
  const content = [
    blob({ uri: "file:///a.png", mimeType: "image/png", blob: PICTURE }, fields),
    {
      type: "resource_link",
      uri: "file:///b.csv",
      name: "Prices",
      size: 9,
      description: "By kind",
      ...fields,
    },
    { type: "resource_link", uri: `data:image/png;base64,${PICTURE}`, name: "Shot" },
  ];
  expect((await through(forHost("codex-cli"), { content })).content).toEqual([
    image(PICTURE, fields),
    text("[image: file:///a.png]", fields),
    text("[link: file:///b.csv (Prices, 9 bytes) By kind]", fields),
    image(PICTURE),
    text("[image: Shot]"),
  ]);
});

test("a host that hides structured content keeps it, and its text is cut once", async () => {
  const { content, structuredContent } = await through(forHost("gemini-cli"), RESULTS.long_data);
  expect(structuredContent).toBe(RESULTS.long_data.structuredContent);
  expect(content.map(({ text }) => text.slice(0, 5))).toEqual(["Rows", '{"row', "[Cut "]);
});

test.each(["codex-cli", "gemini-cli"])(
  "%s gets a payload of the structured content as a block, not in its text copy",
  async (name) => {
    const structuredContent = { page: 1, shot: PICTURE };
    const { content } = await through(forHost(name), {
      content: [text(JSON.stringify(structuredContent))],
      structuredContent,
    });
    expect(content).toEqual([
      text(expect.stringMatching(/^{"page":1,"shot":"\[image withheld[^"]*"}$/)),
      image(PICTURE),
      expect.objectContaining({ text: expect.stringContaining("as the tool sent it, call read_result") }),
    ]);
    const envelope = await through(forHost(name), wrapResult(copied(PICTURE)));
    expect(types(envelope)).toEqual(["text", "image", "text"]);
    expect(envelope.content[0].text).not.toContain(PICTURE);
  },
);

test("with resize, an image that a host would refuse arrives converted or shrunk", async () => {
  expect((await through(forHost("claude-desktop", { resize }), RESULTS.svg)).content[0].mimeType).toBe(
    "image/png",
  );
  const shrunk = await through(forHost("claude-desktop", { resize }), RESULTS.huge_image);
  expect(types(shrunk)[0]).toBe("image");
  const once = await through(forHost("claude-desktop"), copied(png(8, 8, 600_000)));
  expect([types(once), once.structuredContent]).toEqual([["image"], undefined]);
});

test("no link to an original reaches a host that would fetch it, or fail on it", async () => {
  for (const name of ["vscode", "kiro"]) {
    expect(new Set(types(await through(forHost(name), RESULTS.huge_image)))).toEqual(new Set(["text"]));
  }
});

test("an unknown host gets the structured content as text only where there is no other", async () => {
  for (const caller of [{}, asking("my-agent"), asking(7)]) {
    expect(await through(forHost(), RESULTS.text_and_data, caller)).toBe(RESULTS.text_and_data);
    expect(await through(forHost(), RESULTS.long, caller)).toBe(RESULTS.long);
    expect(types(await through(forHost(), RESULTS.data_alone, caller))).toEqual(["text"]);
  }
});

test("rows can be added and overridden", async () => {
  const profiles = { mine: { link: "drops" }, "codex-cli": { maxTextBytes: Infinity } };
  expect(types(await through(forHost(undefined, { profiles }), RESULTS.link, asking("Mine")))).toEqual([
    "text",
  ]);
  expect(await through(forHost("codex-cli", { profiles }), RESULTS.long)).toBe(RESULTS.long);
  expect(types(await through(forHost("codex-cli", { profiles }), RESULTS.link))).toEqual(["text"]);
  expect(() => forHost("codex")).toThrow('takes one of "codex-cli"');
  expect(() => forHost(undefined, { profiles: { mine: { show: "both" } } })).toThrow(
    'profile "mine": unknown option "show"',
  );
});

test("a draft-07 $schema leaves the listing", async () => {
  const outputSchema = { $schema: "http://json-schema.org/draft-07/schema#", type: "object" };
  const tools = { a: Object.assign(() => {}, { definition: { outputSchema } }) };
  const onServer = forHost("mine", { profiles: { mine: { rejectsDraft07: true } } });
  const client = await connect({ sdk: "v2" }, () => makeServer({ sdk: "v2", api: "Server" }, tools), {
    onServer,
  });
  onTestFinished(() => client.close());
  expect((await client.listTools()).tools[0].outputSchema).toEqual({ type: "object" });
});

describe.each([
  ["sessions", "http", {}],
  ["the stateless era", "createMcpHandler", { versionNegotiation: { mode: "auto" } }],
])("one HTTP server, on %s,", (_, transport, options) => {
  async function clientsOf(pipe) {
    const factory = () => pipe.attach(makeServer({ sdk: "v2", api: "Server", pageSize: 100 }, hostTools));
    const { url, close } = await listen(httpHandler({ sdk: "v2", transport }, factory));
    onTestFinished(close);
    const clients = ["claude-code", GEMINI, "other"].map(
      (name) => new Client({ name, version: "1" }, options),
    );
    await Promise.all(clients.map((client) => client.connect(httpTransport({ sdk: "v2" }, url))));
    onTestFinished(() => Promise.all(clients.map((client) => client.close())));
    return (ask) => Promise.all(clients.map(ask));
  }

  test("serves each host its own listing and results at once", async () => {
    const all = await clientsOf(forHost());
    const listings = await all(async (client) => (await client.listTools()).tools);
    expect(listings.map((tools) => [!!tools[0].outputSchema, tools.at(-1).name])).toEqual([
      [false, "read_result"],
      [true, "read_result"],
      [true, "long"],
    ]);
    const rounds = await Promise.all(
      [1, 2, 3].map(() => all((client) => client.callTool({ name: "text_and_data" }))),
    );
    for (const results of rounds) {
      expect(results.map(({ content, structuredContent }) => [content.length, !!structuredContent])).toEqual([
        [2, false],
        [2, true],
        [1, true],
      ]);
    }
  });

  test("gets an envelope with an image to each", async () => {
    const all = await clientsOf(pipeline([forHost(), metaTools()]));
    const results = await all((client) =>
      client.callTool({ name: "call_tool", arguments: { name: "image_and_data" } }),
    );
    expect(results.map(types)).toEqual(Array(3).fill(["text", "image"]));
    expect(results[0].structuredContent).toBeUndefined();
    for (const result of results) expect(unwrapResult(result)).toMatchObject(HOST_RESULTS.image_and_data);
  });
});

test.each([
  ["for a known host", () => forHost(), CODEX, "private"],
  ["for an unknown one", () => forHost(), "other", "private"],
  ["for all alike", () => forHost("codex-cli"), "other", "public"],
])("a public listing that is made %s has the right cacheScope", async (_, pipe, name, cacheScope) => {
  const server = scriptedServer({ "tools/list": () => ({ tools: [], ttlMs: 9000, cacheScope: "public" }) });
  const client = pipe().attach(new Client({ name, version: "1" }));
  await client.connect(server.transport);
  expect(await client.listTools()).toMatchObject({ ttlMs: 9000, cacheScope });
});

test.each(Object.keys(hostProfiles))("each trait of %s has a source", (name) => {
  const { title, clients, sources, ...traits } = hostProfiles[name];
  expect(Object.keys(sources)).toEqual(Object.keys(traits));
});
