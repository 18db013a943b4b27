import { SEEDED } from "@toolpipe/fixtures/arbitraries";
import fc from "fast-check";
import { expect, test } from "vitest";
import { decode, encode } from "./codec.js";
import { LineSplitter } from "./lines.js";
import { MessageOutline } from "./outline.js";

const depthOf = (value) =>
  typeof value === "object" && value ? 1 + Math.max(0, ...Object.values(value).map(depthOf)) : 0;
const tricky = fc.string({
  unit: fc.constantFrom("\\", '"', "[", "{", ",", ":", "é", "x".repeat(63), '"id":7'),
});
const value = fc.oneof(
  fc.jsonValue({ stringUnit: "binary" }),
  fc.array(tricky),
  fc.dictionary(tricky, tricky),
);
const inPieces = (bytes, size) =>
  Array.from({ length: Math.ceil(bytes.length / size) }, (_, at) =>
    bytes.subarray(at * size, (at + 1) * size),
  );

test("an outline finds the depth and the id, however the bytes are cut", () => {
  const id = fc.oneof(fc.integer(), fc.string({ unit: fc.constantFrom("\\", '"', "a", ",") }));
  fc.assert(
    fc.property(value, id, fc.boolean(), fc.integer({ min: 1, max: 200 }), (data, id, idFirst, size) => {
      const result = { id: "inner", data };
      const message = idFirst ? { id, result } : { result, id };
      const outline = new MessageOutline({ readsMembers: true });
      for (const piece of inPieces(Buffer.from(JSON.stringify(message, null, size % 2)), size))
        outline.add(piece);
      expect(outline).toMatchObject({ id, kind: "response", deepest: depthOf(message) });
    }),
    SEEDED,
  );
});

test("each line is given whole or reported once, however the bytes are cut", () => {
  fc.assert(
    fc.property(fc.array(tricky), fc.integer({ min: 1, max: 300 }), (texts, size) => {
      const sent = texts.map((result, id) => JSON.stringify(id % 2 ? { id, result } : { result, id }));
      const seen = [];
      const lines = new LineSplitter(100, {
        onLine: (line) => seen.push(line.toString()),
        onOversize: ({ id }) => seen.push(id),
      });
      for (const piece of inPieces(Buffer.from(sent.join("\n")), size)) lines.add(piece);
      lines.end();
      expect(seen).toEqual(sent.map((line, id) => (Buffer.byteLength(line) > 100 ? id : `${line}\n`)));
    }),
    SEEDED,
  );
});

test("a message that is written anew keeps the digits of every integer", () => {
  fc.assert(
    fc.property(fc.bigInt({ min: -(10n ** 30n), max: 10n ** 30n }), (n) => {
      const json = `{"jsonrpc":"2.0","id":${n},"result":{"a":${n},"b":[${n + 1n},"${n}",{"__proto__":${n - 1n}}]}}`;
      const [source] = decode(Buffer.from(json), { keepsRawLine: true });
      expect(encode({ ...source.message }, source, console.error)).toBe(`${json}\n`);
    }),
    SEEDED,
  );
});

test.each([
  ['{"level":30,"id":4,"msg":"a log line"}', { fault: "is not JSON-RPC" }],
  ['sent {"id":4,"result":{}}', { fault: "is not JSON-RPC" }],
  ["[]", { fault: "is not JSON-RPC" }],
  [
    '{"jsonrpc":"2.0","id":4,"result":{"a":NaN}}',
    { fault: "is not valid JSON", id: 4, kind: "response", isMalformed: true },
  ],
])("%s is no message", (line, expected) => {
  expect(decode(Buffer.from(line), { keepsRawLine: true })).toEqual(expected);
});
