import { compactHistory, mcpTools } from "@toolpipe/agents/ai-sdk";
import * as forLangChain from "@toolpipe/agents/langchain";
import * as forAgents from "@toolpipe/agents/openai-agents";
import { SEEDED } from "@toolpipe/fixtures/arbitraries";
import { FRAMEWORKS } from "@toolpipe/fixtures/frameworks";
import { count, node, scratch } from "@toolpipe/fixtures/helpers";
import { BOUNDED, expectBounded, longRun, rowsOf, screenshotOf } from "@toolpipe/fixtures/long-run";
import { deepFreeze, PDF, png } from "@toolpipe/fixtures/results";
import { fileStore, memoryStore } from "@toolpipe/store";
import fc from "fast-check";
import { afterEach, beforeEach, expect, onTestFinished, test, vi } from "vitest";

const ROWS = JSON.stringify({ rows: rowsOf(1) });
const clientOf = (result) => ({
  listTools: async () => ({ tools: [{ name: "look", inputSchema: { type: "object" } }] }),
  callTool: async () => result,
});
const { read_result: reader } = await mcpTools(clientOf(), { budget: { maxTokens: 1000 } });

const picture = (data, mediaType = "image/png") => ({ type: "image-data", data, mediaType });
const content = (...value) => ({ type: "content", value });
const plain = (value) => ({ type: "text", value });

/** One step of the AI SDK, with a call for each output. */
function step(outputs, toolName = "look") {
  const calls = outputs.map((_, index) => ({ toolCallId: `call_${index}`, toolName }));
  return [
    { role: "assistant", content: calls.map((call) => ({ type: "tool-call", ...call, input: {} })) },
    {
      role: "tool",
      content: calls.map((call, index) => ({ type: "tool-result", ...call, output: outputs[index] })),
    },
  ];
}
const historyOf = (...outputs) =>
  deepFreeze([{ role: "user", content: "Look" }, ...outputs.flatMap((each) => step([each].flat()))]);
const compacted = async (options, messages) => (await compactHistory(options)({ messages })).messages;
const outputsIn = (messages) =>
  messages.flatMap(({ role, content }) => (role === "tool" ? content.map(({ output }) => output) : []));
const itemsIn = (output) => (output.type === "content" ? output.value : [{ text: output.value }]);
const textIn = (output) =>
  itemsIn(output)
    .map((item) => item.text ?? "")
    .join("");
const idIn = (output) => /read_result \{"id":"(.*?)"/.exec(textIn(output))[1];
const read = (output, query) => reader.execute({ id: idIn(output), ...query }, {});

let warned;
beforeEach(() => {
  warned = vi.spyOn(console, "warn").mockImplementation(() => {});
});
afterEach(() => warned.mockRestore());

test.each(Object.keys(FRAMEWORKS).map((name) => [name, name.endsWith("Chat")]))(
  "%s: the history is whole, and is read from when the store has forgotten",
  async (name, isMediaMovedFirst) => {
    const [steps, imageBytes] = [12, 3000];
    const compacting = { keepImages: 5, maxTokens: 9000, store: memoryStore({ maxBytes: 8000 }) };
    let stored;
    const run = await longRun(name, {
      ...BOUNDED,
      ...{ steps, imageBytes, compacting, isMediaMovedFirst, looksBack: true },
      beforeLookingBack: gc,
      onStored: (history) => (stored = JSON.stringify(history)),
    });
    expectBounded(expect, run, { steps, imageBytes, compacting });
    expect(stored).toContain(screenshotOf(2, imageBytes));
    expect(count(stored, "[Cut ")).toBe(steps);
    expect(stored).not.toMatch(/withheld|follows in a user message/);
  },
);

test("any history stays within the limits, keeps its calls and the user's words, and loses nothing", async () => {
  const shape = fc.record({
    images: fc.nat(3),
    length: fc.oneof(fc.nat(300), fc.nat(9000), fc.constant(40_000)),
  });
  const limits = fc.record({ keepImages: fc.nat(8), maxTokens: fc.integer({ min: 2500, max: 12_000 }) });
  await fc.assert(
    fc.asyncProperty(
      fc.array(fc.array(shape, { minLength: 1, maxLength: 3 }), { maxLength: 9 }),
      limits,
      async (steps, options) => {
        let serial = 0;
        const outputOf = ({ images, length }) =>
          content(
            { type: "text", text: `#${++serial} `.padEnd(length, "rye ") },
            ...Array.from({ length: images }, () => picture(png(++serial))),
          );
        const messages = historyOf(...steps.map((shapes) => shapes.map(outputOf)));
        const sent = await compacted(options, messages);
        const items = outputsIn(sent).flatMap(itemsIn);
        expect(items.filter(({ data }) => data).length).toBeLessThanOrEqual(options.keepImages);
        expect(items.map((item) => item.text ?? "").join("").length / 3).toBeLessThanOrEqual(
          options.maxTokens,
        );
        const frame = (all) => JSON.stringify(all, (key, value) => (key === "output" ? undefined : value));
        expect(frame(sent)).toBe(frame(messages));
        // As version 7 of the AI SDK gives them, and as another process would.
        expect(await compacted(options, sent)).toEqual(sent);
        expect(await compacted(options, structuredClone(messages))).toEqual(sent);

        let reached = JSON.stringify(items);
        const idsIn = (json) => [...json.matchAll(/"id\\":\\"([\w-]+)/g)].map(([, id]) => id);
        const ids = new Set(idsIn(reached));
        for (const id of ids) {
          const answer = JSON.stringify(await reader.execute({ id }, {}));
          for (const next of idsIn(answer)) ids.add(next);
          reached += answer;
        }
        for (const { text, data } of outputsIn(messages).flatMap(itemsIn))
          expect(reached).toContain(data ?? text.slice(0, 4));
      },
    ),
    { ...SEEDED, numRuns: 40 },
  );
});

test.each([
  [{ keepImages: 4 }, 1],
  [{ keepImages: 10 }, 2],
  [{ maxTokens: 9000 }, 0],
])(
  "with %j and %i images a step, three requests in four continue the one before",
  async (options, images) => {
    const outputs = Array.from({ length: 41 }, (_, index) =>
      content(
        { type: "text", text: `${index} ${"rye ".repeat(900)}` },
        ...Array.from({ length: images }, (_, side) => picture(png(index + 1, side + 1))),
      ),
    );
    const requests = [];
    for (const index of outputs.keys())
      requests.push(JSON.stringify(await compacted(options, historyOf(...outputs.slice(0, index + 1)))));
    const continuing = requests
      .slice(1)
      .filter((request, index) => request.startsWith(requests[index].slice(0, -1)));
    expect(continuing.length).toBeGreaterThanOrEqual(30);
    expect(continuing.length).toBeLessThan(40);
  },
);

test("within the limits nothing changes, and a user's images don't count", async () => {
  const photo = { type: "image", image: png(9, 9, 99_000) };
  const messages = [{ role: "user", content: [photo, photo] }, ...step([content(picture(png()))])];
  const sent = await compacted({ keepImages: 1, maxTokens: 500 }, messages);
  expect(sent.map((message, index) => message === messages[index])).toEqual([true, true, true]);
});

test("the application's own tools are compacted too: JSON, an error and a PDF; an image's URL stays", async () => {
  const url = { type: "image-url", url: "https://example.com/a.png" };
  const failure = { type: "error-text", value: `[The tool reported an error.]\n${"no rye\n".repeat(900)}` };
  const pdf = { type: "file-data", data: PDF, mediaType: "application/pdf" };
  const messages = historyOf(
    { type: "json", value: JSON.parse(ROWS) },
    failure,
    content(url, pdf),
    content(picture(png())),
    plain(ROWS.slice(0, 6000)),
  );
  const [json, error, file] = outputsIn(await compacted({ keepImages: 1, maxTokens: 3000 }, messages));
  expect(await read(json, { jq: ".rows | length" })).toEqual(plain("1000"));
  expect(error).toEqual({
    type: "error-text",
    value: expect.stringMatching(/^\[The tool reported an error.\]\n\[6300 characters withheld/),
  });
  expect(file.value[0]).toBe(url);
  expect(await read(file)).toMatchObject(content(pdf));
});

test("a new result that is too long by itself is shown by its start and a map", async () => {
  const [output] = outputsIn(await compacted({ maxTokens: 6000 }, historyOf(plain(ROWS))));
  expect(output.value).toMatch(/^\{"rows".*\[Cut .*\.rows\[\]\.shelf/s);
  expect(await read(output, { jq: ".rows[-1].id" })).toEqual(plain("1000"));
});

test("a text that only quotes the note of a cut is kept as itself", async () => {
  const quoting = `[Cut 90 of 9000 characters. Go on with read_result {"id":"other","offset":8910}]\n${"said ".repeat(400)}`;
  const [output] = outputsIn(
    await compacted({ maxTokens: 900 }, historyOf(plain(quoting), plain("rye ".repeat(300)))),
  );
  expect((await read(output)).value).toContain(quoting);
});

test.each([
  ["after", (cut) => `${cut}\nBooked as QX-77120`],
  ["before", (cut) => `Booked as QX-77120\n${cut}`],
])(
  "the note on a cut result leads to the whole, and to the words that an application has put %s it",
  async (_, add) => {
    const client = {
      listTools: async () => ({ tools: [{ name: "rows", inputSchema: { type: "object" } }] }),
      callTool: async () => ({ content: [{ type: "text", text: ROWS }] }),
    };
    const tools = await mcpTools(client, { budget: { maxTokens: 1000 } });
    const history = historyOf(
      plain(add((await tools.rows.execute({}, {})).value)),
      plain("rye ".repeat(450)),
    );
    const [{ value: note }] = outputsIn(await compacted({ maxTokens: 900 }, history));
    const [whole, shown] = [...note.matchAll(/"id":"([^"]+)"/g)].map(([, id]) => id);
    expect(await tools.read_result.execute({ id: whole, jq: ".rows | length" }, {})).toEqual(plain("1000"));
    expect((await tools.read_result.execute({ id: shown, search: "Booked" }, {})).value).toContain(
      "QX-77120",
    );
  },
);

test("where no image is kept, one that the model asks for is shown once", async () => {
  const messages = [...historyOf(content(picture(png()))), ...step([content(picture(png()))], "read_result")];
  const types = async (all) => outputsIn(await compacted({ keepImages: 0 }, all)).map(({ type }) => type);
  expect(await types(messages)).toEqual(["text", "content"]);
  expect(await types([...messages, ...step([plain("ok")])])).toEqual(["text", "text", "text"]);
});

test("a user's message that is over the limit by itself leaves the model its newest result, with a warning", async () => {
  const messages = [{ role: "user", content: "rye ".repeat(9000) }, ...step([plain("oat ".repeat(600))])];
  expect(await compacted({ maxTokens: 4000 }, messages)).toEqual(messages);
  expect(warned.mock.calls.join()).toContain("over maxTokens of 4000");
});

test("a store that fails loses nothing, and is reported once", async () => {
  const store = { put: () => Promise.reject(new Error("disk full")), get: async () => undefined };
  const messages = historyOf(...[71, 72, 73].map((width) => content(picture(png(width)))));
  const [first] = outputsIn(await compacted({ keepImages: 1, store }, messages));
  expect(await read(first)).toEqual(content(picture(png(71))));
  expect(warned.mock.calls).toEqual([
    [expect.any(String), expect.stringContaining("the store failed"), new Error("disk full")],
  ]);
  expect(messages).toHaveLength(7);
});

test("another process reads the notes from a store that they share", async () => {
  const directory = await scratch(onTestFinished);
  const store = fileStore({ directory });
  const { look } = await mcpTools(clientOf({ content: [{ type: "text", text: ROWS }] }), {
    budget: { maxTokens: 900, store },
  });
  const messages = historyOf(
    await look.execute({}, {}),
    content(picture(png(81))),
    content(picture(png(82))),
  );
  const [rows, shot] = outputsIn(await compacted({ keepImages: 1, maxTokens: 1000, store }, messages));
  expect(rows.value).toMatch(new RegExp(`^\\[${ROWS.length} characters withheld`));
  const script = `import { mcpTools } from "@toolpipe/agents/ai-sdk"; import { fileStore } from "@toolpipe/store";
    const [directory, ...ids] = JSON.parse(process.argv[1]);
    const { read_result } = await mcpTools([], { budget: { maxTokens: 900, store: fileStore({ directory }) } });
    for (const id of ids) console.log(JSON.stringify(await read_result.execute({ id, jq: ".rows | length" }, {})));`;
  const { stdout } = await node(
    "--input-type=module",
    "-e",
    script,
    JSON.stringify([directory, idIn(rows), idIn(shot)]),
  );
  expect(
    stdout
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line)),
  ).toEqual([plain("1000"), content(picture(png(81)))]);
});

test("an agent that has no read_result is told of none", async () => {
  const { AIMessage, ToolMessage } = await import("@langchain/core/messages");
  const shot = (width) => [
    new AIMessage(""),
    new ToolMessage({
      tool_call_id: "a",
      content: [{ type: "image_url", image_url: { url: `data:image/png;base64,${png(width)}` } }],
    }),
  ];
  const request = { messages: [...shot(1), ...shot(2)], tools: [{ name: "look" }] };
  const { messages } = await forLangChain
    .compactHistory({ keepImages: 1 })
    .wrapModelCall(request, (sent) => sent);
  expect(messages[1].content).toBe("[image/png withheld: no tool here can bring it back]");
  expect(warned.mock.calls.join()).toContain('give mcpTools the option "budget"');
});

test("round a model of OpenAI Agents, it leaves a session the results in a run's own input", async () => {
  const sdk = await import("@openai/agents");
  sdk.setTracingDisabled(true);
  const input = [1, 2].flatMap((width) => [
    { type: "function_call", callId: `${width}`, name: "look", arguments: "{}" },
    {
      type: "function_call_result",
      callId: `${width}`,
      name: "look",
      status: "completed",
      output: [{ type: "input_image", image: `data:image/png;base64,${png(width)}` }],
    },
  ]);
  const output = [
    {
      type: "message",
      role: "assistant",
      status: "completed",
      content: [{ type: "output_text", text: "Done" }],
    },
  ];
  const getResponse = vi.fn(async () => ({ output, usage: new sdk.Usage() }));
  const session = new sdk.MemorySession();
  const model = forAgents.compactHistory({ keepImages: 1 })({ getResponse });
  await sdk.run(new sdk.Agent({ name: "Baker", model }), input, { session });
  expect(JSON.stringify(getResponse.mock.calls[0][0].input)).not.toContain(png(1));
  expect((await session.getItems()).slice(0, 4)).toEqual(input);
});

test.each([
  [{}, 'give the option "keepImages" or "maxTokens"'],
  [{ keepImages: -1 }, '"keepImages" takes a whole number'],
  [{ maxTokens: 9000, store: "disk" }, '"store" takes a store'],
])("the options %j are refused", (options, message) => {
  expect(() => compactHistory(options)).toThrow(message);
});
