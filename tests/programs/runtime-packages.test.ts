// Checks, in each runtime, what docs/runtimes.md says about the packages that `runtimes.test.ts` doesn't
// cover.
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { file, pdf, saved } from "@toolpipe/fixtures/documents";
import { image, PNG, text } from "@toolpipe/fixtures/results";
import { RUNTIMES, serveIn } from "@toolpipe/fixtures/runtimes";
import { afterAll, beforeAll, describe, expect, test } from "vitest";

const USES = fileURLToPath(new URL("runtime-packages.js", import.meta.url));
const LOG = Array.from(
  { length: 2000 },
  (_, id) => `${id} ${id === 777 ? "ERROR burnt" : "INFO baked"}`,
).join("\n");
const STOCK = { name: "stock", description: "Counts the stock", inputSchema: { type: "object" } };
const withOutput = (properties) => ({
  ...STOCK,
  outputSchema: { type: "object", properties, required: Object.keys(properties) },
});

describe.each(RUNTIMES.filter(({ obstacle }) => !obstacle))("$name", (runtime) => {
  const cleanUps = [];
  let server: Awaited<ReturnType<typeof serveIn>>;
  beforeAll(async () => {
    server = await serveIn(runtime, USES, (cleanUp) => cleanUps.unshift(cleanUp));
  });
  afterAll(async () => {
    for (const cleanUp of cleanUps) await cleanUp();
  });
  const use = async (name, input = {}) =>
    (await fetch(new URL(name, server.url), { method: "POST", body: JSON.stringify(input) })).json();

  test("a query that would never end gets an answer, and so does the next", async () => {
    const input = { text: `${LOG}\n${`${"a".repeat(60)}!\n`.repeat(200)}`, queryTimeoutMs: 2000 };
    const queries = [{ grep: "^(a+)+$" }, { jq: "until(false; .)" }, { grep: "ERR" }];
    expect(await use("query", { ...input, queries })).toEqual([
      expect.stringContaining(runtime.threads ? "time limit" : "0 of 2200 lines match"),
      expect.stringContaining(runtime.threads ? "time limit" : "no worker threads"),
      "778: 777 ERROR burnt",
    ]);
    await expect.poll(server.busyThreads, { timeout: 30_000 }).toBe(0);
  });

  test.runIf(runtime.threads)("a query that would take all memory is stopped", async () => {
    const queries = [{ jq: '[repeat("a" * 1000000)]' }, { jq: "length" }];
    expect(await use("query", { text: LOG, queries, queryTimeoutMs: 60_000 })).toEqual([
      expect.stringContaining("memory"),
      "2000",
    ]);
  });

  test("a reference is resolved", async () => {
    expect(await use("references", { text: LOG, query: "lines=778" })).toEqual(["777 ERROR burnt"]);
  });

  test("documents decodes a text, and reads the other formats or says why not", async () => {
    const read = (...args) => use("documents", { content: [file(...args)] });
    expect(await read("a.txt", [0x93, 0xfa, 0x96, 0x7b], "text/plain; charset=shift_jis")).toContain("日本");
    for (const [name, bytes, words] of [
      ["a.pdf", await pdf(["Rye bread"]), /Rye bread/],
      ["menu.docx", saved("menu.docx"), /its text follows/],
      ["stock.xlsx", saved("stock.xlsx"), /its text follows/],
      ["ledger.xls", saved("ledger.xlwt.xls"), /North,02134/],
    ])
      expect(await read(name, bytes)).toMatch(runtime.threads ? words : /this runtime has no worker threads/);
  });

  test("redact finds secrets, also in an encoded file, and keeps to a schema", async () => {
    const secret = file("a.txt", Buffer.from("key bake_4f9a8b7c", "utf16le"), "text/plain; charset=utf-16le");
    const result = { content: [secret], structuredContent: { pin: 1234 } };
    const said = await use("redact", { result, tool: withOutput({ pin: { type: "integer" } }) });
    expect(said.isError).toBeUndefined();
    expect(JSON.stringify(said)).not.toContain(secret.resource.blob);
    expect(said.structuredContent).toEqual({ pin: 0 });
  });

  test("repair mends a result, and checks it against its schema", async () => {
    const tool = withOutput({ loaves: { type: "integer" } });
    const repaired = (result) => use("repair", { result, tool });
    expect(await repaired({ content: '{"loaves":3}' })).toEqual({
      content: [text('{"loaves":3}')],
      structuredContent: { loaves: 3 },
    });
    expect(await repaired({ content: [text('{"loaves":"many"}')] })).not.toHaveProperty("structuredContent");
    expect(await repaired({ content: [], structuredContent: { why: "burnt" }, isError: true })).toEqual({
      content: [text('{"why":"burnt"}')],
      isError: true,
    });
  });

  test("envelope finds a tool, and carries its result", async () => {
    const result = { content: [text("Shelf"), image()], structuredContent: { loaves: 3 } };
    expect(await use("envelope", { result, tool: STOCK })).toMatchObject(["stock", result]);
  });

  test("the middleware for production times out, limits and logs", async () => {
    expect(await use("production")).toEqual(["ok", "timeout", "rate-limit"]);
  });

  test("agents converts a result, and lets a model query a long one", async () => {
    expect(await use("agents", { result: { content: [image()] }, tool: STOCK, text: LOG })).toEqual([
      [{ type: "image", source: { type: "base64", media_type: "image/png", data: PNG } }],
      expect.stringContaining("777 ERROR burnt"),
    ]);
  });

  test("fileStore keeps an entry, or says that there is no file system", async () => {
    expect(await use("fileStore", { directory: join(server.folder, "store") })).toEqual(
      runtime.files ? [1, 2, 3] : { thrown: expect.stringContaining("no file system") },
    );
  });
});
