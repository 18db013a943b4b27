// Tests, case by case, what stages make from a block that is meant only for the user. `readers.test.ts` looks
// for such leaks in random combinations of stages.
import { forModel } from "@toolpipe/agents";
import { mcpTools } from "@toolpipe/agents/ai-sdk";
import { budget } from "@toolpipe/budget";
import { isFor } from "@toolpipe/core";
import { documentText } from "@toolpipe/documents";
import { metaTools, unwrapResult, wrapResult } from "@toolpipe/envelope";
import { file, pdf } from "@toolpipe/fixtures/documents";
import { through } from "@toolpipe/fixtures/helpers";
import { base64Of, photo } from "@toolpipe/fixtures/pictures";
import { image, png, text } from "@toolpipe/fixtures/results";
import { HOP, stack } from "@toolpipe/fixtures/stacks";
import { forHost } from "@toolpipe/hosts";
import { mediaGate } from "@toolpipe/media-gate";
import { resize } from "@toolpipe/media-gate/sharp";
import { repair } from "@toolpipe/repair";
import { memoryStore } from "@toolpipe/store";
import { structuredMerger } from "@toolpipe/structured-merger";
import { describe, expect, onTestFinished, test } from "vitest";

const USER = { annotations: { audience: ["user"] } };
const PIN = text("PIN 4711", USER);
const LOG = Array.from({ length: 4000 }, (_, index) => `line ${index} of the log`).join("\n");
const modelsText = ({ content }) => JSON.stringify(content.filter((block) => isFor(block, "assistant")));

async function served(layers, result, clientName) {
  const client = await stack(layers, { card: () => result }, clientName);
  onTestFinished(() => client.close());
  const call = (name, args) => client.callTool({ name, arguments: args });
  const whole = async (id) =>
    JSON.parse(atob((await client.readResource({ uri: `toolpipe://store/${id}` })).contents[0].blob));
  return { client, call, whole };
}
const cutting = (maxTokens) => budget({ maxTokens, store: memoryStore() });

describe("a cut", () => {
  test("keeps the user's blocks in their places, and counts and pages only the model's text", async () => {
    const { call } = await served([cutting(500), HOP, cutting(2000)], { content: [PIN, text(LOG), PIN] });
    const { content, _meta } = await call("card");
    const { id, offset, total } = _meta["toolpipe/cut"];
    expect(content.slice(0, 3)).toEqual([PIN, text(LOG.slice(0, offset)), PIN]);
    expect(total).toBe(LOG.length);
    expect((await call("read_result", { id, lines: "1" })).content[0].text).toBe("line 0 of the log");
  });

  test("shows the start of a user's text that is too long, and links the whole", async () => {
    const result = { content: [text("Done"), text(LOG, USER)] };
    const { call, whole } = await served([cutting(1000)], result);
    const { content, _meta } = await call("card");
    const { id } = _meta["toolpipe/cut"];
    expect(content).toEqual([
      text("Done"),
      text(expect.stringMatching(/^line 0 .*\[The rest of this text is cut\./s), USER),
      text(`[No text for the model was cut, only other data. Whole result: toolpipe://store/${id}]`),
    ]);
    expect(await whole(id)).toEqual(result);
  });

  test("for one message links a long string of the user's, or of _meta, for the user alone", async () => {
    const long = LOG.repeat(5);
    const { call } = await served([budget({ maxMessageBytes: 300_000, store: memoryStore() })], {
      content: [text("Done"), text(long, USER)],
      _meta: { trace: `${long}.` },
    });
    const result = await call("card");
    expect(result.content.filter(({ type }) => type === "resource_link")).toMatchObject([USER, USER]);
    expect(modelsText(result)).not.toContain("toolpipe://");
  });

  test("takes a query that stands beside `arguments`, where it answers for a gateway", async () => {
    const { call } = await served([cutting(500), metaTools()], { content: [text(LOG)] });
    const { id } = (await call("call_tool", { name: "card" }))._meta["toolpipe/cut"];
    const answer = await call("call_tool", { name: "read_result", arguments: { id }, lines: "8" });
    expect(unwrapResult(answer).content[0].text).toBe("line 7 of the log");
  });

  test("links a result without _meta where the model reads resources", async () => {
    const result = { content: [text(LOG, { _meta: { key: 1 } })], _meta: { key: 2 } };
    const { call, whole } = await served([forHost()], result, "claude-code");
    expect(await whole((await call("card"))._meta["toolpipe/cut"].id)).toEqual({ content: [text(LOG)] });
  });
});

test("the tiles of a user's image are the user's, and its copy doesn't lead to the original", async () => {
  const store = memoryStore();
  const data = await base64Of((await photo(300, 200)).png());
  const { call } = await served(
    [budget({ maxTokens: 2000, store }), mediaGate({ maxDimension: 150, resize, store })],
    { content: [image(data, USER)], structuredContent: { shot: data } },
  );
  const result = await call("card");
  expect(modelsText(result) + JSON.stringify(result.structuredContent)).not.toContain("toolpipe://");
  const args = JSON.parse(/read_result (\{.*?\})/.exec(result.content[1].text)[1]);
  expect((await call("read_result", args)).content).toMatchObject([{ type: "image", ...USER }, USER]);
});

test("an image that is in a user's text and in the model's is for both", async () => {
  const url = `data:image/png;base64,${png(4, 4, 200)}`;
  const { content } = await through(mediaGate({ extract: true }), { content: [text(url, USER), text(url)] });
  expect(content.filter(({ type }) => type === "image")).toEqual([image(png(4, 4, 200))]);
});

describe("an image in a user's block gets no block for the model", () => {
  const data = png(4, 4, 9000);
  const users = text(`See data:image/png;base64,${data} here`, USER);
  const imagesIn = ({ content }) => content.filter(({ type }) => type === "image");

  test("where the structured content repeats that block", async () => {
    const result = { content: [text("Done"), users], structuredContent: { content: [users], rye: 3 } };
    const { content } = await through(forHost("opencode"), result);
    expect(content.filter((block) => !isFor(block, "assistant"))).toEqual([
      text(expect.stringMatching(/^See \[image withheld/), USER),
      image(data, USER),
    ]);
    expect(modelsText({ content })).not.toContain(data.slice(0, 40));
  });

  test.each([forHost("opencode"), structuredMerger({ mode: "text-only" })])(
    "where the structured content repeats the image alone",
    async (stage) => {
      const result = await through(stage, { content: [text("Done"), users], structuredContent: { data } });
      expect(imagesIn(result)).toEqual([image(data, USER)]);
    },
  );

  test("where that block has to be repaired", async () => {
    const chart = { type: "chart", picture: data, annotations: { audience: "user" } };
    expect(imagesIn(await through(repair(), { content: [chart] }))).toEqual([image(data, USER)]);
    const both = { content: [chart, { type: "chart", picture: data }] };
    expect(imagesIn(await through(repair(), both))).toEqual([image(data)]);
  });
});

test("the pages of a user's document don't count among those that the model asks for", async () => {
  const store = memoryStore();
  const [users, models] = [await pdf([["mine"], ["mine too"]]), await pdf([["first"], ["second"]])];
  const { call } = await served([budget({ maxTokens: 900, store }), documentText({ store })], {
    content: [
      file("a.pdf", users, "application/pdf", USER),
      file("b.pdf", models, "application/pdf"),
      text(LOG),
    ],
  });
  const { id } = (await call("card"))._meta["toolpipe/cut"];
  expect((await call("read_result", { id, page: 2 })).content[0].text).toMatch(/^\[Page 2 of 2\]\nsecond/);
});

describe("the merger", () => {
  const json = text('{"rye":3}', USER);

  test("derives nothing from a user's text", async () => {
    const result = { content: [json] };
    expect(await through(structuredMerger({ mode: "derive" }), result)).toEqual(result);
  });

  test.each(["merge", "fallback", "text-only"])(
    "in the mode %s doesn't take a user's text for the model's",
    async (mode) => {
      const { content } = await through(structuredMerger({ mode }), {
        content: [json],
        structuredContent: { rye: 3 },
      });
      expect(content).toEqual([json, text('{"rye":3}')]);
    },
  );

  test("derives from the result in an envelope, and not from the envelope", async () => {
    const layers = [structuredMerger({ mode: "derive" }), metaTools({ hideMeta: false })];
    const { call } = await served(layers, { content: [text('{"rye":3}'), PIN] });
    expect(unwrapResult(await call("call_tool", { name: "card" })).structuredContent).toEqual({ rye: 3 });
  });

  test("keeps, for the user, a block that only the structured content had", async () => {
    const other = text("PUK 0815", USER);
    const result = { content: [PIN], structuredContent: { blocks: [PIN, other] } };
    const { content } = await through(structuredMerger({ mode: "text-only" }), result);
    expect(content).toEqual([PIN, text(expect.not.stringMatching(/4711|0815/)), other]);
  });

  test("leaves out the copy of a user's block", async () => {
    const { content } = await through(structuredMerger(), {
      content: [PIN],
      structuredContent: { blocks: [PIN], rye: 3 },
    });
    expect(content[1].text).toBe('{"blocks":["[content withheld: it is meant for the user only]"],"rye":3}');
  });
});

describe("an envelope that has _meta and a user's block in its text", () => {
  const result = { content: [text("Done", { _meta: { key: "private" } }), PIN], _meta: { key: "private" } };
  const open = wrapResult(result, { hideMeta: false });

  test("gives a model what the direct call gives it, also inside another", () => {
    expect([forModel(open), forModel(wrapResult(open))]).toEqual([forModel(result), forModel(result)]);
  });

  test("is written anew for a known host, and left as it is for a program", async () => {
    const answerFor = async (name) =>
      (await served([forHost(), metaTools({ hideMeta: false })], result, name)).call("call_tool", {
        name: "card",
      });
    const forClaude = await answerFor("claude-code");
    expect(modelsText({ content: [text(forClaude.content[0].text)] })).not.toMatch(/4711|private/);
    expect(unwrapResult(forClaude)).toEqual(result);
    expect(await answerFor("a-program")).toEqual(open);
  });

  test("is only a text where some other tool has read it from a file", async () => {
    const { card } = await mcpTools((await served([], { content: open.content })).client);
    expect((await card.execute({}, { toolCallId: "1", messages: [] })).value).toBe(open.content[0].text);
  });
});
