import { SEEDED } from "@toolpipe/fixtures/arbitraries";
import fc from "fast-check";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { OutputReader } from "./output.js";

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

function reading({ maxBytes = 2 ** 20 } = {}) {
  const seen = { messages: [], sources: [], unreadable: [], noise: [] };
  const reader = new OutputReader(maxBytes, {
    onMessage: (source) => seen.sources.push(source) && seen.messages.push(source.message),
    onUnreadable: ({ id, fault }) => seen.unreadable.push([id, fault]),
    onNoise: (line) => seen.noise.push(line),
  });
  return Object.assign(seen, {
    reader,
    /** Writes in pieces of a size, and lets some time go by. */
    write(text, { size = Infinity, waitMs = 500 } = {}) {
      const bytes = Buffer.from(text);
      for (let at = 0; at < bytes.length; at += size) reader.add(bytes.subarray(at, at + size));
      vi.advanceTimersByTime(waitMs);
      return seen;
    },
  });
}

const answer = (id, text = "secret") => ({
  jsonrpc: "2.0",
  id,
  result: { content: [{ type: "text", text }] },
});
const line = (message) => `${JSON.stringify(message)}\n`;

const SHARDS = ["{", "}", "[", "]", '"', "\\", ":", ",", " ", "\n", "\r", "\t", "\0", "é", "a", "1", "..."];
const PIECES = ['{"', '":', '{"a":', '{"id":7,', '"result"', '{"jsonrpc":', '{"level":30}', "\x1b[2J", "NaN"];
const noise = fc.string({ unit: fc.constantFrom(...SHARDS, ...PIECES), maxLength: 12 });
const planted = fc.record({
  before: noise,
  text: fc.oneof(noise, fc.constant(line(answer(99)))),
  data: fc.jsonValue({ maxDepth: 2 }),
  idIsLast: fc.boolean(),
  indent: fc.constantFrom(undefined, 2, "\t"),
  after: fc.constantFrom("\n", "\r\n", "", "done", " "),
});

test("finds each message that is planted in noise, once and in order, however the bytes are cut", () => {
  fc.assert(
    fc.property(
      fc.array(planted, { maxLength: 5 }),
      noise,
      fc.integer({ min: 1, max: 300 }),
      (items, end, size) => {
        const messages = items.map(({ text, data, idIsLast }, index) => {
          const [head, result] = [
            { jsonrpc: "2.0", id: 100 + index },
            { text, data },
          ];
          return JSON.parse(JSON.stringify(idIsLast ? { result, ...head } : { ...head, result }));
        });
        // With a comma or a bracket right after it, a message may be a member of the noise before it.
        const apart = (text) => text.replace(/^\s*[,\]}]/, "x$&");
        const stream = items.map(
          ({ before, indent, after }, index) =>
            apart(before) + JSON.stringify(messages[index], null, indent) + after,
        );
        const seen = reading().write(`${stream.join("")}${apart(end)}\n`, { size, waitMs: 3000 });
        expect(JSON.stringify(seen.messages)).toBe(JSON.stringify(messages));
      },
    ),
    { ...SEEDED, numRuns: SEEDED.numRuns * 10 },
  );
});

test("survives any bytes, and then reads on", () => {
  const bytes = fc.oneof(fc.uint8Array({ maxLength: 40 }), noise, fc.constant(line(answer(1)).slice(0, 50)));
  fc.assert(
    fc.property(fc.array(bytes, { maxLength: 30 }), fc.constantFrom(0, 30, 300), (pieces, waitMs) => {
      const seen = reading({ maxBytes: 150 });
      for (const piece of [...pieces, "\n"]) seen.write(piece, { waitMs });
      seen.write("", { waitMs: 3000 }).write(line(answer(2)), { waitMs: 0 });
      expect(seen.messages.at(-1)).toEqual(answer(2));
    }),
    { ...SEEDED, numRuns: SEEDED.numRuns * 3 },
  );
});

test.each([
  ["a raw line break", '{"jsonrpc":"2.0","id":1,"result":{"a":"x\ny\0"}}\n', { a: "x\ny\0" }],
  [
    "C's numbers",
    '{"jsonrpc":"2.0","id":1,"result":{"a":[-nan,inf,"NaN inf"]}}\n',
    { a: ["NaN", "Infinity", "NaN inf"] },
  ],
  ["no version", '{"id":1,"result":{"a":1}}\n', { a: 1 }],
  [
    "a struct's members",
    '{"jsonrpc":"2.0","id":1,"method":null,"result":{"a":1},"error":{"code":0}}\n',
    { a: 1 },
  ],
  ["a wrapped id", '{"jsonrpc":"2.0","id":{"Number":1},"result":{"a":1}}\n', { a: 1 }],
  ["a spinner that goes on", `\r|{"jsonrpc":"2.0","id":1,"result":{"a":1}}\r/`, { a: 1 }],
])("reads a result with %s", (_, text, result) => {
  expect(reading().write(text, { waitMs: 50 }).messages).toEqual([{ jsonrpc: "2.0", id: 1, result }]);
});

test.each([
  ['"error":"boom"', { code: -32603, message: "boom" }],
  ['"result":null,"error":{"code":"-5","message":"boom"}', { code: -5, message: "boom" }],
  ['"error":{"code":"E_BOOM","message":"boom"}', { code: -32603, message: "boom", data: { code: "E_BOOM" } }],
  [
    '"result":{"a":1},"error":{"code":1,"message":"boom"}',
    { code: 1, message: "boom", data: { result: { a: 1 } } },
  ],
])("makes a valid error of %s", (members, error) => {
  const { messages } = reading().write(`{"jsonrpc":"2.0","id":1,${members}}\n`);
  expect(messages).toEqual([{ jsonrpc: "2.0", id: 1, error }]);
});

const whole = JSON.stringify(answer(4));
const idLast = JSON.stringify({ result: answer(4).result, jsonrpc: "2.0", id: 4 }, null, 2);

test.each([
  ["is cut off", `${whole.slice(0, -8)}\n`, 4],
  ["is cut off, and has a log after it", `${whole.slice(0, -8)}\nstill alive\n`, 4],
  ["has a bare word", `${whole.replace('"text",', "text,")}\n`, 4],
  ["has a stray quote", `${whole.replace("secret", 'a "secret" b')}\n`, 4],
  ["is behind noise", `working...${whole.replace("[", "[,")}\n`, 4],
  ["is indented, with its id last", `${idLast.replace('"type"', "type")}\n`, 4],
  ["has lost its id", `${JSON.stringify(JSON.parse(idLast)).slice(0, 52)}\n`, undefined],
  ["is Python's repr", `${whole.replaceAll('"', "'")}\n`, 4],
])("an answer that %s fails its call, and stays out of the log", (_, text, id) => {
  const seen = reading().write(text);
  expect(seen.unreadable).toEqual([[id, "is not valid JSON"]]);
  expect(seen.write(line(answer(5))).messages).toEqual([answer(5)]);
  expect(seen.noise.join()).not.toContain("secret");
});

test("answers that are cut off one after another each fail their call", () => {
  const cut = (id) => `${JSON.stringify(answer(id)).slice(0, -8)}\n`;
  const { unreadable } = reading().write(cut(4) + cut(5) + cut(6));
  expect(unreadable.map(([id]) => id)).toEqual([4, 5, 6]);
});

test("a payload that looks like a message is not taken for one when its own breaks", () => {
  const text = JSON.stringify({ jsonrpc: "2.0", id: 4, result: { a: 1, seen: [answer(5)] } });
  expect(reading().write(`${text.replace(":1,", ":1,,")}\n`)).toMatchObject({
    messages: [],
    unreadable: [[4, "is not valid JSON"]],
  });
});

test.each([
  ["whole", `sending ${whole}`],
  ["shortened", `sending: ${JSON.stringify(answer(4, "…"))}`],
  ["cut off", `DEBUG ${whole.slice(0, -8)}`],
  ["in Python's way", whole.replaceAll('"', "'")],
  ["by its id", '{"level":"info","jsonrpc":"2.0","id":4,"msg":"handling"}'],
  ["by its outcome", '{"id":4,"result":"ok"}'],
  ["in JSON", JSON.stringify({ level: 30, sent: answer(4, "secret too") })],
  ["in a string", JSON.stringify({ level: 30, msg: `sent ${whole}` })],
])("a log that quotes an answer %s doesn't take its place", (_, quote) => {
  const seen = reading().write(`${quote}\n`, { waitMs: 5 }).write(`${whole}\n`);
  expect([seen.messages, seen.unreadable]).toEqual([[answer(4)], []]);
  expect(seen.noise.join()).not.toContain("secret");
});

test("a log of what the server was sent, or has asked, goes no further", () => {
  const seen = reading();
  const call = { jsonrpc: "2.0", id: 4, method: "tools/call", params: { arguments: { key: "secret" } } };
  const ping = { jsonrpc: "2.0", id: 4, method: "ping" };
  seen.reader.noteSent(answer(4));
  seen.write(`got ${line(call)}asking ${line(ping)}${line(ping)}asked ${line(ping)}got ${whole}\n`);
  seen.write(`got ${whole.replaceAll('"', "'")}\n`);
  expect([seen.messages, seen.unreadable]).toEqual([[ping], []]);
  expect(seen.noise.join()).not.toContain("secret");
});

test("waits for a line that is slow, for an indented message, and while it is paused", () => {
  const seen = reading();
  seen.write(whole.slice(0, 60), { waitMs: 60_000 }).write(`${whole.slice(60)}\n`);
  for (const each of idLast.split("\n")) seen.write(`${each}\n`, { waitMs: 1000 });
  seen.write(whole.replace(/secret.*/, "sec\n"), { waitMs: 0 }).reader.pause(true);
  seen.write("", { waitMs: 60_000 }).reader.pause(false);
  seen.write('ret"}]}}\n');
  expect([seen.messages, seen.unreadable]).toEqual([[answer(4), answer(4), answer(4, "sec\nret")], []]);
});

test("an indented message over the limit fails its call alone", () => {
  const rows = Array(200).fill("secret");
  const large = JSON.stringify({ jsonrpc: "2.0", id: 4, result: { rows } }, null, 2);
  const seen = reading({ maxBytes: 1024 }).write(`${large}\n${line(answer(5))}`, { size: 100 });
  expect(seen.unreadable).toEqual([[4, expect.stringContaining("limit of 1024 bytes")]]);
  expect([seen.messages, seen.noise.join().includes("secret")]).toEqual([[answer(5)], false]);
});

test("a valid line that stalls keeps its bytes, and one over the limit stays out of the log", () => {
  const text = `${whole.replace("{", "{ ")}\n`;
  const [{ line: kept, faults }] = reading().write(text.slice(0, 30)).write(text.slice(30)).sources;
  expect([String(kept), faults]).toEqual([text, undefined]);

  const seen = reading({ maxBytes: 1024 });
  const large = line({ result: answer(4, "secret ".repeat(600)).result, jsonrpc: "2.0", id: 4 });
  for (const piece of large.match(/[\s\S]{1,500}/g)) seen.write(piece);
  expect(seen.unreadable).toEqual([[undefined, expect.stringContaining("limit of 1024 bytes")]]);
  expect([seen.noise, seen.write(line(answer(5))).messages]).toEqual([[], [answer(5)]]);
});
