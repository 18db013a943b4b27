// The versioning step of a release. It runs `changeset version`, and then raises each released package's
// ranges for other toolpipe packages to their current versions, since it has been built and tested only with
// those. Changesets alone would leave a range unchanged for as long as the new version satisfies it.
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";

const CHANGESET = createRequire(import.meta.url).resolve("@changesets/cli/bin.js");

const git = (...args) => execFileSync("git", args, { encoding: "utf8" }).trim();
const readPackages = () =>
  readdirSync("packages").map((folder) => {
    const file = `packages/${folder}/package.json`;
    return { folder, file, manifest: JSON.parse(readFileSync(file, "utf8")) };
  });

const before = readPackages();
const pending = readdirSync(".changeset")
  .filter((file) => file.endsWith(".md"))
  .map((file) => readFileSync(`.changeset/${file}`, "utf8").split(/^---\s*$/m)[1]);

// An export that only toolpipe's own packages use gets no changeset, since users don't see it, but it still
// has to be released. So add a changeset for each package that has none and whose API report has changed
// since its last version.
for (const { folder, file, manifest } of before) {
  if (pending.some((head) => head?.match(/[@\w/-]+/g)?.includes(manifest.name))) continue;
  const released = git("log", "-1", "--format=%H", "-G", '^  "version":', "--", file);
  if (git("diff", "--name-only", released, "--", `packages/${folder}/api`) === "") continue;
  const text = `---\n"${manifest.name}": minor\n---\n\nExport what toolpipe's other packages now need.\n`;
  writeFileSync(`.changeset/${folder}-exports.md`, text);
}

execFileSync(process.execPath, [CHANGESET, "version"], { stdio: "inherit" });

const after = readPackages();
for (const [index, { file, manifest }] of after.entries()) {
  if (manifest.version === before[index].manifest.version) continue;
  for (const ranges of [manifest.dependencies, manifest.peerDependencies]) {
    for (const { name, version } of after.map((each) => each.manifest))
      if (ranges?.[name]) ranges[name] = `^${version}`;
  }
  writeFileSync(file, `${JSON.stringify(manifest, null, 2)}\n`);
}
