import { node } from "@toolpipe/fixtures/helpers";
import { expect, test } from "vitest";

test("the types fit both SDKs' own", async () => {
  expect((await node("node_modules/typescript/bin/tsc", "-p", "tests/types")).stdout).toBe("");
});
