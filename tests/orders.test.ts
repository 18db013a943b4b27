// Tests that no order of stages lets a secret reach a store, from where a query or a link could reveal it.
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { InMemoryTransport } from "@modelcontextprotocol/sdk/inMemory.js";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { budget } from "@toolpipe/budget";
import { inOrder, pipeline, RpcError, when } from "@toolpipe/core";
import { offloadWithLink } from "@toolpipe/core/kit";
import { checkMiddleware } from "@toolpipe/core/testing";
import { documentText } from "@toolpipe/documents";
import { metaTools } from "@toolpipe/envelope";
import { SEEDED } from "@toolpipe/fixtures/arbitraries";
import { CELLS } from "@toolpipe/fixtures/cells";
import { connect } from "@toolpipe/fixtures/connect";
import { file } from "@toolpipe/fixtures/documents";
import { text } from "@toolpipe/fixtures/results";
import { scriptedServer } from "@toolpipe/fixtures/scripted";
import { makeServer } from "@toolpipe/fixtures/servers";
import { stack } from "@toolpipe/fixtures/stacks";
import { forHost } from "@toolpipe/hosts";
import { mediaGate } from "@toolpipe/media-gate";
import { redact } from "@toolpipe/redact";
import { memoryStore } from "@toolpipe/store";
import { structuredMerger } from "@toolpipe/structured-merger";
import { toolFilter } from "@toolpipe/tool-filter";
import fc from "fast-check";
import { describe, expect, test, vi } from "vitest";

const SECRET = "rye-4f9a8b7c";
const redactor = () => redact({ keys: ["password"], patterns: [/rye-[0-9a-f]{8}/] });
const users = Array.from({ length: 600 }, (_, id) => ({ id, name: `baker ${id}`, password: SECRET }));
const RESULTS = {
  rows: { content: [text(JSON.stringify({ users }))] },
  data: { content: [], structuredContent: { users } },
  file: { content: [file("till.txt", `The till takes ${SECRET}.\n`.repeat(200), "text/plain")] },
  error: { content: [text(`Refused ${SECRET}\n`.repeat(2000))], isError: true },
};
const TOOLS = Object.fromEntries(Object.entries(RESULTS).map(([name, result]) => [name, () => result]));

/** Whether a text contains the secret, either as plain text or in base64. */
const shows = (said) =>
  said.includes(SECRET) ||
  (said.match(/[A-Za-z0-9+/]{16,}/g) ?? []).some((run) => Buffer.from(run, "base64").includes(SECRET));

/** A store that also records each id and each text that it is given, for the test to inspect. */
function watchedStore() {
  const inner = memoryStore();
  const [ids, texts] = [[], []];
  async function put(entry, owner) {
    texts.push(Buffer.from(entry.data).toString());
    ids.push(await inner.put(entry, owner));
    return ids.at(-1);
  }
  return { ids, texts, put, get: (id, owner) => inner.get(id, owner) };
}

const archive = (store, stores) => ({
  name: "archive",
  stores,
  async result(result, context) {
    const entry = { data: Buffer.from(JSON.stringify(result)), mimeType: "application/json" };
    await offloadWithLink(store, entry, { name: "copy" }, context);
    return result;
  },
});

const STORING = {
  budget: (store) => budget({ maxTokens: 500, store }),
  mediaGate: (store) => mediaGate({ mode: "summary", store }),
  documentText: (store) => documentText({ store }),
  forHost: (store) => forHost("generic", { store }),
  archive: (store) => archive(store, true),
};
const OTHERS = { merger: () => structuredMerger(), filter: () => toolFilter({ deny: "none" }) };
const MAKERS = { redact: redactor, ...STORING, ...OTHERS };
const SCOPES = {
  nested: (stages) => pipeline(stages),
  globs: (stages) => when(Object.keys(TOOLS), pipeline(stages)),
  each: (stages) => pipeline(stages.map((stage) => when((name) => name !== "other", stage))),
};

/**
 * Returns everything that a caller can get: each tool's result, and the response to every query and link for
 * each id in the store.
 */
async function allThatIsSaid(stages, store) {
  const client = await stack(stages, TOOLS);
  const said = [];
  for (const name of Object.keys(TOOLS)) said.push(await client.callTool({ name, arguments: {} }));
  for (const id of [...store.ids]) {
    for (const query of [{}, { search: "rye-" }, { jq: "[.. | strings] | unique | .[-3:]" }])
      said.push(await client.callTool({ name: "read_result", arguments: { id, ...query } }).catch(String));
    for (const query of ["", "?lines=-5"])
      said.push(await client.readResource({ uri: `toolpipe://store/${id}${query}` }).catch(String));
  }
  await client.close();
  expect(client.errors).toEqual([]);
  return said.map((each) => JSON.stringify(each));
}

const ordersOf = (names) =>
  names.length === 0
    ? [[]]
    : names.flatMap((first) =>
        ordersOf(names.filter((name) => name !== first)).map((rest) => [first, ...rest]),
      );

test("the judge finds the secret in answers and in the store where nothing redacts", async () => {
  for (const make of Object.values(STORING)) {
    const store = watchedStore();
    expect((await allThatIsSaid([make(store)], store)).some(shows)).toBe(true);
    expect(store.texts.some(shows)).toBe(true);
  }
});

test("in every order of redact and the stages that store, nothing that is stored has the secret", async () => {
  for (const order of ordersOf(["redact", ...Object.keys(STORING)])) {
    const store = watchedStore();
    const pipe = pipeline(order.map((name) => MAKERS[name](store)));
    const said = [];
    for (const name of ["rows", "file"]) said.push(JSON.stringify(await pipe.run({ name }, TOOLS[name])));
    expect([order, store.texts.length > 0, [...said, ...store.texts].some(shows)]).toEqual([
      order,
      true,
      false,
    ]);
  }
}, 120_000);

test("in any order and nesting, the secret is in no answer, query, link or store", async () => {
  const order = fc
    .subarray(Object.keys({ ...STORING, ...OTHERS }), { minLength: 1 })
    .chain((names) => fc.shuffledSubarray(["redact", ...names], { minLength: names.length + 1 }));
  const nesting = fc.array(
    fc.tuple(fc.nat(7), fc.integer({ min: 1, max: 4 }), fc.constantFrom(...Object.keys(SCOPES))),
    { maxLength: 4 },
  );
  const property = fc.asyncProperty(order, nesting, async (names, nests) => {
    const store = watchedStore();
    const stages = names.map((name) => MAKERS[name](store));
    for (const [place, length, scope] of nests) {
      const start = place % stages.length;
      stages.splice(start, length, SCOPES[scope](stages.slice(start, start + length)));
    }
    const said = await allThatIsSaid(stages, store);
    expect([...said, ...store.texts].filter(shows).map((each) => each.slice(0, 300))).toEqual([]);
  });
  await fc.assert(property, { ...SEEDED, numRuns: SEEDED.numRuns / 3 });
}, 120_000);

describe("a redact that stands outside", () => {
  async function storedBy(stagesFor, call, handler = TOOLS.rows) {
    const store = watchedStore();
    const tools = ["rows", "open"].map((name) => ({ name, inputSchema: { type: "object" } }));
    await pipeline(stagesFor(store)).run(call, handler, { tools }).catch(String);
    expect(store.texts).not.toEqual([]);
    return store.texts.map(shows);
  }

  test("goes by the name that it was called with, whatever a stage further in makes of that", async () => {
    const renamed = (scope) => (store) => [
      when(scope, redactor()),
      toolFilter({ rename: { rows: "staff" } }),
      STORING.budget(store),
    ];
    expect(await storedBy(renamed("staff"), { name: "staff" })).toEqual([false]);
    expect(await storedBy(renamed("rows"), { name: "staff" })).toEqual([true]);
    const hidden = (store) => [when("call_tool", redactor()), metaTools(), STORING.budget(store)];
    expect(await storedBy(hidden, { name: "call_tool", arguments: { name: "rows" } })).toEqual([false]);
  });

  test("keeps apart two calls that one request makes at once", async () => {
    const both = {
      name: "both",
      callTool: async (_, next) => (await Promise.all([next({ name: "rows" }), next({ name: "open" })]))[0],
    };
    const stages = (store) => [both, when("rows", redactor()), STORING.archive(store)];
    expect((await storedBy(stages, { name: "any" })).toSorted()).toEqual([false, true]);
  });

  test("covers what a stage between two stores adds", async () => {
    const adder = { name: "adder", result: () => RESULTS.rows };
    const stages = (store) => [redactor(), STORING.budget(store), adder, STORING.mediaGate(store)];
    expect(await storedBy(stages, { name: "open" }, () => ({ content: [] }))).toEqual([false]);
  });

  test("covers an error that is stored for its size", async () => {
    const stages = (store) => [redactor(), budget({ maxMessageBytes: 2 ** 18, store })];
    const fail = () => Promise.reject(new RpcError(-32000, `Refused ${SECRET}\n`.repeat(30_000)));
    expect(await storedBy(stages, { name: "rows" }, fail)).toEqual([false]);
  });

  test("keeps a result within its schema", async () => {
    const outputSchema = {
      type: "object",
      properties: { password: { type: "number" } },
      required: ["password"],
    };
    const pipe = pipeline([redactor(), STORING.archive(watchedStore())]);
    const tools = [{ name: "pin", inputSchema: { type: "object" }, outputSchema }];
    const result = await pipe.run(
      { name: "pin" },
      () => ({ content: [], structuredContent: { password: 4711 } }),
      { tools },
    );
    expect(result).toEqual({
      content: [text(expect.stringContaining("/password"))],
      structuredContent: { password: 0 },
    });
  });
});

test("a redact under when applies to a task's result whose tool is not known, and before a store", async () => {
  const store = watchedStore();
  const server = scriptedServer({ "tasks/result": () => RESULTS.rows });
  const transport = pipeline([when("rows", redactor()), STORING.archive(store)]).wrapTransport(
    server.transport,
  );
  const received = [];
  transport.onmessage = (message) => received.push(JSON.stringify(message));
  await transport.send({
    jsonrpc: "2.0",
    id: 1,
    method: "tasks/result",
    params: { taskId: "of another process" },
  });
  await vi.waitFor(() => expect(received).toEqual([expect.stringContaining("[redacted]")]));
  expect([...received, ...store.texts].map(shows)).toEqual([false, false]);
});

describe.each(["server", "client"])("two pipelines that are attached to a %s one by one", (side) => {
  async function storedBy(stages) {
    const ends = {
      server: new McpServer({ name: "bakery", version: "1" }),
      client: new Client({ name: "host", version: "1" }),
    };
    ends.server.registerTool("rows", {}, TOOLS.rows);
    const store = watchedStore();
    for (const name of stages) pipeline([MAKERS[name](store)]).attach(ends[side]);
    const [near, far] = InMemoryTransport.createLinkedPair();
    await Promise.all([ends.server.connect(far), ends.client.connect(near)]);
    await ends.client.listTools();
    const result = await ends.client.callTool({ name: "rows", arguments: {} });
    await ends.client.close();
    expect(result.isError).toBeFalsy();
    expect(store.texts).not.toEqual([]);
    return [JSON.stringify(result), ...store.texts];
  }

  test.each(["budget", "forHost", "archive"])("keep the secret from %s, in every order", async (name) => {
    for (const order of [...ordersOf(["redact", name]), ...ordersOf(["redact", "filter", name])])
      expect((await storedBy(order)).some(shows), order.join()).toBe(false);
  });

  test("store the result as it is where neither redacts", async () => {
    for (const order of ordersOf(["filter", "budget"]))
      expect((await storedBy(order)).at(-1)).toContain(SECRET);
  });
});

describe.each(CELLS.filter(({ side }) => side === "server"))("a wrapped handler $title", (cell) => {
  async function storedBy(name, attached) {
    const store = watchedStore();
    const factory = () => {
      const server = makeServer(cell, {});
      server.registerTool("rows", {}, pipeline([MAKERS[name](store)]).wrapHandler(TOOLS.rows));
      return attached.reduce((target, stage) => pipeline([stage]).attach(target), server);
    };
    const client = await connect(cell, factory);
    const result = await client.callTool({ name: "rows", arguments: {} }).finally(() => client.close());
    expect(result.isError).toBeFalsy();
    expect(store.texts).not.toEqual([]);
    return [JSON.stringify(result), ...store.texts];
  }
  // This stage makes each call twice. The second attempt reaches the SDK under another request id.
  const twice = { name: "twice", callTool: (call, next) => next(call).then(() => next(call)) };

  test.each(["budget", "archive"])("keeps from %s what an attached pipeline takes out", async (name) => {
    for (const attached of [[redactor()], [when("rows", redactor())], ...ordersOf([redactor(), twice])])
      expect((await storedBy(name, attached)).some(shows)).toBe(false);
  });

  test("stores the result as it is where the redactor is for other tools", async () => {
    expect((await storedBy("budget", [when("other", redactor())])).at(-1)).toContain(SECRET);
  });
});

describe("a stage that stores without saying so", () => {
  test("fails where it would store a secret, and is told why", async () => {
    const [store, onError] = [watchedStore(), vi.fn()];
    const result = await pipeline([redactor(), archive(store)], { onError }).run(
      { name: "rows" },
      TOOLS.rows,
    );
    expect([result.isError, store.texts]).toEqual([true, []]);
    expect(onError.mock.calls[0][0].message).toMatch(/"archive" stores .* "redact".*stores: true/);
  });

  test("works where the secrets are out already", async () => {
    const store = watchedStore();
    await pipeline([archive(store), redactor()]).run({ name: "rows" }, TOOLS.rows);
    expect(store.texts.map(shows)).toEqual([false]);
  });

  test("fails checkMiddleware", async () => {
    await expect(checkMiddleware(archive(memoryStore()))).rejects.toThrow("stores: true");
    await checkMiddleware(archive(memoryStore(), true));
  });
});

describe("inOrder", () => {
  const stage = (name, phase) => ({ name, phase, result: (result) => result });

  test("sorts by phase, keeps the order within one, and moves a pipeline as one", () => {
    const [late, plain] = [
      pipeline([stage("inner", "observe")], { phase: "attempt" }),
      pipeline([stage("inner", "repair")]),
    ];
    const [fix, a, b, log] = [
      stage("fix", "repair"),
      stage("a"),
      stage("b", "shape"),
      stage("log", "observe"),
    ];
    expect(inOrder([fix, late, b, false, plain, a, undefined, log])).toEqual([log, b, plain, a, late, fix]);
  });

  test("when keeps the phase of what it scopes", () => {
    expect([when("a", redactor()).phase, when("a", forHost()).phase]).toEqual(["conceal", "fit"]);
  });

  test("refuses a phase that there is not", () => {
    expect(() => inOrder([stage("a", "first")])).toThrow(/inOrder: stage 0: "phase" takes one of "observe"/);
    expect(() => pipeline([], { phase: "last" })).toThrow('option "phase" takes one of');
  });
});
