import { setTimeout as sleep } from "node:timers/promises";
import { inputRequired } from "@modelcontextprotocol/server";
import { budget } from "@toolpipe/budget";
import { pipeline, when } from "@toolpipe/core";
import { metaTools } from "@toolpipe/envelope";
import { aborted, CELLS, connectIn } from "@toolpipe/fixtures/cells";
import { eventually } from "@toolpipe/fixtures/cli";
import { callTool, connect, httpTransport, makeClient, serve } from "@toolpipe/fixtures/connect";
import { gate } from "@toolpipe/fixtures/helpers";
import { text } from "@toolpipe/fixtures/results";
import { makeServer } from "@toolpipe/fixtures/servers";
import { clientWithUser } from "@toolpipe/fixtures/user";
import { redact } from "@toolpipe/redact";
import { keepAlive } from "@toolpipe/resilience";
import { memoryStore } from "@toolpipe/store";
import { describe, expect, onTestFinished, test, vi } from "vitest";

const DONE = { content: [text("Baked.")] };
const noting = (options) => keepAlive({ noteAfterMs: 20, ...options });
const idIn = ({ content }) => /read_result \{"id":"(running-\w+)"\}/.exec(content[0]?.text)?.[1];
const read = (client, id, options) => callTool(client, { name: "read_result", arguments: { id } }, options);

/** Follows the notes until there is an outcome. */
async function collect(client, note) {
  let answer = note;
  while (idIn(answer)) answer = await read(client, idIn(answer));
  return answer;
}

/** A tool that ends when the test lets it. `calls` has what each of its runs was given. */
function slowTool(finish = () => DONE) {
  const end = gate();
  const calls = [];
  async function bake(args, call) {
    calls.push(call);
    await Promise.race([end, aborted(call.signal)]);
    return finish(args, call);
  }
  return { bake, calls, end: end.open };
}

/** A server for one request ends the tool with its answer, so there the call is left to take its time. */
const canNote = ({ transport, side }) => transport !== "createMcpHandler" || side === "client";

describe.each(CELLS)("$title", (cell) => {
  test("progress goes up with each message, also between the tool's own, whose figures stay as they are", async () => {
    const seen = [];
    const moreCame = () => {
      const before = seen.length;
      return eventually(() => expect(seen.length).toBeGreaterThan(before + 2));
    };
    async function bake(_, { progress }) {
      for (const figure of [0, 1, 1, 50]) {
        await moreCame();
        await progress(figure);
      }
      await moreCame();
      return DONE;
    }
    const client = await connectIn(cell, pipeline([noting({ progressEveryMs: 2 })]), { bake });
    const result = await callTool(
      client,
      { name: "bake" },
      { onprogress: ({ progress }) => seen.push(progress) },
    );
    expect(result.content).toEqual(DONE.content);
    expect(seen.filter((figure, at) => at > 0 && figure <= seen[at - 1])).toEqual([]);
    expect(seen).toEqual(expect.arrayContaining([1, 50]));
    expect(seen.at(-1)).toBeLessThan(50.1);
  });

  test("a tool that hangs is cancelled, and may have run", async () => {
    const { bake, calls } = slowTool();
    const client = await connectIn(cell, pipeline([noting({ giveUpAfterMs: 300 })]), { bake });
    const { isError, content } = await collect(client, await client.callTool({ name: "bake" }));
    expect([isError, content[0].text]).toEqual([
      true,
      expect.stringMatching(/was silent for.*may have run/s),
    ]);
    await aborted(calls[0].signal);
  });

  test.runIf(canNote(cell))(
    "a note is an error, may come again, and leads to the result of one run",
    async () => {
      const { bake, calls, end } = slowTool();
      const client = await connectIn(cell, pipeline([noting()]), { bake });
      expect((await client.listTools()).tools.map(({ name }) => name)).toEqual(["bake", "read_result"]);
      const note = await client.callTool({ name: "bake" });
      expect(note).toMatchObject({
        isError: true,
        content: [text(expect.stringContaining("Do not repeat the call"))],
      });
      expect((await read(client, idIn(note))).content).toEqual(note.content);
      await eventually(() => expect(calls.map(({ signal }) => signal.aborted)).toEqual([false]));
      end();
      const result = await collect(client, note);
      expect([result.content, result.isError]).toEqual([DONE.content, undefined]);
      // The first answer may have been lost on its way.
      expect((await read(client, idIn(note))).content).toEqual(DONE.content);
      expect(calls).toHaveLength(1);
    },
  );

  test.runIf(canNote(cell))("cancelling the wait cancels the tool", async () => {
    const { bake, calls } = slowTool();
    const user = new AbortController();
    const cancelling = {
      name: "cancelling",
      callTool(call, next) {
        if (call.name === "read_result") queueMicrotask(() => user.abort());
        return next(call);
      },
    };
    const client = await connectIn(cell, pipeline([cancelling, noting({ noteAfterMs: 400 })]), { bake });
    const id = idIn(await client.callTool({ name: "bake" }));
    await expect(read(client, id, { signal: user.signal })).rejects.toThrow();
    await aborted(calls[0].signal);
    expect((await read(client, id)).content[0].text).toMatch(/cancelled.*may have run/s);
  });

  test.runIf(!canNote(cell))("a server for one request gives no note", async () => {
    const client = await connectIn(cell, pipeline([noting()]), { bake: () => sleep(100, DONE) });
    expect((await client.callTool({ name: "bake" })).content).toEqual(DONE.content);
  });
});

const [CELL] = CELLS;

/** The outcome of a call that has got a note. */
async function collected(stages, finish) {
  const { bake, end } = slowTool(finish);
  const client = await connectIn(CELL, pipeline(stages), { bake });
  const note = await client.callTool({ name: "bake" });
  expect(idIn(note)).toBeDefined();
  end();
  return { client, result: await collect(client, note) };
}

test("by default there is no note, and no tool to collect with", async () => {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "performance"] });
  onTestFinished(() => vi.useRealTimers());
  const end = gate();
  const outcome = pipeline([keepAlive()]).run({ name: "bake" }, () => end);
  await vi.advanceTimersByTimeAsync(59 * 60_000);
  end.open(DONE);
  expect(await outcome).toEqual(DONE);
  expect(keepAlive().listTools).toBeUndefined();
});

test("a tool that reports progress is not given up", async () => {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "performance"] });
  onTestFinished(() => vi.useRealTimers());
  async function bake(_, { progress }) {
    for (let step = 1; step <= 5; step++) {
      await vi.advanceTimersByTimeAsync(700);
      await progress(step);
    }
    return DONE;
  }
  const client = await connectIn(CELL, pipeline([keepAlive({ giveUpAfterMs: 1000 })]), { bake });
  expect((await callTool(client, { name: "bake" }, { onprogress() {} })).content).toEqual(DONE.content);
});

const SECRET = `ghp_${"a1B2c3".repeat(6)}`;
const cut = () => budget({ maxTokens: 500, store: memoryStore() });

test.each([
  ["inside", () => [noting(), cut(), redact()]],
  ["outside", () => [redact(), cut(), noting()]],
  ["for that tool alone", () => [when("bake", redact()), cut(), noting()]],
])("a collected result is redacted and cut by stages %s, and can be read on", async (_, stages) => {
  const { client, result } = await collected(stages(), () => ({
    content: [text(`${SECRET}\n${"Rye.\n".repeat(5000)}${SECRET} is the end.`)],
  }));
  const { id } = result._meta["toolpipe/cut"];
  const found = await collect(
    client,
    await client.callTool({ name: "read_result", arguments: { id, grep: "the end" } }),
  );
  expect(found.content[0].text).toContain("is the end.");
  expect(JSON.stringify([result, found])).not.toContain(SECRET);
  const readers = (await client.listTools()).tools.filter(({ name }) => name === "read_result");
  expect(readers.map(({ inputSchema }) => "grep" in inputSchema.properties)).toEqual([true]);
});

test("a protocol error is collected as that error", async () => {
  const failing = collected([noting()], () => {
    throw Object.assign(new Error("No flour"), { code: -32_602 });
  });
  await expect(failing).rejects.toMatchObject({
    code: -32_602,
    message: expect.stringContaining("No flour"),
  });
});

test.each([
  ["alone", () => [noting()]],
  ["outside a budget", () => [noting(), cut()]],
  ["inside a budget", () => [cut(), noting()]],
])("after a restart the outcome is not known: %s", async (_, stages) => {
  const { bake } = slowTool();
  const [before, after] = await Promise.all([1, 2].map(() => connectIn(CELL, pipeline(stages()), { bake })));
  const { isError, content } = await read(after, idIn(await before.callTool({ name: "bake" })));
  expect([isError, content[0].text]).toEqual([true, expect.stringMatching(/not known.*may have run/s)]);
});

test("closing the connection cancels a tool that runs on", async () => {
  const { bake, calls } = slowTool();
  const client = await connectIn(CELL, pipeline([noting()]), { bake });
  await client.callTool({ name: "bake" });
  expect(calls[0].signal.aborted).toBe(false);
  await client.close();
  await aborted(calls[0].signal);
});

test("another caller can't collect a result", async () => {
  const cell = { sdk: "v2", transport: "http" };
  const { bake, end } = slowTool();
  const pipe = pipeline([noting()]);
  const { url, stop } = await serve(cell, () => pipe.attach(makeServer(cell, { bake })));
  onTestFinished(stop);
  const [ann, bob] = await Promise.all(
    ["ann", "bob"].map(async (name) => {
      const client = makeClient(cell);
      const requestInit = { headers: { authorization: `Bearer ${name}` } };
      await client.connect(httpTransport(cell, url, { requestInit }));
      onTestFinished(() => client.close());
      return client;
    }),
  );
  const note = await ann.callTool({ name: "bake" });
  end();
  expect((await collect(ann, note)).content).toEqual(DONE.content);
  expect((await read(bob, idIn(note))).content[0].text).toContain("not known");
});

test("a note of a hop further in is collected there", async () => {
  const { bake, end, calls } = slowTool();
  const client = await connect(CELL, () => makeServer(CELL, { bake }), {
    onServer: pipeline([noting(), cut()]),
    onClient: pipeline([noting({ noteAfterMs: 60_000 }), cut()]),
  });
  onTestFinished(() => client.close());
  const note = await client.callTool({ name: "bake" });
  end();
  expect([(await collect(client, note)).content, calls.length]).toEqual([DONE.content, 1]);
});

test.each([
  ["outside", () => [metaTools(), noting()]],
  ["inside", () => [noting(), metaTools()]],
])("a call through call_tool is collected, with metaTools %s", async (_, stages) => {
  const { bake, end } = slowTool();
  const client = await connectIn(CELL, pipeline(stages()), { bake });
  const note = await client.callTool({ name: "call_tool", arguments: { name: "bake" } });
  end();
  const [id] = /running-\w+/.exec(JSON.stringify(note));
  for (const call of [
    { name: "read_result", arguments: { id } },
    { name: "call_tool", arguments: { name: "read_result", arguments: { id } } },
  ])
    await eventually(async () => expect(JSON.stringify(await client.callTool(call))).toContain("Baked."));
});

describe("a tool that asks its user after the note", () => {
  const form = {
    message: "Rye?",
    requestedSchema: { type: "object", properties: { word: { type: "string" } } },
  };

  test.each([
    { sdk: "v1", transport: "memory" },
    { sdk: "v1", transport: "http" },
    { sdk: "v2", transport: "http" },
    { sdk: "v2", transport: "memory", era: 2026 },
  ])("gets the answer on $sdk over $transport $era", async (cell) => {
    const { bake, end } = slowTool(async (_, { ask, inputResponses }) => {
      if (cell.era && !inputResponses)
        return inputRequired({ inputRequests: { own: inputRequired.elicit(form) } });
      const { content } = inputResponses?.own ?? (await ask("elicitation/create", form));
      return { content: [text(content.word)] };
    });
    const client = await connect(cell, () => makeServer(cell, { bake }), {
      onServer: pipeline([noting()]),
      client: clientWithUser(cell),
    });
    onTestFinished(() => client.close());
    const note = await client.callTool({ name: "bake" });
    // By this time the client has opened its stream for the server's own requests.
    await read(client, idIn(note));
    end();
    expect([(await collect(client, note)).content, client.asked]).toEqual([[text("Rye?")], ["Rye?"]]);
  });
});
