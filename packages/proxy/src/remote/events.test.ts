import { SEEDED } from "@toolpipe/fixtures/arbitraries";
import fc from "fast-check";
import { expect, test } from "vitest";
import { eventReader } from "./events.js";

function read(stream, cuts = []) {
  const [bytes, ids, position] = [Buffer.from(stream), [], {}];
  const add = eventReader(1000, position, {
    onMessages: (decoded) => ids.push(decoded[0]?.message.id ?? decoded.fault),
  });
  const ends = [...cuts.map((cut) => cut % bytes.length).sort((a, b) => a - b), bytes.length];
  for (const [index, end] of ends.entries()) add(bytes.subarray(ends[index - 1] ?? 0, end));
  return { ids, ...position };
}

const DATA = 'data: {"jsonrpc":"2.0","id":1,"result":{}}';

test("lines end in CR, LF or both, after any byte order mark, wherever the stream is cut", () => {
  const lines = [
    DATA,
    "",
    ": hi",
    "id: é",
    'data:{"jsonrpc":"2.0",',
    "data",
    'data: "id":2,"result":{}}',
    "retry: 70",
    "",
  ];
  const cuts = fc.array(fc.nat(), { maxLength: 60 });
  fc.assert(
    fc.property(fc.constantFrom("\r", "\n", "\r\n"), fc.constantFrom("", "\ufeff"), cuts, (end, mark, at) => {
      expect(read(mark + lines.map((line) => line + end).join(""), at)).toEqual({
        ids: [1, 2],
        lastEventId: "é",
        retryMs: 70,
      });
    }),
    SEEDED,
  );
});

test.each([
  [
    "a line of spaces ends no event",
    'data: {"jsonrpc":"2.0",\n \ndata: "id":1,"result":{}}\n\n',
    { ids: [1] },
  ],
  ["a field with a space before it is another field", ` event: other\n${DATA}\n\n`, { ids: [1] }],
  ["an event of another type is skipped", `event: other\n${DATA}\n\n`, { ids: [] }],
  ["an id with no value clears the last", `id: 7\n\nid\n${DATA}\n\n`, { ids: [1], lastEventId: undefined }],
  ["an id with NUL is ignored", `id: 7\n\nid: a\0\n${DATA}\n\n`, { ids: [1], lastEventId: "7" }],
  ["only the first byte order mark is one", `\n\ufeff${DATA}\n\n`, { ids: [] }],
  ["an event that never ends is not given", `${DATA}\n`, { ids: [] }],
])("%s", (_, stream, expected) => {
  expect(read(stream)).toEqual(expected);
});
