import { isComplete, mapContent, pipeline, RpcError } from "@toolpipe/core";
import { checkMiddleware } from "@toolpipe/core/testing";
import { text } from "@toolpipe/fixtures/results";
import { expect, test } from "vitest";

const onText = (map) => mapContent("mine", (block) => (block.type === "text" ? map(block) : block));
const onResult = (map) => ({
  name: "mine",
  result: (result) => (Array.isArray(result?.content) ? map(result) : result),
});

test("a middleware that keeps the rules passes, and so does one that withholds a block", async () => {
  await expect(
    checkMiddleware(onText((block) => ({ ...block, text: block.text.trim() }))),
  ).resolves.toBeUndefined();
  const noImages = mapContent("mine", (block) =>
    block.type === "image" ? text("An image was here") : block,
  );
  await expect(checkMiddleware(pipeline([noImages]))).resolves.toBeUndefined();
});

test.each([
  ["it mutates /result/content/0/text", onText((block) => Object.assign(block, { text: "" }))],
  [
    "it mutates /call/arguments/a",
    { name: "mine", callTool: (call, next) => next(Object.assign(call, { arguments: { a: 2 } })) },
  ],
  ["it drops an unknown field of a block of the type text", onText((block) => text(block.text))],
  ["it drops an unknown field of the result", onResult(({ content }) => ({ content }))],
  [
    "it drops a block of an unknown type",
    mapContent("mine", (block) => (block.type === "hologram" ? [] : block)),
  ],
  [
    'it throws on {"content":null}: TypeError',
    { name: "mine", result: (result) => ({ ...result, content: result.content.slice() }) },
  ],
  [
    "it drops an unknown field of a listed tool",
    {
      name: "mine",
      listTools: async (params, next) => ({
        tools: (await next(params)).tools.map(({ name }) => ({ name })),
      }),
    },
  ],
  [
    "it mutates /tools/0/description",
    {
      name: "mine",
      async listTools(params, next) {
        const page = await next(params);
        page.tools[0].description = "";
        return page;
      },
    },
  ],
  ...["image", "audio", "resource_link", "resource", "text"].map((type) => [
    `it drops a block of the type ${type} with no note`,
    mapContent("mine", (block) => (block.type === type ? [] : block)),
  ]),
  ["it drops the structured content with no note", onResult(({ structuredContent: _, ...rest }) => rest)],
  [
    "it leaves a result that doesn't fit the listed outputSchema",
    onResult(({ structuredContent, ...rest }) => ({
      ...rest,
      content: [...rest.content, text(Object.keys(structuredContent ?? {}).join())],
    })),
  ],
  [
    "it puts base64 in text",
    mapContent("mine", (block) => (block.type === "image" ? text(JSON.stringify(block)) : block)),
  ],
  [
    "it puts base64 in text",
    onResult((result) => ({
      ...result,
      content: [...result.content, text(`${JSON.stringify(result.structuredContent)}`)],
    })),
  ],
  [
    "it loses the nextCursor of a listing",
    { name: "mine", listTools: async (params, next) => ({ tools: (await next(params)).tools }) },
  ],
  [
    "it mutates /notification/params/message",
    { name: "mine", notify: ({ params }) => void delete params.message },
  ],
  [
    'it throws on {"method":"notifications/message"',
    { name: "mine", notify: ({ params }) => void params.data?.loaves.x.y },
  ],
])("finds that %s", async (fault, stage) => {
  await expect(checkMiddleware(stage)).rejects.toThrow(fault);
});

test("a fault that needs a result of the author's is found with it", async () => {
  const stage = onText((block) => (block.text.includes("sk-") ? text("[redacted]") : block));
  await checkMiddleware(stage);
  await expect(checkMiddleware(stage, { results: [{ content: [text("sk-1")] }] })).rejects.toThrow(
    "mine breaks the rules",
  );
});

test.each([
  ["refuses with an error", () => Promise.reject(new RpcError(-32602, "No"))],
  ["refuses with a result", () => ({ content: [text("No")], isError: true })],
  [
    "reads an outcome once isComplete has said yes",
    async (call, next) => {
      const outcome = await next(call);
      return isComplete(outcome) && outcome.isError === true ? next(call) : outcome;
    },
  ],
])("a middleware that %s passes", async (_, callTool) => {
  await expect(checkMiddleware({ name: "mine", callTool })).resolves.toBeUndefined();
});

test("given the function that makes it, it finds that a middleware takes any option", async () => {
  const careless = () => onText((block) => block);
  const careful = (options = {}) => (Object.keys(options).length > 0 ? JSON.parse("{") : careless());
  await expect(checkMiddleware(careful(), { make: careful })).resolves.toBeUndefined();
  await expect(checkMiddleware(careless(), { make: careless })).rejects.toThrow("unknown option");
});
