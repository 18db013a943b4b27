import { type Middleware, pipeline, type ToolResult } from "@toolpipe/core";
import koaCompose from "koa-compose";
import { inChild } from "./child.js";
import { compare, type Row } from "./measure.js";

const CALL = { name: "tool", arguments: {} };
const RESULT: ToolResult = { content: [{ type: "text", text: "ok" }] };
const handler = async (): Promise<ToolResult> => RESULT;

type KoaStage = (context: unknown, next: () => Promise<unknown>) => unknown;
const awaiting = (): KoaStage => async (_, next) => await next();

/** Each way to pass through, with the Koa middleware that it is compared with. */
const STAGES = {
  "`result` hooks": () => [{ result: (result) => result }, awaiting()],
  "`callTool` hooks that return `next(call)`": () => [
    { callTool: (call, next) => next(call) },
    (_, next) => next(),
  ],
  "async `callTool` hooks that return `next(call)`": () => [
    { callTool: async (call, next) => next(call) },
    async (_, next) => next(),
  ],
  "async `callTool` hooks that await `next(call)`": () => [
    { callTool: async (call, next) => await next(call) },
    awaiting(),
  ],
} satisfies Record<string, () => [Partial<Middleware>, KoaStage]>;

export function measure(kind: keyof typeof STAGES): Promise<Row> {
  const pairs = Array.from({ length: 5 }, (): [Partial<Middleware>, KoaStage] => STAGES[kind]());
  const pipe = pipeline(pairs.map(([hooks]) => ({ name: "pass", ...hooks })));
  const koa = koaCompose(pairs.map(([, stage]) => stage));
  return compare(
    `five ${kind}, against \`koa-compose\``,
    () => pipe.run(CALL, handler),
    () => koa({ call: CALL }, handler),
    kind.includes("callTool") ? 1.25 : 0.7,
  );
}

/** The least that failing closed can cost: the same hooks in bare closures, with one `catch` a stage. */
export function floor(): Promise<Row> {
  const hooks = Array.from({ length: 5 }, awaiting);
  const enter = (index: number): Promise<unknown> => {
    const hook = hooks[index];
    return hook ? (hook(CALL, () => enter(index + 1)) as Promise<unknown>).catch(() => index) : handler();
  };
  const koa = koaCompose(hooks);
  const name = "the last with no toolpipe, only a `catch` for each stage";
  return compare(
    name,
    () => enter(0),
    () => koa({ call: CALL }, handler),
  );
}

export function run(): Row[] {
  const rows = Object.keys(STAGES).map((kind) => inChild<Row>(import.meta.url, "measure", kind));
  return [...rows, inChild(import.meta.url, "floor")];
}
