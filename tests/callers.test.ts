// Tests which requests count as the same caller, for stored results and for rate limits, on a server that
// sets no `authInfo`.
import { budget } from "@toolpipe/budget";
import { pipeline, when } from "@toolpipe/core";
import { httpTransport, makeClient, serve } from "@toolpipe/fixtures/connect";
import { node } from "@toolpipe/fixtures/helpers";
import { text } from "@toolpipe/fixtures/results";
import { makeServer } from "@toolpipe/fixtures/servers";
import { rateLimit } from "@toolpipe/resilience";
import { memoryStore } from "@toolpipe/store";
import { describe, expect, onTestFinished, test } from "vitest";

const cut = () => budget({ maxTokens: 1000, store: memoryStore() });
const limit = () => rateLimit({ calls: 1, perMs: 60_000 });
const callerOf = ({ headers }) => headers?.["x-user"];
const salaries = () => ({ content: [text("a private row\n".repeat(5000))] });

describe.each([
  { sdk: "v1", transport: "http" },
  { sdk: "v2", transport: "createMcpHandler" },
  { sdk: "v2", transport: "createMcpHandler", era: 2026 },
])("on $sdk over $transport $era", (cell) => {
  async function open(pipe) {
    const { url, stop } = await serve(cell, () => pipe.attach(makeServer(cell, { salaries })));
    onTestFinished(stop);
    return async (headers, name = "salaries", args = {}) => {
      const client = makeClient(cell);
      await client.connect(httpTransport(cell, url, { requestInit: { headers } }));
      return client.callTool({ name, arguments: args }).finally(() => client.close());
    };
  }
  const readers = async (call, owner, others) => {
    const { id } = (await call(owner))._meta["toolpipe/cut"];
    const read = async (headers) => !(await call(headers, "read_result", { id, offset: 0 })).isError;
    return Promise.all(others.map(read));
  };

  test("a stored result is tied to the Authorization header", async () => {
    const [ann, bob] = [{ authorization: "Bearer ann" }, { authorization: "Bearer bob" }];
    expect(await readers(await open(pipeline([cut()])), ann, [ann, bob, {}])).toEqual([true, false, false]);
  });

  test.each([
    ["on the pipeline", () => pipeline([cut(), limit()], { callerOf })],
    ["on one around it", () => pipeline([pipeline([cut()]), when("*", limit())], { callerOf })],
    ["on one beside the stages", () => pipeline([cut(), limit(), pipeline([], { callerOf })])],
  ])("callerOf %s names the caller for the store and the limit, whatever the token", async (_, make) => {
    const call = await open(make());
    const as = (user, token) => ({ "x-user": user, authorization: `Bearer ${token}` });
    expect(await readers(call, as("ann", 1), [as("ann", 2), as("bob", 1)])).toEqual([true, false]);
    expect((await call(as("ann", 3)))._meta["toolpipe/failure"].cause).toBe("rate-limit");
    expect((await call(as("bob", 1))).isError).toBeUndefined();
  });
});

test("sessions that send one header each have their own share of a store", async () => {
  const accounts = [];
  const store = { put: async ({ account }) => String(accounts.push(account)), get: async () => undefined };
  const pipe = pipeline([budget({ maxTokens: 1000, store })]);
  for (const sessionId of ["a", "b"])
    await pipe.run({ name: "salaries" }, salaries, { sessionId, headers: { authorization: "Bearer team" } });
  expect(accounts).toEqual(["a", "b"]);
});

test("a callerOf that gives no string fails the call, and says what it gave", async () => {
  const errors = [];
  const pipe = pipeline([limit()], {
    callerOf: async () => "ann",
    onError: (error) => errors.push(error.message),
  });
  expect((await pipe.run({ name: "salaries" }, salaries))._meta["toolpipe/failure"].toolRan).toBe("no");
  expect(errors).toEqual([
    "The pipeline's callerOf must return a string or undefined, but returned a promise",
  ]);
});

test.each([
  ["{ headers: { authorization: user } }", "true true", 1],
  ["{ headers: { authorization: user }, sessionId: user }", "false false", 0],
  ["{ headers: {} }", "true true", 0],
])(
  "with %s, later users are refused (%s), and the author is told %i times",
  async (options, refused, times) => {
    const { stdout, stderr } = await node(
      "--input-type=module",
      "-e",
      `import { pipeline } from "@toolpipe/core";
    import { rateLimit } from "@toolpipe/resilience";
    const pipe = pipeline([rateLimit({ calls: 1, perMs: 60000 })]);
    const isRefused = async (user) => !!(await pipe.run({ name: "a" }, () => ({ content: [] }), ${options})).isError;
    await isRefused("ann");
    console.log(String(await isRefused("bob")), String(await isRefused("cyd")));`,
    );
    expect([stdout.trim(), stderr.split("counts all users together").length - 1]).toEqual([refused, times]);
  },
);
