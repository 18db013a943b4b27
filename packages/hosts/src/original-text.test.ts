// What a model reads is what the tool sent, once, and a note leads only to what is there.
import { budget } from "@toolpipe/budget";
import { pipeline } from "@toolpipe/core";
import { metaTools } from "@toolpipe/envelope";
import { times } from "@toolpipe/fixtures/asking";
import { through } from "@toolpipe/fixtures/helpers";
import { audio, image, png, text } from "@toolpipe/fixtures/results";
import { forHost, hostOf, hostProfiles, shownOn } from "@toolpipe/hosts";
import { redact } from "@toolpipe/redact";
import { memoryStore } from "@toolpipe/store";
import { structuredMerger } from "@toolpipe/structured-merger";
import { describe, expect, test } from "vitest";

const HOSTS = [...Object.keys(hostProfiles), "generic"];
const [ICON, LOGO] = [png(2, 2), png(8, 8, 9000)];
const sources = (data) => [
  `.logo { background: url("data:image/png;base64,${data}"); }\n`,
  `export const LOGO = "${data}";\n`,
  `![Logo](data:image/png;base64,${data})`,
  JSON.stringify({ icon: `data:image/png;base64,${data}` }, null, 2),
];
/** A file's text by itself, and as the official filesystem server sends it. */
const forms = (content) => [
  { content: [text(content)] },
  { content: [text(content)], structuredContent: { content } },
];
const wordsOf = ({ content }) => content.flatMap((block) => block.text ?? []).join("\n");
const ask = (pipe, args) => through(pipe, undefined, { call: { name: "read_result", arguments: args } });

/** Follows the note on the text as it was sent, to that text's end. */
async function trueText(pipe, shown) {
  let [whole, next] = ["", /as the tool sent it, call read_result (\{.*?\})/.exec(shown)];
  while (next) {
    const { content } = await ask(pipe, JSON.parse(next[1]));
    whole += content.find((block) => !/^(?:\[The result, as JSON:\]|\n)$/.test(block.text)).text;
    next = /Go on with read_result (\{.*?\})/.exec(content.at(-1).text);
  }
  return whole;
}

describe.each(HOSTS)("on %s", (host) => {
  test("a small image stays in source code", async () => {
    for (const source of sources(ICON))
      for (const result of forms(source)) {
        const { content } = await through(forHost(host), result);
        expect(content).toEqual([text(source)]);
      }
  });

  test("a large one stays, or the text as it was sent is one call away", async () => {
    const long = `${sources(LOGO)[0]}${".shelf { color: red }\n".repeat(9000)}`;
    for (const source of [...sources(LOGO), long])
      for (const result of forms(source)) {
        const pipe = forHost(host);
        const shown = wordsOf(await through(pipe, result));
        if (["continue-cli", "cursor", "kiro"].includes(host)) expect(shown === source).toBe(true);
        else expect([shown.includes(LOGO), (await trueText(pipe, shown)) === source]).toEqual([false, true]);
      }
  });

  test("no note points to structured content or to a block that is gone", async () => {
    const rows = times(40_000, (id) => ({ id, city: "Aland", state: "sent" }));
    for (const structuredContent of [{ rows }, { page: 1, shot: LOGO }]) {
      const pipe = pipeline([forHost(host), structuredMerger()]);
      const result = await through(pipe, { content: [], structuredContent });
      if (result.structuredContent === undefined)
        expect(wordsOf(result)).not.toContain("see structuredContent");
      if (!result.content.some(({ type }) => type === "image"))
        expect(wordsOf(result)).not.toContain("a block of its own");
    }
  });

  test("a list that the Python SDK sends twice is shown once", async () => {
    for (const result of [
      [{ name: "rye" }],
      [{ name: "rye" }, { name: "oat" }],
      ["oat", "rye"],
      [7, "rye", [1]],
    ]) {
      const content = result.map((item) =>
        text(typeof item === "string" ? item : JSON.stringify(item, null, 2)),
      );
      const adapted = await through(forHost(host), { content, structuredContent: { result } });
      expect(wordsOf({ content: shownOn(hostProfiles[host] ?? {}, adapted) }).match(/rye/g)).toHaveLength(1);
    }
  });
});

test("a list whose blocks lack an item, or have them in another order, is not taken for a copy", async () => {
  for (const items of [["oat"], ["rye", "oat"]]) {
    const result = await through(forHost("gemini-cli"), {
      content: items.map((item) => text(item)),
      structuredContent: { result: ["oat", "rye"] },
    });
    expect(result.content.at(-1).text).toBe('{"result":["oat","rye"]}');
  }
});

test.each(["codex-cli", "claude-code", "gemini-cli", "vscode"])(
  "a query on %s finds each record of such a list once",
  async (host) => {
    const result = times(5000, (id) => ({ id, amount: 10 }));
    const pipe = forHost(host);
    const { _meta } = await through(pipe, {
      content: result.map((row) => text(JSON.stringify(row, null, 2))),
      structuredContent: { result },
    });
    const answer = await ask(pipe, {
      id: _meta["toolpipe/cut"].id,
      jq: '"\\(length) rows, \\(map(.amount) | add)"',
    });
    expect(wordsOf(answer)).toContain("5000 rows, 50000");
  },
);

test("structured content that fits is not given up for a copy that doesn't", async () => {
  const result = times(1500, (id) => ({ id, a: 1, b: 2 }));
  const sent = { content: [text(JSON.stringify(result, null, 4))], structuredContent: { result } };
  expect(await through(forHost("claude-code"), sent)).toBe(sent);
});

test("data that loses its base64 on the way into the text can be read as it was", async () => {
  const structuredContent = { path: "key.der", content: btoa("some bytes of no known format ".repeat(200)) };
  const pipe = forHost("claude-code");
  const shown = wordsOf(await through(pipe, { content: [], structuredContent }));
  expect(JSON.parse(await trueText(pipe, shown))).toEqual(structuredContent);
});

test("a cursor that happens to begin as an MP3 does stays in the data", async () => {
  const result = { content: [], structuredContent: { next: "__vX0kq3Lw9ZtYb1c7RmPa5sJdUe2HgNf8VoKi4xQyA" } };
  expect(await through(forHost("claude-code"), result)).toBe(result);
});

test("the stored text has no secret, and nothing that is for the user alone", async () => {
  const pipe = pipeline([forHost("vscode"), redact({ patterns: [/bake_\w+/] })]);
  const content = [
    text(`bake_123456 ${sources(LOGO)[0]}`),
    text("For your eyes", { annotations: { audience: ["user"] } }),
  ];
  const whole = await trueText(pipe, wordsOf(await through(pipe, { content })));
  expect(whole).toContain(LOGO);
  expect(whole).not.toMatch(/bake_|your eyes/);
});

test("through a gateway's envelope the note is inside it", async () => {
  const pipe = pipeline([forHost("claude-code"), metaTools()]);
  const [source] = sources(LOGO);
  const call = { name: "call_tool", arguments: { name: "tool" } };
  const { content } = await through(pipe, { content: [text(source)] }, { call, tools: [{ name: "tool" }] });
  expect(content.map(({ type }) => type)).toEqual(["text", "image"]);
  expect(await trueText(pipe, wordsOf(JSON.parse(content[0].text)))).toBe(source);
});

test("a store that fails is named in the note", async () => {
  const store = { put: () => Promise.reject(new Error("full")), get: async () => undefined };
  const pipe = pipeline([forHost("claude-code", { store })], { onError() {} });
  expect(wordsOf(await pipe.transform({ content: [text(sources(LOGO)[0])] }))).toContain(
    "as the tool sent it could not be kept",
  );
});

test("a budget by itself leaves no note that points to structured content that it has cut", async () => {
  const pipe = pipeline([
    budget({ maxTokens: 500, store: memoryStore() }),
    structuredMerger({ maxBytes: 100 }),
  ]);
  const result = await through(pipe, { content: [], structuredContent: { rows: times(2000, (id) => id) } });
  expect(wordsOf(result)).toMatch(/^\{"rows":\[0,1,/);
});

test("a page of one long line ends after a space", async () => {
  const line = times(9000, (index) => `word${index}`).join(" ");
  const pipe = forHost("cline-cli");
  const { id } = (await through(pipe, { content: [text(line)] }))._meta["toolpipe/cut"];
  for (const offset of [0, 7001, 20_003])
    expect((await ask(pipe, { id, offset })).content[0].text).toMatch(/\d $/);
});

test.each([
  ["claude-code", 45_000],
  ["gemini-cli", 30_000],
])("Cyrillic text that %s would show whole is not cut", async (host, length) => {
  const result = { content: [text("ж".repeat(length))] };
  expect(await through(forHost(host), result)).toBe(result);
});

describe("VS Code", () => {
  test("gets a note for audio, and a line on an error", async () => {
    const { content } = await through(forHost("vscode"), { content: [audio()], isError: true });
    expect(wordsOf({ content })).toMatch(/^\[The tool reported an error\.\]\n\[audio withheld/);
  });

  test("keeps a block for the user whole, and out of the model's map and pages", async () => {
    const users = text("For your eyes. ".repeat(1000), { annotations: { audience: ["user"] } });
    const alone = { content: [users, text("Done")] };
    expect(await through(forHost("vscode"), alone)).toBe(alone);
    const pipe = forHost("vscode");
    const { content, _meta } = await through(pipe, { content: [users, text("rye\n".repeat(9000))] });
    expect(content.filter((block) => block.text.includes("eyes"))).toEqual([users]);
    expect(wordsOf(await ask(pipe, { id: _meta["toolpipe/cut"].id, offset: 0 }))).toMatch(/^rye\n/);
  });

  test("gets no text of over 8,192 characters, and several shorter ones as they are", async () => {
    const several = { content: times(10, (index) => text(`${index} `.repeat(2000))) };
    expect(await through(forHost("vscode"), several)).toBe(several);
    const pipe = forHost("vscode");
    const cut = await through(pipe, { content: [text("rye ".repeat(2100))] });
    const page = await ask(pipe, { id: cut._meta["toolpipe/cut"].id, offset: 0 });
    for (const { content } of [cut, page])
      expect(Math.max(...content.map((block) => block.text.length))).toBeLessThanOrEqual(8192);
    expect(page.content[0].text.length).toBeGreaterThan(7000);
  });
});

test("Qwen Code is sent no image of over 8,000 pixels, and Kiro is known by its older name", async () => {
  const result = await through(forHost("qwen-code"), { content: [image(png(2, 8001))] });
  expect([wordsOf(result), hostOf("Q DEV CLI")]).toEqual([
    expect.stringContaining("over the limit of 8000"),
    "kiro",
  ]);
});
