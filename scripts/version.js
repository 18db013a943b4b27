// Turns the pending changesets into versions, and sets the ranges that those versions are published with. A package has
// been built and tested only with the others as they are here, so its ranges start at their versions. Changesets
// alone would leave a range as it is for as long as the newest version is within it.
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

// What only toolpipe's own packages import gets no changeset, as users don't see it. It has to be released all the same.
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
