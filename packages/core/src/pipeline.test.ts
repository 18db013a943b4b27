import { isComplete, pipeline, RpcError } from "@toolpipe/core";
import { gate, settle } from "@toolpipe/fixtures/helpers";
import { deepFreeze, MALFORMED, RICH, text } from "@toolpipe/fixtures/results";
import { describe, expect, test, vi } from "vitest";

const CALL = deepFreeze({ name: "bake", arguments: { loaves: 2 } });
const OK = deepFreeze({ content: [text("ok")] });
const append = (name) => ({
  name,
  result: (result) => ({ ...result, content: [...result.content, text(name)] }),
});
const passing = {
  name: "passing",
  callTool: async (call, next) => next(call),
  result: async (result) => result,
};
const texts = (result) => result.content.map((block) => block.text);

describe("order", () => {
  test("the first stage sees the call first and the result last, in nested pipelines too", async () => {
    const log = [];
    const stage = (name) => ({
      ...append(name),
      async callTool(call, next) {
        log.push(name);
        return next(call);
      },
    });
    const pipe = pipeline([stage("a"), pipeline([append("b"), stage("c")]), append("d")]);
    expect(texts(await pipe.run(CALL, () => OK))).toEqual(["ok", "d", "c", "b", "a"]);
    expect(log).toEqual(["a", "c"]);
  });

  test("each stage's context has the call as it received it, and the handler's latest answer", async () => {
    const seen = [];
    const watch = {
      name: "watch",
      result: (result, { call, original }) => seen.push([call.name, texts(original)]) && result,
    };
    const retry = {
      name: "retry",
      callTool: (call, next) => next(call).then(() => next({ ...call, name: "again" })),
    };
    await pipeline([watch, retry, watch, append("x")]).run(CALL, (call) => ({ content: [text(call.name)] }));
    expect(seen).toEqual([
      ["bake", ["bake"]],
      ["again", ["again"]],
      ["bake", ["again"]],
    ]);
  });

  test("hooks are called as methods", async () => {
    class Counter {
      name = "counter";
      #count = 0;
      result(result) {
        return { ...result, count: ++this.#count };
      }
    }
    expect(await pipeline([new Counter()]).transform(OK)).toMatchObject({ count: 1 });
  });

  test("transform runs the result hooks alone", async () => {
    const callTool = vi.fn();
    expect(texts(await pipeline([{ ...append("a"), callTool }, append("b")]).transform(OK))).toEqual([
      "ok",
      "b",
      "a",
    ]);
    expect(callTool).not.toHaveBeenCalled();
  });
});

describe("identity", () => {
  test.each([RICH, { ...RICH, resultType: "complete" }, undefined, ...MALFORMED])(
    "passing stages keep %j",
    async (result) => {
      expect(await pipeline([passing, passing]).run(CALL, () => result)).toBe(result);
      expect(await pipeline([passing]).transform(result)).toBe(result);
    },
  );

  test.each([
    { resultType: "input_required", requestState: "s" },
    { resultType: "future" },
    { task: { taskId: "t" } },
  ])("%j is incomplete, and passes by result hooks", async (outcome) => {
    expect(isComplete(outcome)).toBe(false);
    expect(await pipeline([append("a")]).run(CALL, () => outcome)).toBe(outcome);
  });

  test("a result with a field named task is complete", () => {
    expect(isComplete({ content: [], task: { taskId: "t" } })).toBe(true);
  });
});

describe("per-hop fields", () => {
  const hop = { progressToken: 0, "io.modelcontextprotocol/protocolVersion": "2026-07-28", "dev.mcp/x": 1 };
  const call = deepFreeze({ ...CALL, requestState: "s", _meta: { ...hop, "com.example.mcp/mine": 1 } });
  const answer = deepFreeze({
    ...OK,
    resultType: "complete",
    _meta: { "io.modelcontextprotocol/serverInfo": {} },
  });

  test("are hidden from stages, and put back on what a stage builds", async () => {
    const seen = [];
    const scratch = {
      name: "scratch",
      async callTool(call, next) {
        seen.push(call._meta, await next({ name: call.name }));
        return { content: [], _meta: { mine: 2 } };
      },
    };
    const handler = vi.fn(() => answer);
    const result = await pipeline([scratch]).run(call, handler);
    expect(seen).toEqual([{ "com.example.mcp/mine": 1 }, OK]);
    expect(handler).toHaveBeenCalledWith({ name: "bake", requestState: "s", _meta: hop });
    expect(result).toEqual({ content: [], resultType: "complete", _meta: { mine: 2, ...answer._meta } });
  });

  test("leave an untouched call the same object", async () => {
    const handler = vi.fn(() => OK);
    await pipeline([passing]).run(call, handler);
    expect(handler.mock.calls[0][0]).toBe(call);
  });

  test("don't carry one tool's round over to another", async () => {
    const handler = vi.fn(() => OK);
    await pipeline([{ name: "other", callTool: (_, next) => next({ name: "other" }) }]).run(call, handler);
    expect(handler).toHaveBeenCalledWith({ name: "other", _meta: hop });
  });
});

describe("a stage that fails", () => {
  const cause = new Error("secret");
  const throwing = () => {
    throw cause;
  };

  test.each([
    ["before next", { callTool: throwing }, "The tool did not run", 0],
    ["after next", { callTool: (call, next) => next(call).then(throwing) }, "The tool ran", 1],
    [
      "while the tool runs",
      { callTool: (call, next) => next(call) && throwing() },
      /The tool (ran|may have run)/,
      1,
    ],
    ["in result", { result: throwing }, "The tool ran", 1],
    ["in an async result", { result: async () => throwing() }, "The tool ran", 1],
  ])("%s gives an error result that outer stages see", async (_, hooks, verdict, runs) => {
    const [onError, handler] = [vi.fn(), vi.fn(() => RICH)];
    const result = await pipeline([append("outer"), { name: "broken", ...hooks }], { onError }).run(
      CALL,
      handler,
    );
    expect(result.isError).toBe(true);
    expect(texts(result)).toEqual([expect.stringContaining('"broken"'), "outer"]);
    expect(result.content[0].text).toMatch(verdict);
    expect(JSON.stringify(result)).not.toMatch(/secret|loaves/);
    expect(onError.mock.calls).toEqual([[cause, { middleware: "broken", tool: "bake" }]]);
    expect(handler).toHaveBeenCalledTimes(runs);
  });

  test.each([
    [{ result() {} }, "result hook must return an object, but returned undefined"],
    [{ callTool: async (call, next) => void (await next(call)) }, "callTool hook must return an object"],
    [{ callTool: (_, next) => next() }, "next takes the call"],
  ])("by a slip is told which", async (hooks, message) => {
    const onError = vi.fn();
    expect(await pipeline([{ name: "slip", ...hooks }], { onError }).run(CALL, () => OK)).toMatchObject({
      isError: true,
    });
    expect(onError.mock.calls[0][0].message).toContain(message);
  });

  test("is logged to stderr by default", async () => {
    const log = vi.spyOn(console, "error").mockImplementation(() => {});
    await pipeline([{ name: "broken", result: throwing }]).transform(OK);
    expect(log).toHaveBeenCalledWith(expect.any(String), "broken", cause);
    log.mockRestore();
  });

  test("is not blamed for an RpcError, or for the handler's own error", async () => {
    const [refusal, onError] = [new RpcError(-32602, "No"), vi.fn()];
    const refuse = { name: "refuse", callTool: () => Promise.reject(refusal) };
    await expect(pipeline([passing, refuse], { onError }).run(CALL, () => OK)).rejects.toBe(refusal);
    await expect(pipeline([passing, passing], { onError }).run(CALL, throwing)).rejects.toBe(cause);
    expect(onError).not.toHaveBeenCalled();
  });
});

describe("onChange", () => {
  test("names the stage and the tool, for nested pipelines too", async () => {
    const [inner, outer] = [vi.fn(), vi.fn()];
    const drop = {
      name: "drop",
      callTool: async (call, next) => ({ content: (await next(call)).content.slice(1) }),
    };
    await pipeline([drop, pipeline([append("a")], { onChange: inner })], { onChange: outer }).run(
      CALL,
      () => OK,
    );
    const added = { kind: "added", path: "/content/1", middleware: "a", tool: "bake" };
    expect(inner.mock.calls).toEqual([[added]]);
    expect(outer.mock.calls).toEqual([
      [added],
      [{ kind: "removed", path: "/content/0", middleware: "drop", tool: "bake" }],
    ]);
  });

  test("shows a change that a careless stage made in place", async () => {
    const onChange = vi.fn();
    const careless = { name: "careless", result: (result) => result.content.pop() && result };
    await pipeline([careless], { onChange }).transform({ content: [text("a")] });
    expect(onChange.mock.calls).toEqual([[{ kind: "removed", path: "/content/0", middleware: "careless" }]]);
  });

  test("can't cost the caller a result by throwing", async () => {
    const onError = vi.fn();
    const result = await pipeline([append("a")], {
      onChange: () => Promise.reject(new Error("log")),
      onError,
    }).transform(OK);
    expect(texts(result)).toEqual(["ok", "a"]);
    expect(onError).toHaveBeenCalledOnce();
  });

  test("without a listener, nothing is compared", async () => {
    const read = vi.fn();
    await pipeline([append("a")]).transform({
      ...OK,
      structuredContent: Object.defineProperty({}, "a", { get: read, enumerable: true }),
    });
    expect(read).not.toHaveBeenCalled();
  });
});

describe("the signal", () => {
  test("is made only when it is read", async () => {
    const made = vi.spyOn(globalThis, "AbortController");
    await pipeline([passing]).run(CALL, () => OK);
    expect(made).not.toHaveBeenCalled();
    made.mockRestore();
  });

  test("rejects a pending next, and any later one", async () => {
    const controller = new AbortController();
    const handler = vi.fn(() => gate());
    let signal;
    const stubborn = {
      name: "stubborn",
      callTool(call, next, context) {
        signal = context.signal;
        return next(call).catch(() => next(call));
      },
    };
    const running = pipeline([stubborn]).run(CALL, handler, { signal: controller.signal });
    controller.abort("enough");
    await expect(running).rejects.toBe("enough");
    expect(signal.reason).toBe("enough");
    expect(handler).toHaveBeenCalledOnce();
  });

  test("a stage can't start the tool after the call was answered", async () => {
    const [held, handler] = [gate(), vi.fn(() => OK)];
    const timeout = { name: "timeout", callTool: (call, next) => Promise.race([next(call), OK]) };
    await pipeline([timeout, { name: "slow", callTool: (call, next) => held.then(() => next(call)) }]).run(
      CALL,
      handler,
    );
    held.open();
    await settle();
    expect(handler).not.toHaveBeenCalled();
  });
});

test.each([
  [() => pipeline(passing), "the first argument takes an array of stages"],
  [() => pipeline([passing, append]), "stage 1 is a function; call it"],
  [() => pipeline([null]), 'stage 0 must be a pipeline, or a middleware with a "name"'],
  [() => pipeline([{ name: "a", result: 1 }]), '"result" takes a function, but got 1'],
  [() => pipeline([], { onchange() {} }), 'unknown option "onchange"; the options are onChange, onError'],
  [() => new RpcError("No"), "integer code"],
])("bad input is refused with its cause: %#", (make, message) => {
  expect(make).toThrow(message);
});

test("what a handler throws reaches its caller, though it can't be made a text", async () => {
  const thrown = Object.create(null);
  const passing = { name: "passing", callTool: async (call, next) => next(call) };
  await expect(pipeline([passing]).run(CALL, () => Promise.reject(thrown))).rejects.toBe(thrown);
});
