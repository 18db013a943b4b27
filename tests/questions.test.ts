import { metaTools } from "@toolpipe/envelope";
import { ISSUES } from "@toolpipe/fixtures/asking";
import { file, pdf, saved } from "@toolpipe/fixtures/documents";
import { excessOn, HOSTS, noteReader } from "@toolpipe/fixtures/note-reader";
import { text } from "@toolpipe/fixtures/results";
import { HOP, PREFIX, stack } from "@toolpipe/fixtures/stacks";
import { forHost } from "@toolpipe/hosts";
import { describe, expect, onTestFinished, test } from "vitest";
import { ask, connectAsCodex } from "../bench/dist/questions/ask.js";
import { questionsOn } from "../bench/dist/questions/questions.js";
import { hasRecorded, PLANTED, resultsFrom } from "../bench/dist/questions/results.js";

test.for(["made-up", "recorded"])(
  "behind the proxy as Codex CLI, each question on %s results is answered in two calls and 8,000 characters",
  async (source, { skip }) => {
    skip(source === "recorded" && !hasRecorded);
    const { call, close } = await connectAsCodex(source);
    onTestFinished(close);
    const questions = questionsOn(resultsFrom(source));
    expect(questions.length).toBeGreaterThanOrEqual(30);
    for (const question of questions) {
      const { first, second, isRight, unshown, characters } = await ask(call, question);
      expect({ isRight, unshown }, `${JSON.stringify(question.query)} gave ${second}`).toEqual({
        isRight: true,
        unshown: [],
      });
      expect(characters).toBeLessThanOrEqual(8000);
      if (question.result === "log") for (const line of Object.values(PLANTED)) expect(first).toContain(line);
    }
  },
);

const PAGE = { items: ISSUES, next_cursor: "c2" };
const MENU = await pdf(["Rye is baked daily."]);
const tools = {
  issues: () => ({ content: [text(JSON.stringify(PAGE))], structuredContent: PAGE }),
  pdf: () => ({ content: [file("menu.pdf", MENU, "application/pdf")] }),
  docx: () => ({ content: [file("menu.docx", saved("menu.docx"))] }),
  csv: () => ({ content: [file("a.csv", "loaf,price\nrye,3.50\n", "text/csv")] }),
};

describe.each([
  ["alone", () => [forHost()]],
  ["twice, with a prefix between", () => [forHost(), PREFIX, forHost()]],
  ["outside a gateway", () => [forHost(), metaTools()]],
  ["a hop inside one", () => [metaTools(), HOP, forHost()]],
])("with forHost %s,", (_, layers) => {
  const readerOn = async (name) => noteReader(await stack(layers(), tools, HOSTS[name].client), HOSTS[name]);
  const LIMITED = Object.keys(HOSTS).filter((name) => HOSTS[name].maxText ?? HOSTS[name].maxChars);

  test.each(LIMITED)("%s is shown the map, and its example and a count are answered", async (name) => {
    const reader = await readerOn(name);
    const { note } = await reader.use("issues");
    expect(note).toContain('.next_cursor = "c2"');
    const [, tool, args] = /as in (\S+) (\{.*\})$/m.exec(note);
    expect((await reader.call(tool, JSON.parse(args))).texts.at(-1)).toContain('[{"number":2,');
    const jq = '[.items[] | select(.state == "open")] | length';
    expect((await reader.call(tool, { ...JSON.parse(args), jq })).texts.at(-1)).toBe("2000");
    expect(reader.answers.filter(({ result }) => excessOn(HOSTS[name], result) > 0)).toEqual([]);
  });

  test.each([
    ["codex-cli", ["pdf", "docx", "csv"]],
    ["opencode", ["docx", "csv"]],
    ["claude-code", []],
  ])(
    "%s gets the text of the files that it can't take, %j, and the others as they are",
    async (name, asText) => {
      const reader = await readerOn(name);
      for (const tool of ["pdf", "docx", "csv"]) {
        const { texts, result } = await reader.use(tool);
        const got = [
          /Rye is baked daily|rye,3\.50/.test(texts.join()),
          result.content.some((block) => block.resource?.blob),
        ];
        expect([tool, ...got]).toEqual([tool, asText.includes(tool), !asText.includes(tool)]);
      }
    },
  );
});

test("a client that may be a program keeps its files", async () => {
  expect(await (await stack([forHost()], tools)).callTool({ name: "csv" })).toEqual(tools.csv());
});
