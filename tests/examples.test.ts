import { text as streamText } from "node:stream/consumers";
import { checkMiddleware } from "@toolpipe/core/testing";
import { unwrapResult } from "@toolpipe/envelope";
import { makeClient, stdio } from "@toolpipe/fixtures/connect";
import { node, ROOT, run } from "@toolpipe/fixtures/helpers";
import { text } from "@toolpipe/fixtures/results";
import { shownIn, standInModel } from "@toolpipe/fixtures/stand-in-model";
import { expect, onTestFinished, test } from "vitest";
import { stripColours } from "../examples/dist/strip-colours.js";

test("the demo shows what came in, what went out and who changed what", async () => {
  const [image, annotated, structured, resource, links, large] = (await node("examples/dist/demo.js")).stdout
    .trim()
    .split("\n\n");
  expect(image).toMatch(
    /came in.*image image\/png.*went out.*image withheld.*mediaGate changed \/content\/1/s,
  );
  expect(annotated).toMatch(/came in.*"audience":\["user"\].*went out.*user only.*audienceFilter changed/s);
  expect(structured).toMatch(
    /came in.*structuredContent.*went out.*structuredMerger removed \/structuredContent/s,
  );
  expect(resource).toMatch(/came in.*resource demo:.*went out.*include_media: true.*mediaGate changed/s);
  expect(links).toMatch(/came in.*resource_link.*went out.*resource_link.*changes +none/s);
  expect(large).toMatch(/\[Cut .*"late" \(4\).* gives \[7,5007,10007,15007\]$/s);
});

test("the server gives its structured content as text too", async () => {
  const cell = { sdk: "v2", era: 2026 };
  const client = makeClient(cell);
  await client.connect(stdio(cell, ["examples/dist/server.js"], { cwd: ROOT }));
  onTestFinished(() => client.close());
  const { content } = await client.callTool({ name: "stock" });
  expect(content.slice(1)).toMatchObject([{ type: "image" }, text('{"rye":3,"spelt":0}')]);
});

test("the client gets the text cleaned, the key redacted and the picture described", async () => {
  const { content } = JSON.parse((await node("examples/dist/client.js")).stdout);
  expect(content.slice(0, 2)).toEqual([
    text("Counted with key [redacted]"),
    text(expect.stringContaining("image withheld")),
  ]);
});

test("the custom middleware keeps the rules", async () => {
  const results = [{ content: [text("\x1b[31mred")] }];
  await expect(checkMiddleware(stripColours(), { results, make: stripColours })).resolves.toBeUndefined();
});

test("the production server hides, redacts, times out and logs", async () => {
  const cell = { sdk: "v1" };
  const client = makeClient(cell);
  const transport = stdio(cell, ["examples/dist/production.js"], {
    cwd: ROOT,
    env: { TIMEOUT_MS: "500" },
    stderr: "pipe",
  });
  const logged = streamText(transport.stderr);
  await client.connect(transport);
  expect((await client.listTools()).tools.map(({ name }) => name)).toEqual(["settings", "bake"]);
  expect(await client.callTool({ name: "settings" })).toMatchObject({
    content: expect.arrayContaining([text("The till logs in as baker, with [redacted].")]),
    structuredContent: {
      user: "baker",
      password: "[redacted]",
      database: "postgres://till:[redacted]@db/orders",
    },
  });
  expect((await client.callTool({ name: "bake", arguments: { seconds: 60 } })).content[0].text).toContain(
    "may have run",
  );
  await expect(client.callTool({ name: "delete_orders" })).rejects.toThrow("Tool not found");
  await client.close();
  expect(
    (await logged)
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line).outcome),
  ).toEqual(["ok", "error", "failed"]);
});

test("the gateway's client finds a hidden tool, and gets its image", async () => {
  expect((await node("examples/dist/gateway-client.js")).stdout).toBe(
    "get-tiny-image\ntext\nimage/png, 5380 bytes\ntext\n",
  );
});

test("the gateway keeps progress, resources and links", async () => {
  const client = makeClient({ sdk: "v2" });
  await client.connect(stdio({ sdk: "v2" }, ["examples/dist/gateway.js"], { cwd: ROOT }));
  onTestFinished(() => client.close());
  const hidden = (name, args, options) =>
    client.callTool({ name: "call_tool", arguments: { name, arguments: args } }, options);
  const steps = [];
  await hidden(
    "trigger-long-running-operation",
    { duration: 0.3, steps: 3 },
    { onprogress: ({ progress }) => steps.push(progress) },
  );
  expect(steps.slice(0, 2)).toEqual([1, 2]);
  const { uri } = unwrapResult(await hidden("get-resource-links", { count: 1 })).content.at(-1);
  expect((await client.readResource({ uri })).contents).toMatchObject([{ uri }]);
  expect((await client.listResources()).resources).not.toEqual([]);
});

test.each(["openai-agents", "ai-sdk", "langchain"])(
  "the %s example shows its model the picture",
  async (name) => {
    const { origin, baseURL, conversations, offered, close } = await standInModel();
    onTestFinished(close);
    const env = {
      OPENAI_BASE_URL: baseURL,
      OPENAI_API_KEY: "none",
      ANTHROPIC_API_KEY: "none",
      ANTHROPIC_BASE_URL: name === "ai-sdk" ? baseURL : origin,
    };
    const { stdout } = await run(process.execPath, [`examples/dist/${name}.js`, "Call stock"], {
      cwd: ROOT,
      env,
    });
    expect(stdout).toBe("Data: { rye: 3, spelt: 0 }\nDone\n");
    expect(shownIn(conversations[1]).media).toHaveLength(1);
    expect(offered[0].at(-1).name).toBe("read_result");
  },
);
