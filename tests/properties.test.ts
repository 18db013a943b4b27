import { annotationPreserver, audienceFilter } from "@toolpipe/annotation-preserver";
import { budget } from "@toolpipe/budget";
import { pipeline } from "@toolpipe/core";
import { checkMiddleware } from "@toolpipe/core/testing";
import { documentText } from "@toolpipe/documents";
import { metaTools, unwrapEnvelope } from "@toolpipe/envelope";
import * as arbitrary from "@toolpipe/fixtures/arbitraries";
import { strict, through } from "@toolpipe/fixtures/helpers";
import { readmeStages } from "@toolpipe/fixtures/matrix";
import { deepFreeze, MALFORMED, text } from "@toolpipe/fixtures/results";
import { forHost, hostProfiles } from "@toolpipe/hosts";
import { mediaGate } from "@toolpipe/media-gate";
import { metaForwarder } from "@toolpipe/meta-forwarder";
import { redact } from "@toolpipe/redact";
import { references } from "@toolpipe/references";
import { repair } from "@toolpipe/repair";
import { keepAlive, rateLimit, retry, timeout } from "@toolpipe/resilience";
import { memoryStore } from "@toolpipe/store";
import { structuredMerger } from "@toolpipe/structured-merger";
import { callLog, telemetry } from "@toolpipe/telemetry";
import { toolFilter } from "@toolpipe/tool-filter";
import fc from "fast-check";
import { describe, expect, test } from "vitest";

const STAGES = {
  ...Object.fromEntries(
    ["merge", "fallback", "dedupe", "derive", "text-only"].map((mode) => [
      `structuredMerger ${mode}`,
      [structuredMerger({ mode })],
    ]),
  ),
  "structuredMerger with a limit": [structuredMerger({ maxBytes: 10 })],
  "mediaGate summary": [mediaGate({ mode: "summary", argument: "include_media" })],
  "mediaGate with limits": [
    mediaGate({ maxBytes: 500, maxTotalBytes: 200, maxDimension: 20, mimeTypes: ["image/*", "*/pdf"] }),
  ],
  "mediaGate with a store": [mediaGate({ maxBytes: 100, store: memoryStore(), extract: true })],
  metaForwarder: [metaForwarder({ deny: ["*/secret", "a"] })],
  annotationPreserver: [annotationPreserver()],
  audienceFilter: [audienceFilter("assistant")],
  "the README's pipeline": readmeStages(),
};

const forAll = (values, check) =>
  fc.assert(fc.asyncProperty(values.map(deepFreeze), check), arbitrary.SEEDED);
const anyResult = fc.oneof(arbitrary.result, arbitrary.anything);

/**
 * Returns every leaf of a value, with its JSON Pointer and a label that doesn't depend on its index in any
 * array.
 */
function leaves(value, path = "", label = "") {
  if (typeof value !== "object" || value === null || Object.keys(value).length === 0)
    return [{ path, label: `${label}=${JSON.stringify(value)}` }];
  return Object.entries(value).flatMap(([key, item]) =>
    leaves(
      item,
      `${path}/${key.replaceAll("~", "~0").replaceAll("/", "~1")}`,
      Array.isArray(value) ? `${label}[]` : `${label}.${key}`,
    ),
  );
}

test("the empty pipeline returns the same object", () =>
  forAll(anyResult, async (result) => {
    expect(await pipeline([]).run({ name: "tool" }, () => result)).toBe(result);
    expect(await pipeline([]).transform(result)).toBe(result);
  }));

describe.each(Object.entries(STAGES))("%s", (_, stages) => {
  // The input is frozen, so a mutation throws, and `through` rejects when a stage throws.
  test("mutates nothing, never throws, and is idempotent", () =>
    forAll(anyResult, async (result) => {
      const once = deepFreeze(await through(stages, result));
      expect(await through(stages, once)).toBe(once);
    }));

  test("keeps unknown fields and the prototype", () =>
    forAll(arbitrary.result, async (result) => {
      const after = await through(stages, result);
      const unknown = (fields) =>
        Object.entries(fields).filter(([key]) => !["content", "structuredContent", "_meta"].includes(key));
      expect(unknown(after)).toEqual(unknown(result));
      for (const object of [after, after._meta ?? {}, ...after.content])
        expect(Object.getPrototypeOf(object)).toBe(Object.prototype);
    }));

  test("shows in onChange whatever disappears", () =>
    forAll(arbitrary.result, async (result) => {
      const changes = [];
      const after = await strict(stages, { onChange: (change) => changes.push(change) }).answer(result);
      expect(changes.length > 0).toBe(after !== result);
      const left = leaves(after).map(({ label }) => label);
      const gone = leaves(result).filter(
        ({ label }) => !left.includes(label) && !/=(\[\]|\{\})$/.test(label),
      );
      const losses = changes.filter(({ kind }) => kind !== "added");
      expect(
        gone.filter((leaf) => !losses.some(({ path }) => `${leaf.path}/`.startsWith(`${path}/`))),
      ).toEqual([]);
    }));

  test("passes on malformed results", async () => {
    for (const result of MALFORMED) expect(await through(stages, result)).toBe(result);
  });
});

describe("the checks of @toolpipe/core/testing", () => {
  test.each([
    ...Object.entries(STAGES).map(([name, stages]) => [name, pipeline(stages)]),
    ["repair", repair()],
    ["documentText", documentText({ store: memoryStore() })],
    [
      "budget",
      budget({ maxTokens: 200, store: memoryStore() }),
      { results: [{ content: [text("x ".repeat(999))] }] },
    ],
    ["unwrapEnvelope", unwrapEnvelope(), { call: { name: "call_tool" } }],
    ["metaTools", metaTools()],
    ["redact", redact({ keys: ["loaves"], patterns: [/prices/, /Rye/] }), { make: redact }],
    ["toolFilter", toolFilter({ deny: "other", describe: { sample: "New" } }), { make: toolFilter }],
    ["toolFilter, refusing", toolFilter({ readOnly: true })],
    ["timeout", timeout({ ms: 60_000 }), { make: timeout }],
    ["keepAlive", keepAlive({ noteAfterMs: 60_000 }), { make: keepAlive }],
    ["references", references({ store: memoryStore() })],
    ["retry", retry(), { make: retry }],
    ["rateLimit", rateLimit({ calls: 25, perMs: 60_000 }), { make: rateLimit }],
    ["telemetry", telemetry({ arguments: true, results: true }), { make: telemetry }],
    [
      "callLog",
      callLog(() => {}, { arguments: true, results: true }),
      { make: (options) => callLog(() => {}, options) },
    ],
    ["forHost", forHost()],
    ...Object.keys(hostProfiles).map((host) => [`forHost ${host}`, forHost(host)]),
  ])("pass %s", async (_, stage, options) => {
    await expect(checkMiddleware(stage, options)).resolves.toBeUndefined();
  });
});
