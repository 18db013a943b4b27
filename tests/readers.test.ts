// Tests that no content reaches the wrong reader. Each caller's result has marker strings for its model, for
// its user alone, and in `_meta`. The callers make overlapping calls through a random stack of stages, read
// their stored results in every possible way, and try each other's ids.
import { RunContext } from "@openai/agents";
import { forModel } from "@toolpipe/agents";
import * as aiSdk from "@toolpipe/agents/ai-sdk";
import { toAnthropic } from "@toolpipe/agents/anthropic";
import { toGemini } from "@toolpipe/agents/gemini";
import * as langchain from "@toolpipe/agents/langchain";
import { toChatCompletions, toResponses } from "@toolpipe/agents/openai";
import * as openaiAgents from "@toolpipe/agents/openai-agents";
import { annotationPreserver } from "@toolpipe/annotation-preserver";
import { budget } from "@toolpipe/budget";
import { pipeline } from "@toolpipe/core";
import { documentText } from "@toolpipe/documents";
import { metaTools, unwrapEnvelope } from "@toolpipe/envelope";
import { SEEDED } from "@toolpipe/fixtures/arbitraries";
import { meeting, NAMINGS, serveCallers, sharedQueue } from "@toolpipe/fixtures/callers";
import { idsIn, markedResult, marksIn, recipes } from "@toolpipe/fixtures/marks";
import { forHost } from "@toolpipe/hosts";
import { mediaGate } from "@toolpipe/media-gate";
import { linkCalls, metaForwarder } from "@toolpipe/meta-forwarder";
import { repair } from "@toolpipe/repair";
import { memoryStore } from "@toolpipe/store";
import { structuredMerger } from "@toolpipe/structured-merger";
import fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";

const CALLERS = ["ann", "bob"];
const HOSTS = ["claude-code", "codex-cli", "gemini-cli", "vscode", "opencode", "cline-cli"];
const MODES = ["merge", "fallback", "dedupe", "derive", "text-only"];
const pick = (list, number) => list[number % list.length];

/**
 * Functions that make the stages. Each takes a random number of 1,500 or more, which sets a size or picks a
 * variant, and the store of its server or client.
 */
const STAGES = {
  tokens: (size, store) => budget({ maxTokens: size, store }),
  bytes: (size, store) => budget({ maxBytes: size * 4, store }),
  gate: (size, store) => mediaGate({ maxBytes: size, extract: size % 2 === 0, store }),
  documents: (_, store) => documentText({ store }),
  merger: (size) => structuredMerger({ mode: pick(MODES, size) }),
  preserver: () => annotationPreserver(),
  repair: () => repair(),
  host: (size, store) => forHost(pick(HOSTS, size), { store }),
  envelope: (size) => metaTools({ media: pick(["attach", "inline"], size), authorize: () => true }),
  unwrap: () => unwrapEnvelope(),
};
const stagesFrom = (names, maxLength) =>
  fc
    .shuffledSubarray(names, { maxLength })
    .chain((chosen) =>
      fc.tuple(...chosen.map((name) => fc.tuple(fc.constant(name), fc.integer({ min: 1500, max: 9000 })))),
    );
const ANYWHERE = ["tokens", "bytes", "gate", "documents", "merger", "preserver", "repair"];
const onServers = stagesFrom([...ANYWHERE, "host", "envelope"], 5);

const stacks = fc.record({
  backend: onServers,
  gateway: fc.option(
    fc.record({
      stages: onServers,
      answer: fc.constantFrom("passed on", "rebuilt", "rebuilt and linked", "muster"),
      queues: fc.boolean(),
    }),
    { nil: undefined, freq: 3 },
  ),
  client: stagesFrom([...ANYWHERE, "unwrap"], 2),
  era: fc.constantFrom(2025, 2026),
  framework: fc.constantFrom("ai-sdk", "langchain", "openai-agents"),
  viewTokens: fc.constantFrom(undefined, 1500),
});

const listed = (name) => ({ name, inputSchema: { type: "object" } });

/**
 * Wraps a result as the gateway muster v5 does. The envelope's text includes `_meta` and the user's blocks.
 */
function asMuster({ content, isError = false, structuredContent, _meta }, name) {
  const items = content.map(({ data, ...item }) => (data ? { ...item, dataSize: data.length } : item));
  const text = JSON.stringify({ isError, content: items, structuredContent, _meta, tool: { name } });
  return {
    content: [{ type: "text", text }, ...content.filter(({ data }) => data)],
    ...(structuredContent && { structuredContent }),
    _meta: { "muster.giantswarm.io/tool": { name } },
  };
}

/**
 * Starts a stack, and returns a client for each caller. The errors that stages throw are pushed to `errors`.
 */
async function start({ backend, gateway, client, era }, naming, recipe, errors) {
  const pipeOf = (stages, ...innermost) => {
    const store = memoryStore();
    return pipeline([...stages.map(([name, size]) => STAGES[name](size, store)), ...innermost], {
      ...naming.options,
      onError: (error) => errors.push(error),
    });
  };
  const connectAll = async (connect, pipe) =>
    Object.fromEntries(
      await Promise.all(CALLERS.map(async (name) => [name, await connect(name, era, pipe())])),
    );
  const meet = meeting(CALLERS.length);

  const shop = {
    "tools/list": () => ({ tools: [listed("card")] }),
    async "tools/call"({ name }, caller) {
      if (name !== "card") return { content: [{ type: "text", text: "No such tool" }], isError: true };
      if (!gateway) await meet();
      return markedResult(caller, recipe);
    },
  };
  const toBackend = serveCallers(shop, pipeOf(backend), naming);
  if (!gateway) return { clients: await connectAll(toBackend, () => pipeOf(client)), backends: {} };

  const forwarder = metaForwarder();
  const backends = await connectAll(toBackend, () => pipeOf([], forwarder));
  const inTurn = gateway.queues ? sharedQueue() : (job) => job();
  // No handler returns until every handler has its backend's response. The first caller's call is therefore
  // still open when the responses for the others arrive.
  const leave = meeting(CALLERS.length);
  const isMuster = gateway.answer === "muster";
  const relay = {
    async "tools/list"(_, caller) {
      const { tools } = await backends[caller].listTools();
      return {
        tools: isMuster ? [listed("call_tool"), ...tools.filter(({ name }) => name !== "call_tool")] : tools,
      };
    },
    "resources/read": ({ uri }, caller) => backends[caller].readResource({ uri }),
    async "tools/call"({ name, arguments: args }, caller) {
      const isWrapped = isMuster && name === "call_tool";
      const ask = () => backends[caller].callTool(isWrapped ? args : { name, arguments: args });
      await meet();
      const { content, structuredContent, isError, _meta } = await inTurn(
        gateway.answer === "rebuilt and linked" ? linkCalls(ask) : ask,
      ).finally(leave);
      const rebuilt = {
        content,
        ...(structuredContent && { structuredContent }),
        ...(isError && { isError }),
      };
      if (isWrapped) return asMuster({ ...rebuilt, _meta }, args.name);
      return gateway.answer === "passed on" ? { ...rebuilt, _meta } : rebuilt;
    },
  };
  const toGateway = serveCallers(relay, pipeOf(gateway.stages, forwarder), naming);
  return { clients: await connectAll(toGateway, () => pipeOf(client)), backends };
}

/**
 * For each framework, a function that binds a client's tools. It returns a function that calls a tool and
 * returns what the framework sends its model.
 */
const FRAMEWORKS = {
  async "ai-sdk"(client, options) {
    const tools = await aiSdk.mcpTools(client, options);
    return (name, input) => tools[name]?.execute(input, { toolCallId: "1", messages: [] });
  },
  async langchain(client, options) {
    const tools = await langchain.mcpTools(client, options);
    return async (name, args) =>
      (await tools.find((tool) => tool.name === name)?.invoke({ type: "tool_call", id: "1", name, args }))
        ?.content;
  },
  async "openai-agents"(client, options) {
    const tools = await openaiAgents.mcpTools(client, options);
    return (name, input) =>
      tools.find((tool) => tool.name === name)?.invoke(new RunContext(), JSON.stringify(input));
  },
};

const CONVERTERS = [forModel, toAnthropic, toGemini, toResponses, toChatCompletions];
const converted = (result) =>
  CONVERTERS.map((convert) =>
    convert === forModel ? convert(result) : convert(result, { id: "1", name: "card" }),
  );

/** The blocks that a host shows its model, if it respects audiences and knows nothing of envelopes. */
const asPlainHost = ({ content }) =>
  content
    .filter(({ annotations }) => annotations?.audience?.includes("assistant") ?? true)
    .map(({ _meta, ...block }) => block);

const QUERIES = [
  { search: "mk_" },
  { grep: "mk_" },
  { jq: "." },
  { lines: "-30" },
  { offset: 0 },
  { page: 1 },
];
const uriOf = (id, query) => `toolpipe://store/${id}${query ? `?${new URLSearchParams(query)}` : ""}`;
const orMessage = (promise) => promise.catch((error) => error.message);

/**
 * Makes one caller's calls. Returns all that its `model` was shown, all that its application (`app`)
 * received, and the `ids` of its stored results.
 */
async function useStack(client, { backend, gateway, framework, viewTokens }) {
  const [model, app] = [[], []];
  const hasMuster = gateway?.answer === "muster";
  function onResult(result) {
    app.push(result);
    model.push(converted(result), hasMuster ? [] : asPlainHost(result));
  }
  const view = viewTokens && { budget: { maxTokens: viewTokens, store: memoryStore() } };
  const use = await FRAMEWORKS[framework](client, { onResult, ...view });

  let call = { name: "card", arguments: {} };
  const envelopes = [...backend, ...(gateway?.stages ?? [])].filter(([name]) => name === "envelope");
  for (let layer = 0; layer < envelopes.length + (hasMuster ? 1 : 0); layer++)
    call = { name: "call_tool", arguments: call };
  model.push(await use(call.name, call.arguments));

  for (const id of idsIn(model)) {
    for (const query of QUERIES) model.push(await use("read_result", { id, ...query }));
    for (const query of QUERIES.slice(0, 2))
      model.push(await orMessage(client.readResource({ uri: uriOf(id, query) })));
  }
  // A stored original may link to another stored entry.
  const ids = new Set(idsIn(app.slice(0, 1)));
  for (const id of ids) {
    const whole = await orMessage(client.readResource({ uri: uriOf(id) }));
    app.push(whole);
    for (const further of idsIn(whole)) ids.add(further);
  }
  return { model, app, ids };
}

/** Returns what a caller gets when it tries to read another caller's ids. */
async function tryIds(client, ids) {
  const asked = [...ids].flatMap((id) => [
    ...QUERIES.map((query) => client.callTool({ name: "read_result", arguments: { id, ...query } })),
    ...[undefined, { part: 1 }, QUERIES[0]].map((query) => client.readResource({ uri: uriOf(id, query) })),
  ]);
  return Promise.all(asked.map(orMessage));
}

const of = (marks, reader) => marks.filter((mark) => mark.includes(`_${reader}_`));

test.each(Object.keys(NAMINGS))(
  "with callers known by %s, each mark reaches its own reader and no other",
  (name) => {
    // Silence the forwarder's one warning about backend calls that it can't link to a caller.
    const warn = vi.spyOn(console, "warn").mockImplementation(() => {});
    onTestFinished(() => warn.mockRestore());
    return fc.assert(
      fc.asyncProperty(stacks, recipes, async (stack, recipe) => {
        const errors = [];
        const { clients, backends } = await start(stack, NAMINGS[name], recipe, errors);
        const turns = await Promise.all(CALLERS.map((caller) => useStack(clients[caller], stack)));
        const stolen = await Promise.all(
          CALLERS.map((caller, index) => tryIds(clients[caller], turns.at(index - 1).ids)),
        );
        await Promise.all([clients, backends].flatMap(Object.values).map((client) => client.close()));

        // Cline would show its model any `_meta`, so `forHost` removes `_meta` for that host.
        const losesMeta = [...stack.backend, ...(stack.gateway?.stages ?? [])].some(
          ([stage, size]) => stage === "host" && pick(HOSTS, size) === "cline-cli",
        );
        // On a shared queue, there may be no evidence of which caller a backend's response is for. The
        // forwarder then leaves that response's `_meta` off.
        const isInDoubt = stack.gateway?.queues && stack.gateway.answer === "rebuilt";
        for (const [index, caller] of CALLERS.entries()) {
          const planted = marksIn(markedResult(caller, recipe));
          const [model, app] = [marksIn(turns[index].model), marksIn(turns[index].app)];
          expect({ stolen: marksIn(stolen[index]) }).toEqual({ stolen: [] });
          expect({ foreign: app.filter((mark) => !planted.includes(mark)) }).toEqual({ foreign: [] });
          expect({ model }).toEqual({ model: of(planted, "model") });
          expect({ user: of(app, "user") }).toEqual({ user: of(planted, "user") });
          if (!losesMeta && !isInDoubt)
            expect({ meta: of(app, "meta") }).toEqual({ meta: of(planted, "meta") });
        }
        expect(errors).toEqual([]);
      }),
      {
        ...SEEDED,
        seed: SEEDED.seed + Object.keys(NAMINGS).indexOf(name),
        numRuns: Math.ceil(SEEDED.numRuns / 10),
        // Each case starts several servers, so shrinking one would take minutes.
        endOnFailure: true,
      },
    );
  },
  SEEDED.numRuns * 400,
);
