import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { pipeline, RpcError } from "@toolpipe/core";
import { parseExact, stringifyExact } from "@toolpipe/core/kit";
import * as arbitrary from "@toolpipe/fixtures/arbitraries";
import { CELLS, connectIn, defined } from "@toolpipe/fixtures/cells";
import { callTool } from "@toolpipe/fixtures/connect";
import { gate, node, ROOT, scratch, through } from "@toolpipe/fixtures/helpers";
import { blob, deepFreeze, image, MALFORMED, png, RICH, text } from "@toolpipe/fixtures/results";
import { SECRETS } from "@toolpipe/fixtures/secrets";
import { redact } from "@toolpipe/redact";
import Ajv from "ajv";
import addFormats from "ajv-formats";
import fc from "fast-check";
import { build } from "rolldown";
import { describe, expect, onTestFinished, test } from "vitest";

const KEY = SECRETS.github;
const base64 = (value, encoding) => Buffer.from(value, encoding).toString("base64");
const inText = async (value, options) =>
  (await through(redact(options), { content: [text(value)] })).content[0].text;
const inData = async (value, options) =>
  (await through(redact(options), { content: [], structuredContent: value })).structuredContent;

describe("well-known formats", () => {
  test.each(Object.entries(SECRETS))("%s goes whole, whatever stands before it", async (_, secret) => {
    for (const lead of ["", "key: ", "A=", "\x1b[31m", "cut off\\n", "(", "東京"])
      expect(await inText(`${lead}${secret}, then`)).toBe(`${lead}[redacted], then`);
    expect(await inText(secret, { secrets: false })).toBe(secret);
  });

  test.each([
    ["Authorization: Bearer 4f9a8b7c6d5e4f3a2b1c==", "Authorization: Bearer [redacted]"],
    ['{"authorization":"Basic YmFrZXI6cnll"}', '{"authorization":"Basic [redacted]"}'],
    ["postgres://baker:r@y$e@db.test:5432/a", "postgres://baker:[redacted]@db.test:5432/a"],
    [`data:\n  config: ${base64(KEY)}\n`, `data:\n  config: ${base64("[redacted]")}\n`],
    ["redis://:rye@cache.test", "redis://:[redacted]@cache.test"],
    ["export AWS_SECRET_ACCESS_KEY=wJal/K7+EX end", "export AWS_SECRET_ACCESS_KEY=[redacted] end"],
    [`${SECRETS.privateKey.slice(0, 120)}… cut`, "[redacted]… cut"],
  ])("%s keeps what is around the secret", async (before, after) => {
    expect(await inText(before)).toBe(after);
  });

  test.each([
    "task-runner-configuration-with-many-words risk-assessment0123456789abcdef sk-learn-classification-example",
    "Use the Bearer authentication-scheme-of-the-standard",
    "postgres://user:password@host, https://a.test:8080/@scope, https://a.test/?to=b:c@d",
    'const begin = "-----BEGIN PRIVATE KEY-----", end = "-----END PRIVATE KEY-----";',
    "commit 3f786850e387550fdab836ed7e6dc881de23001b in ASIAPACIFICHEADQUARTERS",
  ])("%s is left alone", async (value) => {
    expect(await inText(value)).toBe(value);
  });
});

describe("keys", () => {
  const options = { keys: ["password", "api_key", "*secret", "credentials"] };

  test.each([
    [
      '{ "apiKey" : "a\\"b", "n": 12345678901234567890 }',
      '{ "apiKey" : "[redacted]", "n": 12345678901234567890 }',
    ],
    [
      '{"credentials":{"user":"a","pins":[1,2],"on":true},"b":1}',
      '{"credentials":{"user":"[redacted]","pins":["[redacted]","[redacted]"],"on":true},"b":1}',
    ],
    [
      '{"password":null,"passwords":"a","hint":"your password:"}',
      '{"password":null,"passwords":"a","hint":"your password:"}',
    ],
    ['{"body":"{\\"password\\":\\"a\\"}"}', '{"body":"{\\"password\\":\\"[redacted]\\"}"}'],
    ['{"body":"{\\"password\\":\\"cut of', '{"body":"{\\"password\\":\\"[redacted]'],
    [
      '{"pass\\u0077ord":"a"}\n{"password":"b"}',
      '{"pass\\u0077ord":"[redacted]"}\n{"password":"[redacted]"}',
    ],
    ["db:\n  password: two words\n  port: 1", "db:\n  password: [redacted]\n  port: 1"],
    [
      "CLIENT_SECRET='a b' --api-key=c db.password = d",
      "CLIENT_SECRET='[redacted]' --api-key=[redacted] db.password = [redacted]",
    ],
    ["{'password': 'a', 'b': 1}", "{'password': '[redacted]', 'b': 1}"],
    ["https://a.test/?api_key=a%2Fb&page=2", "https://a.test/?api_key=[redacted]&page=2"],
    ['a 5" disk, msg="login password=a" ok', 'a 5" disk, msg="login password=[redacted]" ok'],
  ])("in the text %s", async (before, after) => {
    expect(await inText(before, options)).toBe(after);
  });

  test("in data, every string and number under one goes, and the shape stays", async () => {
    const data = { Password: 7, credentials: { list: ["a", ""], on: false }, user: "a" };
    expect(await inData(data, options)).toEqual({
      Password: "[redacted]",
      credentials: { list: ["[redacted]", ""], on: false },
      user: "a",
    });
  });

  test("a value that was found by its key goes where it is repeated with none", async () => {
    const result = { content: [text("| baker | rye&spelt |")], structuredContent: { password: "rye&spelt" } };
    expect((await through(redact(options), result)).content).toEqual([text("| baker | [redacted] |")]);
  });

  test("but not out of the names around it, if it is a plain word", async () => {
    expect(await inData({ password: "password", api_key: "spelts", no_spelts: "spelts" }, options)).toEqual({
      password: "[redacted]",
      api_key: "[redacted]",
      no_spelts: "[redacted]",
    });
  });

  test("copies of long values that start alike go whole", async () => {
    const values = ["1.a", "2.b.c"].map((end) => `${"rye-".repeat(10)}${end}`);
    const result = { content: [text(values.join(" and "))], structuredContent: { credentials: values } };
    expect((await through(redact(options), result)).content).toEqual([text("[redacted] and [redacted]")]);
  });

  test("the protocol's own members are no keys, and what a client checks is kept from patterns", async () => {
    const { content } = await through(redact({ keys: "*", patterns: [/[a-z]{4}|\d+/] }), RICH);
    const checked = (blocks) =>
      blocks.map(({ type, annotations, data, size, resource }) => [
        type,
        annotations,
        data,
        size,
        resource?.blob,
      ]);
    expect(checked(content)).toEqual(checked(RICH.content));
    expect(content[4].resource.text).toBe("# Größe 😀");
  });
});

describe("patterns", () => {
  test.each([[/bake_\w+/], [/BAKE_\w+/iy], ["bake_\\w+"], ["/BAKE_\\w+/i"], [[/bake_./, /e_\w+/, /x*/]]])(
    "%s finds every match",
    async (patterns) => {
      expect(await inText("bake_ab, bake_cd", { patterns })).toBe("[redacted], [redacted]");
    },
  );

  test.each([
    [/token=\S+/, '{"a":"token=b","c":1}', '{"a":"[redacted]","c":1}'],
    [/(?<=token=)\S+/, '{"a":"token=b","c":1}', '{"a":"token=[redacted]","c":1}'],
    [
      /4\d{15}/,
      '{"card":4111111111111111,"all":[ 4111111111111111 ]}',
      '{"card":"[redacted]","all":[ "[redacted]" ]}',
    ],
    [/^größe\/1$/, '["gr\\u00f6\\u00dfe\\/1"]', '["[redacted]"]'],
    [/a b!/, "https://a.test/?q=a%20b%21&r=%20", "https://a.test/?q=%5Bredacted%5D&r=%20"],
  ])("%s leaves JSON and URLs valid", async (patterns, before, after) => {
    expect(await inText(before, { patterns })).toBe(after);
  });

  test("a number is matched by its own digits, and others keep theirs", async () => {
    const result = parseExact(
      `{"content":[],"structuredContent":{"${KEY}":12345678901234567891,"b":[99999999999999999993,12345678901234567891]}}`,
    );
    expect(stringifyExact((await through(redact({ patterns: /9{19}3/ }), result)).structuredContent)).toBe(
      '{"[redacted]":12345678901234567891,"b":["[redacted]",12345678901234567891]}',
    );
  });

  test("one that is none is refused, and not repeated", () => {
    expect(() => redact({ patterns: ["a", "hunter("] })).toThrow(
      /"patterns": item 2 is not a valid regular expression \(Unterminated group\)$/,
    );
    expect(() => redact({ pattern: /a/ })).toThrow('unknown option "pattern"');
  });
});

describe("places", () => {
  test("what becomes a string on the wire is looked at as that", async () => {
    const date = new Date(0);
    const data = { url: new URL(`https://a.test/?k=${KEY}`), date, boxed: new String(KEY) };
    expect(await inData(data)).toEqual({ url: "https://a.test/?k=[redacted]", date, boxed: "[redacted]" });
  });

  test("keys that become the same are numbered", async () => {
    expect(await inData({ [KEY]: 1, "[redacted]": 2, [SECRETS.aws]: 3 })).toEqual({
      "[redacted] 2": 1,
      "[redacted]": 2,
      "[redacted] 3": 3,
    });
  });

  test("a link stays a URI", async () => {
    const link = { type: "resource_link", uri: `https://a.test/?k=${KEY}`, name: KEY };
    expect((await through(redact(), { content: [link] })).content).toEqual([
      { type: "resource_link", uri: "https://a.test/?k=%5Bredacted%5D", name: "[redacted]" },
    ]);
  });

  test.each([
    ["text/plain", `é ${KEY}`, "utf8", "é [redacted]"],
    ["application/octet-stream", `é ${KEY}`, "utf8", "é [redacted]"],
    ["text/plain; charset=iso-8859-1", `é ${KEY}`, "latin1", "\ufeffé [redacted]"],
    ["text/plain; charset=windows-1252", `\x80\x93 ${KEY}`, "latin1", "\ufeff€“ [redacted]"],
    ["text/plain; charset=no-such", `é ${KEY}`, "utf8", "é [redacted]"],
    ["text/plain", `\ufeffé ${KEY}`, "utf16le", "é [redacted]"],
    ["image/svg+xml", `<svg>${KEY}</svg>`, "utf8", "<svg>[redacted]</svg>"],
  ])("a blob of %s", async (mimeType, before, encoding, after) => {
    const { content } = await through(redact(), {
      content: [blob({ mimeType, blob: base64(before, encoding) })],
    });
    expect(content[0].resource.blob).toBe(base64(after));
  });

  test("an image and its copies stay as they are, whatever matches in their base64", async () => {
    const data = png(1, 1, 300);
    const result = { content: [image(data)], structuredContent: { data } };
    expect(await through(redact({ patterns: /AAAA/ }), result)).toBe(result);
  });

  test("a key that is sent as a payload leaves base64", async () => {
    const { content } = await through(redact(), { content: [blob({ blob: SECRETS.aws })] });
    expect(content[0].resource.blob).toBe(base64("[redacted]"));
  });

  test("a malformed result passes, and is looked at all the same", async () => {
    for (const result of MALFORMED) expect(await through(redact(), result)).toBe(result);
    for (const result of [KEY, [KEY], { content: KEY }, { content: [KEY, { type: KEY }, image(KEY)] }])
      expect(JSON.stringify(await through(redact(), result))).not.toContain(KEY);
  });

  test("any result with no secret is given back itself, and a second pass finds nothing", () =>
    fc.assert(
      fc.asyncProperty(arbitrary.result, async (result) => {
        if (!/secret|pw/i.test(JSON.stringify(result)))
          expect(await through(redact(), deepFreeze(result))).toBe(result);
        const loose = redact({ keys: ["a", "result"], patterns: [/[b-e]{2}/] });
        const once = await through(loose, result);
        expect(await through(loose, once)).toEqual(once);
      }),
      arbitrary.SEEDED,
    ));
});

describe("with an outputSchema", () => {
  const ajv = addFormats(new Ajv({ strict: false }));
  const string = (rules) => ({ type: "string", ...rules });

  async function fitted(schema, value) {
    const outputSchema = deepFreeze({ type: "object", properties: { pin: schema }, required: ["pin"] });
    expect(ajv.validate(outputSchema, { pin: value })).toBe(true);
    const result = await through(
      redact({ keys: "pin" }),
      deepFreeze({ content: [], structuredContent: { pin: value } }),
      {
        tools: [{ name: "tool", inputSchema: { type: "object" }, outputSchema }],
      },
    );
    expect(result.isError || ajv.validate(outputSchema, result.structuredContent)).toBe(true);
    return result;
  }

  test.each([
    [string(), "a", "[redacted]"],
    [string({ minLength: 14 }), "a".repeat(14), "[redacted]****"],
    [string({ pattern: "^\\w+$" }), "a", "redacted"],
    [string({ format: "email" }), "a@b.test", "redacted@redacted.invalid"],
    [string({ format: "uri" }), "https://a.test", "https://redacted.invalid/"],
    [
      { type: "array", items: string(), uniqueItems: true },
      ["a", "b"],
      [expect.stringMatching(/redacted/), expect.stringMatching(/redacted/)],
    ],
  ])("%j gets a stand-in that says what it is", async (schema, value, pin) => {
    expect(await fitted(schema, value)).toEqual({ content: [], structuredContent: { pin } });
  });

  test.each([
    [{ type: "integer" }, 4711, 0],
    [{ type: "integer", minimum: 1000 }, 4711, 1000],
    [string({ pattern: "^ghp_[A-Za-z0-9]{4}$" }), "ghp_aB3d", "ghp_xX0x"],
    [
      string({ format: "uuid" }),
      "6fa459ea-ee8a-3ca4-894e-db77e160355e",
      "00000000-0000-0000-0000-000000000000",
    ],
    [string({ format: "date" }), "1990-05-17", "1970-01-01"],
  ])("%j gets one that doesn't, and a note", async (schema, value, pin) => {
    expect(await fitted(schema, value)).toEqual({
      content: [text(expect.stringMatching(/redacted.*stand-in.*: \/pin]$/))],
      structuredContent: { pin },
    });
  });

  test("where nothing else fits, the data comes as text, in an error that says that the tool ran", async () => {
    expect(await fitted({ enum: ["a", "b"] }, "a")).toEqual({
      content: [text('{"pin":"[redacted]"}'), text(expect.stringContaining("The tool ran and succeeded"))],
      isError: true,
    });
  });
});

describe.each(CELLS)("$title", (cell) => {
  test("results, errors and progress arrive redacted, and the client accepts them", async () => {
    const heard = gate();
    const outputSchema = { type: "object", properties: { pin: { type: "integer" } }, required: ["pin"] };
    const say = { name: "say", notify: (each) => ({ ...each, params: { ...each.params, message: KEY } }) };
    const client = await connectIn(cell, pipeline([redact({ keys: "pin" }), say]), {
      get: defined({ outputSchema }, async (_args, { progress }) => {
        await progress(1);
        await heard;
        return { content: [text(KEY)], structuredContent: { pin: 4711 }, _meta: { key: KEY } };
      }),
      fail() {
        throw Object.assign(new Error(`Bad key ${KEY}`), { code: -32050, data: { key: KEY } });
      },
    });
    await client.listTools();
    expect(
      await callTool(client, { name: "get" }, { onprogress: ({ message }) => heard.open(message) }),
    ).toMatchObject({
      content: [text("[redacted]"), text(expect.stringContaining("/pin"))],
      structuredContent: { pin: 0 },
      _meta: { key: "[redacted]" },
    });
    expect(await heard).toBe("[redacted]");
    await expect(client.callTool({ name: "fail" })).rejects.toMatchObject({
      code: -32050,
      message: expect.stringMatching(/Bad key \[redacted]$/),
      data: { key: "[redacted]" },
    });
    expect(client.getServerCapabilities().resources).toBeUndefined();
  });
});

test("what a handler throws loses its secret, and is the same error if it has none", async () => {
  const thrown = (error) =>
    pipeline([redact()])
      .run({ name: "a" }, () => Promise.reject(error))
      .catch((caught) => caught);
  const plain = new RangeError("plain");
  expect(await thrown(plain)).toBe(plain);
  for (const error of [new Error(KEY, { cause: KEY }), KEY]) {
    const caught = await thrown(error);
    expect(caught).toBeInstanceOf(RpcError);
    expect([caught.message, caught.cause, caught.stack.includes(KEY)]).toEqual([
      "[redacted]",
      undefined,
      false,
    ]);
  }
});

test("in a bundle that lies away from any package, it still finds a secret in UTF-16", async () => {
  const input = join(await scratch(onTestFinished, join(ROOT, ".tmp")), "server.mjs");
  const file = join(await scratch(onTestFinished), "bundle.mjs");
  const encoded = Buffer.from(`\ufeffkey ${KEY}`, "utf16le").toString("base64");
  await writeFile(
    input,
    `import { redact } from "@toolpipe/redact"; console.log(atob(redact().conceal("${encoded}")));`,
  );
  await build({ input, platform: "node", logLevel: "silent", output: { file, codeSplitting: false } });
  expect((await node(file)).stdout).toBe("key [redacted]\n");
});
