import { readdirSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { annotationPreserver, audienceFilter } from "@toolpipe/annotation-preserver";
import { budget } from "@toolpipe/budget";
import { wrapResult } from "@toolpipe/envelope";
import { ROOT, through } from "@toolpipe/fixtures/helpers";
import { OFF_SPEC } from "@toolpipe/fixtures/off-spec";
import { RICH } from "@toolpipe/fixtures/results";
import { mediaGate } from "@toolpipe/media-gate";
import { metaForwarder } from "@toolpipe/meta-forwarder";
import { repair } from "@toolpipe/repair";
import { memoryStore } from "@toolpipe/store";
import { structuredMerger } from "@toolpipe/structured-merger";
import AjvDraft7 from "ajv";
import Ajv from "ajv/dist/2020.js";
import addFormats from "ajv-formats";
import { describe, expect, test } from "vitest";

// The MCP specification's examples and schemas, which are not part of this repository.
const SPEC = resolve(ROOT, process.env.MCP_SPEC_EXAMPLES ?? "../shared/spec-examples");
const read = (...path) => JSON.parse(readFileSync(join(SPEC, ...path), "utf8"));

const ajv = addFormats(new Ajv({ strict: false })).addSchema(read("schemas", "2026-07-28.json"), "mcp");
const faults = (type, value) => (ajv.validate(`mcp#/$defs/${type}`, value) ? [] : ajv.errors);

const EXAMPLES = readdirSync(SPEC)
  .filter((kind) => /^[A-Z][a-z]+[A-Z]\w+$/.test(kind))
  .flatMap((kind) =>
    readdirSync(join(SPEC, kind)).map((file) => ({ kind, file, example: read(kind, file) })),
  );

const STAGES = {
  ...Object.fromEntries(
    ["merge", "fallback", "dedupe", "derive", "text-only"].map((mode) => [mode, structuredMerger({ mode })]),
  ),
  pass: mediaGate(),
  summary: mediaGate({ mode: "summary" }),
  envelope: { name: "wrap", result: (result) => wrapResult(result) },
  offload: mediaGate({ mode: "summary", store: memoryStore() }),
  repair: repair(),
  budget: budget({ maxBytes: 280, store: memoryStore() }),
  metaForwarder: metaForwarder(),
  annotationPreserver: annotationPreserver(),
  audienceFilter: audienceFilter("assistant"),
};

test("the examples are there, and the schema can fail a result", () => {
  expect(EXAMPLES.length).toBeGreaterThan(10);
  expect(faults("CallToolResult", { content: [] })).not.toEqual([]);
});

describe.each(Object.entries(STAGES))("%s", (_, stage) => {
  test.each(EXAMPLES)("keeps $kind/$file valid on 2026-07-28", async ({ kind, example }) => {
    const isResult = kind.endsWith("Result");
    const result = isResult ? example : { resultType: "complete", content: [example] };
    const output = await through(stage, result, { protocolVersion: "2026-07-28" });
    expect(faults(isResult ? kind : "CallToolResult", output)).toEqual([]);
  });
});

describe.each(["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"])(
  "repair, for %s",
  (protocolVersion) => {
    const schema = read("schemas", `${protocolVersion}.json`);
    const engine = addFormats(new (schema.$defs ? Ajv : AjvDraft7)({ strict: false })).addSchema(
      schema,
      "mcp",
    );
    const validate = engine.getSchema(`mcp#/${schema.$defs ? "$defs" : "definitions"}/CallToolResult`);

    test.each([...OFF_SPEC, { id: "every block type", sent: RICH }])("makes $id valid", async ({ sent }) => {
      validate(await through(repair(), sent, { protocolVersion }));
      expect(validate.errors).toBeNull();
    });
  },
);
