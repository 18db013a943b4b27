import { spawnSync } from "node:child_process";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { node, ROOT, scratch } from "@toolpipe/fixtures/helpers";
import { PACKAGES } from "@toolpipe/fixtures/packages";
import { expect, onTestFinished, test } from "vitest";

test.each([false, true])(
  "the types fit both SDKs' own, where exactOptionalPropertyTypes is %s",
  async (isExact) => {
    expect(
      (
        await node(
          "node_modules/typescript/bin/tsc",
          "-p",
          "tests/types",
          "--exactOptionalPropertyTypes",
          String(isExact),
        )
      ).stdout,
    ).toBe("");
  },
);

test("the published types compile under the strictest settings, with their declarations checked too", async () => {
  const folder = await scratch(onTestFinished, join(ROOT, ".tmp"));
  const entries = PACKAGES.flatMap((each) => each.entries);
  await writeFile(
    join(folder, "all.mts"),
    entries.map((entry, index) => `export * as e${index} from "${entry}";\n`).join(""),
  );
  const strictest = [
    "strict",
    "exactOptionalPropertyTypes",
    "noUncheckedIndexedAccess",
    "noPropertyAccessFromIndexSignature",
    "noImplicitOverride",
  ];
  const compilerOptions = {
    ...Object.fromEntries(strictest.map((name) => [name, true])),
    module: "nodenext",
    noEmit: true,
    types: ["node"],
  };
  await writeFile(join(folder, "tsconfig.json"), JSON.stringify({ compilerOptions }));
  const tsc = [join(ROOT, "node_modules/typescript/bin/tsc"), "-p", folder, "--listFiles"];
  const { stdout } = spawnSync(process.execPath, tsc, { cwd: ROOT, encoding: "utf8", maxBuffer: 2 ** 26 });
  expect(stdout).toContain("packages/core/dist/kit.d.ts");
  // Errors in `node_modules` are ignored, since some of the frameworks' own declarations fail these settings.
  expect(
    stdout.split("\n").filter((line) => line.includes("error TS") && !line.startsWith("node_modules")),
  ).toEqual([]);
}, 120_000);
