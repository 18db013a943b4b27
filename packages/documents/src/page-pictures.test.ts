import { mcpTools } from "@toolpipe/agents/ai-sdk";
import { budget } from "@toolpipe/budget";
import { documentText } from "@toolpipe/documents";
import { file, pdf, saved, scan } from "@toolpipe/fixtures/documents";
import { strict } from "@toolpipe/fixtures/helpers";
import { open, photo } from "@toolpipe/fixtures/pictures";
import { text } from "@toolpipe/fixtures/results";
import { stack } from "@toolpipe/fixtures/stacks";
import { forHost } from "@toolpipe/hosts";
import { mediaGate } from "@toolpipe/media-gate";
import { redact } from "@toolpipe/redact";
import { memoryStore } from "@toolpipe/store";
import { expect, test } from "vitest";

const SCAN = await scan("red", "blue");

const callIn = (result) =>
  JSON.parse(/read_result (\{.*?\})/.exec(result.content.map((block) => block.text).join())?.[1] ?? "null");
const colourOf = async (block) =>
  (await open(block).stats()).channels.slice(0, 3).map(({ mean }) => Math.round(mean / 255));

/** The result for a PDF, the call that its note names, and a way to make such calls. */
async function given(bytes, stages, fields) {
  const { answer } = strict(stages);
  const result = await answer({ content: [file("a.pdf", bytes, "application/pdf", fields)] });
  return {
    result,
    call: callIn(result),
    ask: (args) => answer(undefined, { call: { name: "read_result", arguments: args } }),
  };
}

function stagesWith(gate = {}, limits = {}) {
  const store = memoryStore();
  return [budget({ maxTokens: 4000, store, ...limits }), mediaGate(gate), documentText({ store })];
}

test.each([
  ["forHost", () => [forHost("codex-cli")]],
  ["a pipeline of one's own", stagesWith],
])(
  "with %s, a scan's note names the call for a page, and each page the call for the next",
  async (_, stages) => {
    const { call, ask } = await given(SCAN, stages());
    const first = await ask(call);
    const second = await ask(callIn(first));
    expect([await colourOf(first.content[0]), await colourOf(second.content[0])]).toEqual([
      [1, 0, 0],
      [0, 0, 1],
    ]);
    expect(await open(first.content[0]).metadata()).toMatchObject({ width: 1212, height: 1568 });
    expect(second.content[1].text).toBe("[Page 2 of 2, as a picture. This is the last.]");
    const { isError, content } = await ask({ ...call, page: 3 });
    expect([isError, content.at(-1).text]).toEqual([true, expect.stringContaining("only 2 pages")]);
  },
);

test("a page with text is a picture too, and the note starts at the first page without", async () => {
  const chart = (page) => page.text("Sales").rect(0, 0, 612, 792).fill("blue");
  const { call, ask } = await given(await pdf([chart, null]), stagesWith());
  expect(call.page).toBe(2);
  expect(await colourOf((await ask({ ...call, page: 1 })).content[0])).toEqual([0, 0, 1]);
});

test("a picture says that characters are not drawn, where the file lacks their font", async () => {
  for (const [name, isLacking] of [
    ["statement.reportlab.pdf", true],
    ["statement.libreoffice.pdf", false],
  ]) {
    const { call, ask } = await given(saved(name), stagesWith());
    expect((await ask({ ...call, page: 3 })).content[1].text.includes("not drawn")).toBe(isLacking);
  }
});

test("a picture keeps to the limits of the gate and of the budget", async () => {
  const grain = await (await photo(1200, 1500)).jpeg().toBuffer();
  const noisy = await pdf([(page) => page.image(grain, 0, 0, { width: 612 })]);
  const pictureWith = async (...limits) => {
    const { call, ask } = await given(noisy, stagesWith(...limits));
    return (await ask(call)).content[0];
  };
  expect(
    await open(await pictureWith({ maxDimension: 800, mimeTypes: "image/png" })).metadata(),
  ).toMatchObject({ format: "png", height: 800 });
  expect((await pictureWith({ maxBytes: 50_000 })).data.length).toBeLessThanOrEqual(50_000);
  expect((await pictureWith({}, { maxBytes: 80_000 })).data.length).toBeLessThan(80_000);
});

test.each([
  ["on a host that shows no pictures", () => [forHost("continue-cli")]],
  ["behind a gate that passes none", () => stagesWith({ mode: "summary" })],
  ["without a budget", () => [documentText({ store: memoryStore() })]],
  ["for a file that is the user's alone", stagesWith, { annotations: { audience: ["user"] } }],
])("no call is named %s", async (_, stages, fields) => {
  const { result, call } = await given(SCAN, stages(), fields);
  expect([result.content[0].text, call]).toEqual([expect.stringContaining("may be a scan"), null]);
});

test("a stored page that holds a secret is not drawn", async () => {
  const store = memoryStore();
  const id = await store.put({ data: await pdf([`ghp_${"a1B2".repeat(9)}`]), mimeType: "application/pdf" });
  const { ask } = await given(SCAN, [budget({ maxTokens: 4000, store }), documentText({ store }), redact()]);
  expect((await ask({ id, page: 1 })).content).toEqual([
    text("The page could not be drawn, as it holds a secret."),
  ]);
});

test("an agent that shares the server's store gets the page, and not the whole PDF", async () => {
  const store = memoryStore();
  const client = await stack([forHost("codex-cli", { store })], {
    scan: () => ({ content: [file("a.pdf", SCAN)] }),
  });
  const tools = await mcpTools(client, { budget: { maxTokens: 4000, store } });
  const shown = async (name, input) => {
    const output = await tools[name].execute(input, { toolCallId: name });
    return JSON.stringify(await tools[name].toModelOutput({ toolCallId: name, input, output }));
  };
  const [, id] = /"id\\":\\"(.*?)\\"/.exec(await shown("scan", {}));
  expect(await shown("read_result", { id, page: 2 })).toMatch(/image\/png.*Page 2 of 2/);
});
