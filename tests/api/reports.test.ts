import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Extractor, ExtractorConfig } from "@microsoft/api-extractor";
import { toolpipe } from "@toolpipe/fixtures/cli";
import { ROOT, scratch } from "@toolpipe/fixtures/helpers";
import { PACKAGES } from "@toolpipe/fixtures/packages";
import { expect, onTestFinished, test } from "vitest";

// A change to the public API fails here until its report is updated and committed: `npm run test:api -- -u`.

const ENTRIES = PACKAGES.flatMap((each) => each.entries.map((entry) => ({ ...each, entry })));

test.each(ENTRIES)("$entry is what its report says", async ({ name, directory, manifest, entry }) => {
  const subpath = entry.slice(name.length);
  const types = join(directory, manifest.exports[`.${subpath}`].types);
  const [folder, reportFileName] = [await scratch(onTestFinished), `${subpath.slice(1) || "index"}.api.md`];
  const compilerOptions = {
    module: "nodenext",
    target: "es2023",
    strict: true,
    skipLibCheck: true,
    types: [],
  };
  const config = ExtractorConfig.prepare({
    packageJsonFullPath: join(directory, "package.json"),
    configObject: {
      projectFolder: directory,
      mainEntryPointFilePath: types,
      newlineKind: "lf",
      compiler: { overrideTsconfig: { compilerOptions, files: [types] } },
      apiReport: {
        enabled: true,
        reportFileName,
        reportFolder: folder,
        reportTempFolder: join(folder, "temp"),
        includeForgottenExports: true,
      },
    },
  });
  expect(
    Extractor.invoke(config, { localBuild: true, messageCallback: (message) => (message.handled = true) })
      .errorCount,
  ).toBe(0);
  // Drop the report's comments, since whether a declaration has a doc comment is not part of the API.
  const report = readFileSync(join(folder, reportFileName), "utf8")
    .replace(/^ *\/\/.*\n/gm, "")
    .replace(/\n{3,}/g, "\n\n");
  expect(report).not.toMatch(/\bany\b/);
  await expect(report).toMatchFileSnapshot(join(directory, "api", reportFileName));
});

test("the command's options are what its report says", async () => {
  await expect((await toolpipe(["--help"])).stdout).toMatchFileSnapshot(
    join(ROOT, "packages/cli/api/usage.txt"),
  );
});
