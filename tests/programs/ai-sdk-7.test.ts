import { execFile } from "node:child_process";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { expectedOf } from "@toolpipe/fixtures/features";
import { node24 } from "@toolpipe/fixtures/programs";
import { expect, test } from "vitest";

test.each(["AI SDK, Anthropic", "AI SDK, Responses", "AI SDK, Chat"])("%s, at version 7", async (name) => {
  const script = fileURLToPath(new URL("ai-sdk-7.js", import.meta.url));
  const { stdout, stderr } = await promisify(execFile)(node24(), [script, name], { maxBuffer: 2 ** 26 });
  expect(stderr).toBe("");
  expect(JSON.parse(stdout)).toEqual({ isSeven: true, outcomes: expectedOf(name, expect) });
});
