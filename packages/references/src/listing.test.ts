import { pipeline } from "@toolpipe/core";
import { CELLS, connectIn, defined } from "@toolpipe/fixtures/cells";
import { references } from "@toolpipe/references";
import { memoryStore } from "@toolpipe/store";
import Ajv from "ajv";
import { expect, test } from "vitest";

const REFERENCE = "toolpipe://store/abcdefghijklmnopqrstuv?jq=.rows[] | .name";
const ajv = new Ajv({ strict: false, formats: { uri: /^\w+:\S+$/, date: /^\d{4}-\d\d-\d\d$/ } });

async function listed(data, ...options) {
  const inputSchema = {
    type: "object",
    properties: { data },
    $defs: { hex: { type: "string", pattern: "^[0-9a-f]+$" } },
  };
  const stages = (options.length > 0 ? options : [{}]).map((each) =>
    references({ store: memoryStore(), ...each }),
  );
  const client = await connectIn(CELLS[0], pipeline(stages), {
    save: defined({ description: "Saves.", inputSchema }, () => {}),
  });
  return (await client.listTools()).tools[0];
}

const string = (limits) => ({ type: "string", ...limits });

test.each([
  [string({ pattern: "^[A-Z]+$" }), "AB", "ab"],
  [string({ pattern: "^(a|b)\\1$" }), "aa", "ab"],
  [string({ format: "uri" }), "a:b", 7],
  [string({ minLength: 100 }), "a".repeat(100), 7],
  [string({ minLength: 1, maxLength: 1e6 }), "a", ""],
  [{ type: ["string", "null"], maxLength: 3 }, null, 7],
  [{ $ref: "#/$defs/hex" }, "ff", "g"],
  [{ oneOf: [string({ pattern: "^then$" }), string({ pattern: "^now$" })] }, "now", "soon"],
  [{ oneOf: [string({ format: "date" }), string({ pattern: "^now$" })] }, "now", 7],
  [{ oneOf: [string({ pattern: "^a" }), { type: "integer" }] }, 7, "b"],
  [
    string({ oneOf: [{ pattern: "c$" }, { pattern: "d$" }], anyOf: [{ pattern: "^a" }, { pattern: "^b" }] }),
    "ac",
    "ae",
  ],
  [string({ not: { pattern: "^a" } }), "b", "a"],
])("%j takes a reference and what it took, and not all else", async (schema, valid, invalid) => {
  const { inputSchema } = await listed(schema);
  expect([REFERENCE, valid, invalid].map((data) => ajv.validate(inputSchema, { data }))).toEqual([
    true,
    true,
    false,
  ]);
  expect(await listed(schema, {}, {})).toEqual(await listed(schema));
});

test("a limit that a reference would break is told in words, with no union that a provider might refuse", async () => {
  const { inputSchema } = await listed(string({ description: "A page.", format: "uri", maxLength: 80 }));
  expect(inputSchema.properties.data).toEqual(
    string({ description: "A page. (format: uri, maxLength: 80)" }),
  );
});

test("a tool's description tells of references, and of the folders if there are any", async () => {
  const [plain, withFolders] = [
    await listed({ type: "string" }),
    await listed({ type: "string" }, { folders: ["/uploads"] }),
  ];
  expect(plain.inputSchema.properties.data).toEqual({ type: "string" });
  expect(plain.description).toMatch(/^Saves\.\n\n.{1,150}$/);
  expect(plain.description).toContain("toolpipe://store/ID");
  expect(plain.description).not.toContain("toolpipe://file");
  expect(withFolders.description).toMatch(/toolpipe:\/\/file\/.*uploads/);
});

test("a tool that `tools` leaves out is listed as it was", async () => {
  const schema = { type: "string", maxLength: 3 };
  expect(await listed(schema, { tools: "upload" })).toMatchObject({
    description: "Saves.",
    inputSchema: { properties: { data: schema } },
  });
});
