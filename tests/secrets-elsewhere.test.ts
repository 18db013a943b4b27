// Tests secrets in places where no redaction rule would find them by itself: in the bytes of a file, in an
// echo of the arguments, and in messages that no hook sees.
import { pipeline } from "@toolpipe/core";
import { documentText } from "@toolpipe/documents";
import { HELLO, RAW, rawHost } from "@toolpipe/fixtures/cli";
import { file, pdf } from "@toolpipe/fixtures/documents";
import { through } from "@toolpipe/fixtures/helpers";
import { greeted, proxyOf, rawServer } from "@toolpipe/fixtures/library";
import { text } from "@toolpipe/fixtures/results";
import { forHost } from "@toolpipe/hosts";
import { redact } from "@toolpipe/redact";
import { memoryStore } from "@toolpipe/store";
import { callLog } from "@toolpipe/telemetry";
import { describe, expect, test } from "vitest";

const SECRET = "Rye4Spelt77";
const [RUNBOOK, MENU] = await Promise.all(
  [`Deploy with password=${SECRET}`, "Rye is baked daily."].map(async (page) =>
    file("a.pdf", await pdf([page]), "application/pdf"),
  ),
);
const { blob } = RUNBOOK.resource;

function expectWithheld(answer) {
  const shown = JSON.stringify(answer);
  expect(shown).toContain("Deploy with password=[redacted]");
  expect(shown).toContain("withheld, as it holds a secret");
  for (const part of [SECRET, blob, "toolpipe://"]) expect(shown).not.toContain(part);
}

describe("a file whose text holds a secret", () => {
  test.each([
    ["documentText", () => documentText()],
    ["documentText with a store", () => documentText({ store: memoryStore() })],
    ["a host that takes PDFs", () => forHost("claude-code")],
    ["a host that doesn't", () => forHost("codex-cli")],
    ["a reader that is not known", () => forHost()],
  ])("gives only its text under %s, wherever redact stands, and is not recorded", async (_, make) => {
    for (const stages of [
      [make(), redact()],
      [redact(), make()],
    ]) {
      const records = [];
      const pipe = pipeline([
        callLog((record) => records.push(record), { originals: true, results: true }),
        ...stages,
      ]);
      expectWithheld([
        await pipe.transform({ content: [RUNBOOK], structuredContent: { copy: blob } }),
        records,
      ]);
    }
  });

  test("is the only one that changes", async () => {
    const result = { content: [MENU] };
    expect(await through(pipeline([forHost("claude-code"), redact()]), result)).toEqual(result);
    expect(await through(forHost("claude-code"), { content: [RUNBOOK] })).toEqual({ content: [RUNBOOK] });
  });

  test("is withheld by the command with redact alone, also as a resource", async () => {
    const ANSWERS = JSON.stringify({ "resources/read": { contents: [RUNBOOK.resource, MENU.resource] } });
    const host = rawHost(["--use", "none", "--use", "redact", "--", ...RAW], { env: { ANSWERS } });
    expect((await host.ask("initialize", HELLO)).result.capabilities).toEqual({ tools: {} });
    expectWithheld(
      await host.call("raw", {
        line: `{"jsonrpc":"2.0","id":$ID,"result":${JSON.stringify({ content: [RUNBOOK] })}}`,
      }),
    );
    const { contents } = (await host.ask("resources/read", { uri: "memo://a" })).result;
    expectWithheld(contents[0]);
    expect(contents[1]).toEqual(MENU.resource);
  });
});

test.each([
  [{ password: "sunshine" }, "sunshine"],
  [{ password: 4711 }, "4711"],
  [{ url: "postgres://ann:rye@db.test" }, "rye"],
])(
  "what is taken out of the arguments %j also goes from the log of that call, though not from the model's result",
  async (args, value) => {
    const records = [];
    const pipe = pipeline([callLog((record) => records.push(record), { results: true }), redact()]);
    const words = `wrong password ${value} for ann`;
    const result = await pipe.run({ name: "t", arguments: args }, () => ({
      content: [text(words)],
      isError: true,
    }));
    await pipe.run({ name: "t", arguments: args }, () => Promise.reject(new Error(words))).catch(() => {});
    expect([records[0].result.content[0].text, records[1].error]).toEqual(
      Array(2).fill("wrong password [redacted] for ann"),
    );
    expect(result.content[0].text).toBe(words);
  },
);

test("prompts, listed resources and questions to the client lose their secrets, and keep their form", async () => {
  const [said, shown] = [SECRET, "[redacted]"].map((value) => `Use password=${value}`);
  const prompt = (words) => ({ messages: [{ role: "user", content: text(words) }] });
  const listing = (description) => ({ resources: [{ uri: "memo://user", name: "text", description }] });
  const server = rawServer({ "prompts/get": prompt(said), "resources/list": listing(said) });
  const host = await greeted(
    proxyOf({ a: server }, { pipeline: pipeline([redact({ patterns: /user|text/ })]) }),
  );
  expect((await host.ask("prompts/get")).result).toEqual(prompt(shown));
  expect((await host.ask("resources/list")).result).toEqual(listing(shown));
  host.call("ask", { method: "sampling/createMessage", params: prompt(said) });
  await expect.poll(() => host.heard[0]?.params, { timeout: 15_000 }).toEqual(prompt(shown));
});
