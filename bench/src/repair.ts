import { CallToolResultSchema } from "@modelcontextprotocol/sdk/types.js";
import { AjvJsonSchemaValidator } from "@modelcontextprotocol/sdk/validation/ajv";
import { type ContentBlock, pipeline, type ToolResult } from "@toolpipe/core";
import { repair } from "@toolpipe/repair";
import { noiseImage } from "./inputs.js";
import { compare, type Row } from "./measure.js";

const annotations = { audience: ["user" as const], priority: 0.5, lastModified: "2026-01-02T03:04:05Z" };
const BLOCKS: ContentBlock[] = [
  { type: "text", text: "Three loaves", annotations },
  noiseImage(1024),
  { type: "resource_link", uri: "file:///prices.csv", name: "prices.csv", size: 120 },
  { type: "resource", resource: { uri: "file:///notes.md", text: "# Notes" } },
];

const RESULTS: Record<string, ToolResult> = {
  "one text block": { content: [{ type: "text", text: "Three loaves" }] },
  "a block of each type": { content: BLOCKS, structuredContent: { loaves: 3 }, _meta: { id: 1 } },
  "a 5 MiB image": { content: [noiseImage(5 * 2 ** 20)] },
};

export async function run(): Promise<Row[]> {
  const pipe = pipeline([repair()]);
  const rows: Row[] = [];
  for (const [kind, result] of Object.entries(RESULTS)) {
    const name = `\`repair\` on ${kind}, against the SDK's validation`;
    rows.push(
      await compare(
        name,
        () => pipe.run({ name: "tool", arguments: {} }, () => result),
        () => CallToolResultSchema.parse(result),
        1,
      ),
    );
  }

  const row = {
    type: "object",
    properties: { n: { type: "number" }, at: { type: "string", format: "date-time" } },
  } as const;
  const outputSchema = { type: "object", properties: { rows: { type: "array", items: row } } } as const;
  const tools = [{ name: "tool", inputSchema: { type: "object" as const }, outputSchema }];
  const table = {
    content: BLOCKS,
    structuredContent: { rows: Array.from({ length: 100 }, (_, n) => ({ n, at: annotations.lastModified })) },
  };
  const validate = new AjvJsonSchemaValidator().getValidator(outputSchema);
  const bySdk = (): unknown => validate(CallToolResultSchema.parse(table).structuredContent);
  rows.push(
    await compare(
      "the same on 100 rows with an `outputSchema`",
      () => pipe.run({ name: "tool", arguments: {} }, () => table, { tools }),
      bySdk,
      1,
    ),
  );
  return rows;
}
