import { readFileSync } from "node:fs";
import { budget } from "@toolpipe/budget";
import { mapContent, pipeline, when } from "@toolpipe/core";
import { documentText } from "@toolpipe/documents";
import { metaTools } from "@toolpipe/envelope";
import { CELLS } from "@toolpipe/fixtures/cells";
import { ROOT } from "@toolpipe/fixtures/helpers";
import { HOSTS } from "@toolpipe/fixtures/note-reader";
import { idIn, referring } from "@toolpipe/fixtures/referring";
import { png, text } from "@toolpipe/fixtures/results";
import { forHost } from "@toolpipe/hosts";
import { mediaGate } from "@toolpipe/media-gate";
import { redact } from "@toolpipe/redact";
import { references } from "@toolpipe/references";
import { memoryStore } from "@toolpipe/store";
import { describe, expect, onTestFinished, test, vi } from "vitest";

const LINES = Array.from({ length: 12_000 }, (_, at) => `Loaf ${at + 1} is "rye" \\ 😀`);
const FILE = `\ufeff${LINES.join("\r\n")}\r\n\ud800 \n`;
const ROWS = { rows: LINES.map((line, id) => ({ id, line })), note: 'Two\n"lines"', none: null };
const SECRET = `ghp_${"a1B2c3".repeat(6)}`;
const texts = (...all) => ({ content: all.map((each) => text(each)) });
const refused = (why) => ({ refusal: expect.stringMatching(new RegExp(`(?=.*did not run).*${why}`, "s")) });
const NOT_AS_SENT = refused("not what a tool sent");

function cutting({ more = [], store = memoryStore(), options, limits = { maxTokens: 1000 }, ...how } = {}) {
  return referring([budget({ ...limits, store }), references({ store, ...options }), ...more], how);
}

test.each(CELLS)("the note leads to the exact text, $title", async (cell) => {
  const { get, pass } = await cutting({ cell });
  const [, reference] = /give (\S+) as the argument/.exec((await get(texts(FILE))).content.at(-1).text);
  expect((await pass(reference)) === FILE).toBe(true);
});

test("a reference may be at any depth, and a text that speaks of one stays", async () => {
  const { stored, pass } = await cutting();
  const reference = await stored(texts(LINES.join("\n")));
  const spoken = [`See ${reference}`, `${reference} has it`, "toolpipe://other/a"];
  expect(await pass({ files: [{ body: ` ${reference}?lines=2\n` }, 7, null], spoken })).toEqual({
    files: [{ body: LINES[1] }, 7, null],
    spoken,
  });
});

test.each([
  ["?lines=2-3", `${LINES[1]}\r\n${LINES[2]}`],
  ["?lines=2&as=base64", Buffer.from(LINES[1]).toString("base64")],
  ["?as=base64&lines=2", Buffer.from(LINES[1]).toString("base64")],
  ["~~500?lines=2", LINES[1]],
  ["?lines=99999", refused("past the end")],
  ["?lines=a", refused("must be a range")],
  ["?lines=", refused("empty")],
  ["?page=2", refused("no pages")],
  ["?grep=rye", refused("takes one of")],
  ["?part=1", refused("takes one of")],
  ["~text", refused("no other text")],
  [".", refused("not in this server's store")],
])("of a text, %s gives %j", async (query, given) => {
  const { stored, pass } = await cutting();
  expect(await pass((await stored(texts(FILE))) + query)).toEqual(given);
});

test.each([
  [".note", ROWS.note],
  [".rows[1]", JSON.stringify(ROWS.rows[1])],
  [".rows[:2][].line", `${LINES[0]}\n${LINES[1]}`],
  ["[.rows[] | select(.id % 6000 == 0) | .id + 1]", "[1,6001]"],
  [encodeURIComponent(".rows | length + 1"), "12001"],
  [new URLSearchParams({ q: ".rows | length + 1" }).toString().slice(2), "12001"],
  ['""', ""],
  [".rows[", refused("syntax error")],
  [".nota", refused('no field "nota"')],
  ["[.rows[:2][].lime]", refused('no field "lime"')],
  [".none", refused("gave null")],
  ["empty", refused("no output")],
  [".note+.note", refused("plus or a space")],
])("of JSON, ?jq=%s gives %j", async (program, given) => {
  const { stored, pass } = await cutting();
  expect(await pass(`${await stored(texts(JSON.stringify(ROWS, null, 1)))}?jq=${program}`)).toEqual(given);
});

test("a slice keeps the digits of a large id, and what may mislead in it is said with the result", async () => {
  const { stored, pass, client } = await cutting();
  const reference = await stored(texts(`{"id":12345678901234567891,"rows":${JSON.stringify(LINES)}}`));
  expect(await pass(`${reference}?jq={id}`)).toBe('{"id":12345678901234567891}');
  const { content } = await client.callTool({ name: "save", arguments: { data: `${reference}?jq=.id * 2` } });
  expect(content.map(({ text }) => text)).toEqual([
    "Saved.",
    expect.stringMatching(/^\[On the reference.*round/),
  ]);
});

test("a stored file is passed as base64", async () => {
  const store = memoryStore();
  const { stored, pass } = await referring([
    mediaGate({ maxBytes: 100, store }),
    references({ store }),
    redact(),
  ]);
  const data = png(1, 1, 5000);
  const reference = await stored({ content: [{ type: "image", mimeType: "image/png", data }, text(SECRET)] });
  expect([await pass(reference), await pass(`${reference}?lines=1`)]).toEqual([
    data,
    refused("takes no query"),
  ]);
});

test("a string that was too long for a message is passed as text", async () => {
  const { stored, pass } = await cutting({ limits: { maxMessageBytes: 262_144 } });
  expect((await pass(await stored(texts(LINES.join("\n"))))) === LINES.join("\n")).toBe(true);
});

test("a pipeline with no budget passes the whole of another's result, and says what a part needs", async () => {
  const store = memoryStore();
  const reference = await (await referring([budget({ maxTokens: 1000, store })])).stored(texts(FILE));
  const { pass } = await referring([references({ store })]);
  expect([(await pass(reference)) === FILE, await pass(`${reference}?lines=1`)]).toEqual([
    true,
    refused("needs budget"),
  ]);
});

test("a block for the user alone is no part of what is passed", async () => {
  const { stored, pass } = await cutting();
  const content = [text("Yours alone.", { annotations: { audience: ["user"] } }), text(FILE)];
  expect((await pass(await stored({ content }))) === FILE).toBe(true);
});

test("a reference works through call_tool", async () => {
  const store = memoryStore();
  const saved = [];
  const pipe = pipeline([budget({ maxTokens: 1000, store }), metaTools(), references({ store })]);
  const tools = ["get", "save"].map((name) => ({ name, inputSchema: { type: "object" } }));
  const run = (name, args) =>
    pipe.run(
      { name: "call_tool", arguments: { name, arguments: args } },
      (call) => saved.push(call.arguments) && texts(FILE),
      { tools },
    );
  await run("save", { data: `toolpipe://store/${idIn(await run("get", {}))}` });
  expect(saved[1].data === FILE).toBe(true);
});

const WELL_FORMED = FILE.toWellFormed();
const WITH_IMAGE = `${LINES.join("\n")}\n![a](data:image/png;base64,${png(1, 1, 9000)})\n`;

describe.each(Object.entries(HOSTS).filter(([host]) => !["continue-cli", "cursor", "kiro"].includes(host)))(
  "on %s",
  (_, { client: name }) => {
    async function passed(result, query = "") {
      const store = memoryStore();
      const { get, pass } = await referring([forHost(undefined, { store }), references({ store })], { name });
      const answer = JSON.stringify(await get(result));
      const id = idIn(answer.slice(Math.max(answer.indexOf("as the tool sent it"), 0)));
      return pass(`toolpipe://store/${id}${query}`);
    }
    const embedded = {
      content: [{ type: "resource", resource: { uri: "file:///a.txt", text: WELL_FORMED } }],
    };

    test.each([
      ["a text", texts(WELL_FORMED), "", WELL_FORMED],
      [
        "a text that the data repeats",
        { ...texts(WELL_FORMED), structuredContent: { content: WELL_FORMED } },
        "",
        WELL_FORMED,
      ],
      ["data alone", { content: [], structuredContent: ROWS }, "", JSON.stringify(ROWS)],
      [
        "data and its JSON",
        { ...texts(JSON.stringify(ROWS, null, 2)), structuredContent: ROWS },
        "?jq=.",
        JSON.stringify(ROWS),
      ],
      [
        "data and a summary",
        { ...texts("Found."), structuredContent: ROWS },
        "?jq=.rows",
        JSON.stringify(ROWS.rows),
      ],
      ["an embedded text", embedded, "", WELL_FORMED],
      ["a text with an image in it", texts(WITH_IMAGE), "", WITH_IMAGE],
    ])("%s is passed exactly", async (_, result, query, sent) => {
      const got = await passed(result, query);
      expect(got === sent || JSON.stringify(got).slice(0, 300)).toBe(true);
    });
  },
);

describe("the tool doesn't run for", () => {
  const secret = texts(`${FILE}${SECRET}`);

  test("an id that has expired", async () => {
    const { stored, pass } = await cutting({ store: memoryStore({ ttlMs: 60_000 }) });
    const reference = await stored(texts(FILE));
    expect(await pass(`${reference}?lines=2`)).toBe(LINES[1]);
    vi.useFakeTimers({ toFake: ["Date", "performance"], now: Date.now() + 61_000 });
    onTestFinished(() => vi.useRealTimers());
    expect(await pass(reference)).toEqual(refused("expired"));
  });

  test("another caller's id", async () => {
    const store = memoryStore();
    const pipe = pipeline([budget({ maxTokens: 1000, store }), references({ store })]);
    const tool = vi.fn(() => texts(FILE));
    const callAs = (token, data) =>
      pipe.run(
        { name: "a", arguments: { data } },
        tool,
        token && { authInfo: { token, clientId: "app", scopes: [] } },
      );
    const reference = `toolpipe://store/${idIn(await callAs("ann"))}`;
    for (const other of ["bob", undefined])
      expect({ refusal: (await callAs(other, reference)).content[0].text }).toEqual(
        refused("another caller's"),
      );
    expect(tool).toHaveBeenCalledTimes(1);
    await callAs("ann", reference);
    expect(tool.mock.calls[1][0].arguments.data === FILE).toBe(true);
  });

  test.each([
    ["here", { more: [redact()] }],
    ["for that tool alone", { more: [when("get", redact())] }],
    ["by a hop further in", { inner: [redact()] }],
    ["and too long for a message", { more: [redact()], limits: { maxMessageBytes: 262_144 } }],
    [
      "by a hop further in, and too long for a message",
      { inner: [redact()], limits: { maxMessageBytes: 262_144 } },
    ],
  ])("an entry that was redacted %s", async (_, how) => {
    const { stored, pass, get } = await cutting(how);
    expect(JSON.stringify(await get(secret))).not.toContain("To pass it");
    const reference = await stored(secret);
    expect([await pass(reference), await pass(`${reference}?lines=1`)]).toEqual([NOT_AS_SENT, NOT_AS_SENT]);
    const innocent = `${WELL_FORMED}[redacted]`;
    expect((await pass(await stored(texts(innocent)))) === innocent).toBe(true);
  });

  test("a file that was redacted, whose link still has its type", async () => {
    const store = memoryStore();
    const { stored, pass, client } = await referring([
      mediaGate({ maxBytes: 100, store }),
      references({ store }),
      redact(),
    ]);
    const blob = Buffer.from(`name,token\n${"a,b\n".repeat(500)}me,${SECRET}\n`).toString("base64");
    const uri = await stored({
      content: [{ type: "resource", resource: { uri: "file:///a.csv", mimeType: "text/csv", blob } }],
    });
    expect(await pass(uri)).toEqual(NOT_AS_SENT);
    expect((await client.readResource({ uri })).contents[0].mimeType).toBe("text/csv");
  });

  const image = { type: "image", mimeType: "image/png", data: png(1, 1, 5000) };
  const blob = readFileSync(`${ROOT}/fixtures/documents/contract.python-docx.docx`, "base64");
  const changing = (change) => ({ more: [mapContent("mine", change)] });

  test.each([
    ["a placeholder for an image", {}, { content: [text(FILE), image] }],
    [
      "a placeholder of a hop further in",
      { inner: [mediaGate({ maxBytes: 10 })] },
      { content: [text(FILE), image] },
    ],
    ["a placeholder in its data", {}, { content: [], structuredContent: { ...ROWS, picture: image.data } }],
    [
      "a document's text",
      { more: [documentText()] },
      { content: [text(FILE), { type: "resource", resource: { uri: "file:///a.docx", blob } }] },
    ],
    [
      "a text that a stage has changed",
      changing((block) => ({ ...block, text: block.text.toUpperCase() })),
      texts(FILE),
    ],
    ["a block left out", changing((block) => (block.text === "End." ? [] : block)), texts(FILE, "End.")],
  ])("an entry with %s", async (_, how, result) => {
    const { get, pass } = await cutting(how);
    expect(await pass(`toolpipe://store/${(await get(result))._meta["toolpipe/cut"].id}`)).toEqual(
      NOT_AS_SENT,
    );
  });

  test("the id of a query's answer, which has numbers before its lines", async () => {
    const { get, pass, client } = await cutting();
    const id = idIn(await get(texts(FILE)));
    const answer = await client.callTool({ name: "read_result", arguments: { id, grep: "rye" } });
    expect(await pass(`toolpipe://store/${answer._meta["toolpipe/cut"].id}`)).toEqual(NOT_AS_SENT);
  });

  test("references that are too large together", async () => {
    const { stored, pass } = await cutting({ options: { maxBytes: 50 } });
    const line = `${await stored(texts(FILE))}?lines=2`;
    expect([await pass([line]), await pass([line, line, line])]).toEqual([
      [LINES[1]],
      refused("over the 50 bytes"),
    ]);
  });

  test("a tool that `tools` leaves out", async () => {
    const { stored, pass } = await cutting({ options: { tools: "upload_*" } });
    expect(await pass(await stored(texts(FILE)))).toEqual(refused("takes no references"));
  });

  test.each([
    ["is down", () => Promise.reject(new Error("down")), "unavailable"],
    [
      "has damaged it",
      async () => ({ data: Uint8Array.of(255), mimeType: "application/vnd.toolpipe.result+json" }),
      "damaged",
    ],
  ])("an entry of a store that %s", async (_, get, why) => {
    const tool = vi.fn();
    const pipe = pipeline([references({ store: { put() {}, get } })], { onError() {} });
    const { content } = await pipe.run({ name: "a", arguments: { data: "toolpipe://store/a" } }, tool);
    expect([{ refusal: content[0].text }, tool.mock.calls]).toEqual([refused(why), []]);
  });
});

test("an id of a hop further in is left to that hop, if it takes references", async () => {
  const store = memoryStore();
  const inner = [budget({ maxTokens: 500, store })];
  const [taking, plain] = [
    await cutting({ inner: [...inner, references({ store })] }),
    await cutting({ inner }),
  ];
  const reference = await taking.stored(texts(FILE));
  expect(await taking.pass(`${reference}?lines=2`)).toBe(LINES[1]);
  for (const { pass } of [taking, plain])
    expect(await pass("toolpipe://store/nope")).toEqual(refused("not in this"));
  expect(await plain.pass(reference)).toEqual(refused("not in this"));
});
