import { AnnotationsSchema } from "@modelcontextprotocol/sdk/types.js";
import { decodeBase64, isValidAnnotation, PayloadLifter, toBase64 } from "@toolpipe/core/internal";
import {
  globMatcher,
  holds,
  inexactNumbers,
  isWithinSize,
  jsonIn,
  jsonSize,
  mimeTypeOf,
  parseExact,
  placeholderText,
  stringifyExact,
} from "@toolpipe/core/kit";
import { json, SEEDED } from "@toolpipe/fixtures/arbitraries";
import { PDF, PNG, WAV } from "@toolpipe/fixtures/results";
import fc from "fast-check";
import { expect, test } from "vitest";

const over = (...units) => fc.string({ unit: fc.constantFrom(...units), maxLength: 9 });

test("globs match as the regular expressions that they stand for", () => {
  fc.assert(
    fc.property(over("a", "b", "*", "?", "[a-b]", "[^a]"), over("a", "b", "*"), (glob, text) => {
      const pattern = new RegExp(`^${glob.replaceAll("?", ".").replaceAll("*", ".*")}$`);
      expect(globMatcher(glob)(text)).toBe(pattern.test(text));
    }),
    { ...SEEDED, numRuns: 3000 },
  );
});

test("toBase64 gives only what atob accepts, and decodeBase64 the same bytes", () => {
  const decoded = (text) => {
    try {
      return atob(text);
    } catch {
      return undefined;
    }
  };
  fc.assert(
    fc.property(
      fc.constantFrom("", "QUJD".repeat(100)),
      over("Q", "Q", "Q", "w", "=", "\n", "-", "!", "ő"),
      fc.boolean(),
      (long, short, first) => {
        const text = first ? short + long : long + short;
        const base64 = toBase64(text);
        const bytes = decodeBase64(text);
        if (decoded(text) !== undefined) expect(decoded(base64)).toBe(decoded(text));
        expect(bytes && Buffer.from(bytes).toString("latin1")).toBe(base64 && atob(base64));
      },
    ),
    { ...SEEDED, numRuns: 5000 },
  );
});

test.each([
  ...[
    "2024-02-29T00:00:00Z",
    "2025-02-29T00:00:00Z",
    "2025-13-01T00:00:00Z",
    "2025-01-12T15:00:58",
    "2025-01-12T15:00:58.5+01:00",
    "2025-01-12",
    5,
  ].map((value) => ["lastModified", value]),
  ...[0, 1, 5, -1, "1", null].map((value) => ["priority", value]),
  ...[[], ["user"], ["model"], "user"].map((value) => ["audience", value]),
])("annotation %s: %j is judged as the SDK judges it", (key, value) => {
  expect(isValidAnnotation(key, value)).toBe(AnnotationsSchema.safeParse({ [key]: value }).success);
});

test.each([
  [PNG, "image/jpeg", "image/png"],
  [PNG.replace(/.{8}/g, "$&\r\n"), undefined, "image/png"],
  [WAV, "audio/x-wav", "audio/x-wav"],
  [PDF, "application/octet-stream", "application/pdf"],
  [btoa('<?xml version="1.0"?>\n<!-- made by hand -->\n<svg width="1"/>'), "image/png", "image/svg+xml"],
  ["AQIDBA==", "image/x-raw", "image/x-raw"],
  ["not base64!", undefined, undefined],
])("the type comes from the first bytes: %#", (data, label, mimeType) => {
  expect(mimeTypeOf(data, label)).toBe(mimeType);
});

test.each([
  ['{"id":9007199254740993,"ok":9007199254740991}', ["9007199254740993"]],
  ['{"a\\"9007199254740993":"9007199254740993"}', []],
  [
    "[0.1234567890123456789,0.30000000000000004,1.50000000000000000,1e400,1e21]",
    ["0.1234567890123456789", "1e400"],
  ],
])("inexact numbers in %s", (json, found) => {
  expect(inexactNumbers(json)).toEqual(found);
});

test.each([
  ["```json\n[1]\n```", [1]],
  ["```\ntrue\n```", true],
  [' ```{"a":1}``` ', { a: 1 }],
  ["null", null],
  ["3 loaves", undefined],
  ["Here: [1]", undefined],
])("the JSON in %j", (text, value) => {
  expect(jsonIn(text)?.value).toEqual(value);
});

test("long text in the base64 alphabet is not taken for a payload", () => {
  for (const text of [
    "ACGT".repeat(5000),
    "0f3a".repeat(5000),
    "Rye\nSpelt\n".repeat(1000),
    btoa("a token".repeat(20)),
  ]) {
    expect(new PayloadLifter([]).fromString(text)).toBe(text);
  }
  expect(new PayloadLifter([]).fromString(btoa("any old bytes".repeat(500)))).toMatch(/^\[resource withheld/);
});

test("a placeholder stays short and plain whatever the labels say", () => {
  const text = placeholderText(
    { type: "image", mimeType: `a"\n${"b".repeat(9000)}`, size: 8, uri: `data:image/png;base64,${PNG}` },
    "why",
  );
  expect(text).toBe(`[image withheld: a??${"b".repeat(97)}…, 8 bytes, why]`);
});

test("large integers keep their digits through a copy, until their value is changed", () => {
  const value = parseExact('{"a":[9007199254740993,1e400],"b":-9007199254740995,"c":"9007199254740993"}');
  expect(value.b).toBe(-9007199254740996);
  expect(stringifyExact({ ...value, b: 1 })).toBe(
    '{"a":[9007199254740993,1e400],"b":1,"c":"9007199254740993"}',
  );
});

test("any JSON keeps its literals, whatever its keys and layout", () => {
  const key = fc.constantFrom("a", "__proto__", "constructor", 'q"\\', "9007199254740993 ", "{[,:");
  const { json } = fc.letrec((tie) => ({
    json: fc.oneof(
      { maxDepth: 4 },
      fc.constantFrom(
        "9007199254740993",
        "9007199254740992",
        "-1e400",
        "0.10000000000000000001",
        "7",
        "null",
        '"9007199254740993"',
      ),
      fc.array(tie("json")).map((items) => `[§${items.join("§,§")}]`),
      fc
        .uniqueArray(fc.tuple(key, tie("json")), { selector: ([name]) => name })
        .map(
          (members) => `{§${members.map(([name, value]) => `${JSON.stringify(name)}§:${value}`).join("§,")}}`,
        ),
    ),
  }));
  fc.assert(
    fc.property(json, (inner) => {
      expect(stringifyExact(parseExact(`[${inner.replaceAll("§", "\n ")}]`))).toBe(
        `[${inner.replaceAll("§", "")}]`,
      );
    }),
    SEEDED,
  );
  const rows = `[${Array.from({ length: 2500 }, (_, n) => `{"id":${10n ** 18n + BigInt(n)}}`)}]`;
  expect(stringifyExact(parseExact(rows))).toBe(rows);
  expect(stringifyExact(parseExact('{"a":[{"b":9007199254740993}],"a":7}'))).toBe('{"a":7}');
});

test("comparing many blocks with structured content reads that no more often than comparing a few", () => {
  function reads(blockCount) {
    let count = 0;
    const members = Object.fromEntries(Array.from({ length: 500 }, (_, n) => [`k${n}`, n]));
    const structured = new Proxy(members, { ownKeys: (target) => ++count && Reflect.ownKeys(target) });
    const content = Array.from({ length: blockCount }, (_, n) => ({ type: "text", text: `{"k${n}":${n}}` }));
    expect(holds(content, structured)).toBe(false);
    return count;
  }
  expect(reads(400)).toBe(reads(4));
});

test("a size is judged as that of the JSON, to the byte", () => {
  fc.assert(
    fc.property(
      fc.jsonValue({ stringUnit: "binary" }),
      fc.constantFrom(undefined, new Date(0)),
      (json, extra) => {
        const value = { json, extra };
        const size = Buffer.byteLength(JSON.stringify(value));
        expect([isWithinSize(value, size), isWithinSize(value, size - 1)]).toEqual([true, false]);
      },
    ),
    SEEDED,
  );
});

test("jsonSize counts the bytes that JSON.stringify writes", () => {
  const odd = fc.constantFrom(
    undefined,
    Number.NaN,
    -0,
    () => {},
    new Date(0),
    new Map(),
    Object("boxed"),
    Array(2),
  );
  const long = fc
    .tuple(fc.string({ unit: "binary", maxLength: 2 }), fc.nat(2000))
    .map(([odd, length]) => "a".repeat(length) + odd);
  const member = fc.oneof(json, odd, long);
  fc.assert(
    fc.property(fc.oneof(member, fc.array(member), fc.dictionary(long, member)), (value) => {
      expect(jsonSize(value)).toBe(Buffer.byteLength(JSON.stringify(value) ?? "null"));
    }),
    SEEDED,
  );
  const exact = '{"a":[12345678901234567891,1.0000000000000000001],"b":1e400}';
  expect(jsonSize(parseExact(exact))).toBe(exact.length);
});
