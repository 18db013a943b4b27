// A server that runtime-packages.test.ts starts in each JavaScript runtime. It exercises each package that
// depends on features of the runtime. A request's path names one of the `uses`, and its body is that
// function's input as JSON.
import { mcpTools } from "@toolpipe/agents/ai-sdk";
import { toAnthropic } from "@toolpipe/agents/anthropic";
import { budget } from "@toolpipe/budget";
import { pipeline } from "@toolpipe/core";
import { documentText } from "@toolpipe/documents";
import { metaTools, unwrapResult } from "@toolpipe/envelope";
import { redact } from "@toolpipe/redact";
import { references } from "@toolpipe/references";
import { repair } from "@toolpipe/repair";
import { keepAlive, rateLimit, retry, timeout } from "@toolpipe/resilience";
import { fileStore, memoryStore } from "@toolpipe/store";
import { callLog, telemetry } from "@toolpipe/telemetry";
import { toolFilter } from "@toolpipe/tool-filter";

const textsOf = ({ content }) => content.flatMap(({ text }) => text ?? []);
const asResult = (text) => ({ content: [{ type: "text", text }] });

const uses = {
  async query({ text, queries, queryTimeoutMs }) {
    const pipe = pipeline([budget({ maxTokens: 1000, store: memoryStore(), queryTimeoutMs })]);
    const { id } = (await pipe.transform(asResult(text)))._meta["toolpipe/cut"];
    const answers = [];
    for (const query of queries)
      answers.push(
        textsOf(await pipe.run({ name: "read_result", arguments: { id, ...query } }, () => ({})))[0],
      );
    return answers;
  },

  documents: async (result) => textsOf(await pipeline([documentText()]).transform(result)).join("\n"),

  redact: ({ result, tool }) =>
    pipeline([redact({ keys: "pin", patterns: [/bake_\w{8}/] })]).run({ name: tool.name }, () => result, {
      tools: [tool],
    }),

  repair: ({ result, tool }) =>
    pipeline([repair()]).run({ name: tool.name }, () => result, { tools: [tool] }),

  async envelope({ result, tool }) {
    const call = (name, args) =>
      pipeline([metaTools()]).run({ name, arguments: args }, () => result, { tools: [tool] });
    const found = JSON.parse(textsOf(await call("filter_tools", { query: "counts" }))[0]);
    return [found.tools[0].name, unwrapResult(await call("call_tool", { name: tool.name }))];
  },

  async references({ text, query }) {
    const store = memoryStore();
    const pipe = pipeline([budget({ maxTokens: 1000, store }), references({ store })]);
    const { id } = (await pipe.run({ name: "get" }, () => asResult(text)))._meta["toolpipe/cut"];
    const call = { name: "echo", arguments: { data: `toolpipe://store/${id}?${query}` } };
    return textsOf(await pipe.run(call, ({ arguments: { data } }) => asResult(data)));
  },

  async production() {
    const outcomes = [];
    const pipe = pipeline([
      telemetry(),
      callLog(({ outcome, errorType }) => outcomes.push(errorType ?? outcome)),
      toolFilter({ deny: "write_*" }),
      rateLimit({ calls: 2, perMs: 60_000 }),
      keepAlive({ noteAfterMs: 60_000 }),
      retry(),
      timeout({ ms: 500 }),
    ]);
    for (const handler of [() => asResult("rye"), () => new Promise(() => {}), () => asResult("rye")])
      await pipe.run({ name: "bake" }, handler);
    return outcomes;
  },

  async agents({ result, tool, text }) {
    const client = { listTools: async () => ({ tools: [tool] }), callTool: async () => asResult(text) };
    const tools = await mcpTools(client, { budget: { maxTokens: 1000 } });
    const shown = async (name, input) => {
      const output = await tools[name].execute(input, { toolCallId: name });
      return JSON.stringify(await tools[name].toModelOutput({ toolCallId: name, input, output }));
    };
    const [, id] = /id\W+([\w-]{22})/.exec(await shown(tool.name, {}));
    return [toAnthropic(result, { id: "toolu_1" }).content, await shown("read_result", { id, grep: "ERR" })];
  },

  async fileStore({ directory }) {
    const id = await fileStore({ directory }).put({ data: Uint8Array.of(1, 2, 3), mimeType: "text/plain" });
    return [...(await fileStore({ directory }).get(id)).data];
  },
};

export default {
  async fetch(request) {
    const use = uses[new URL(request.url).pathname.slice(1)];
    try {
      return Response.json(use ? await use(await request.json()) : null);
    } catch (error) {
      return Response.json({ thrown: error.message });
    }
  },
};
