// The second step of a package's build, after `tsc`: it bundles the compiled modules into a few files. Node
// takes half a millisecond to load each module, and a host waits for that whenever it starts the proxy.
// Only the entries of package.json that point into `dist/joined` are bundled, and other packages stay
// external. The `exports` are bundled together and share chunks. Each of the `imports` is a separate program,
// such as the command or the script of its HTML page, and is bundled by itself.
import { readFileSync, rmSync } from "node:fs";
import { basename, resolve } from "node:path";
import { build } from "rolldown";

const FOLDER = "./dist/joined";

const { exports, imports = {}, joinedTogether = {} } = JSON.parse(readFileSync("package.json", "utf8"));
const entriesOf = (targets) =>
  Object.values(targets)
    .filter((entry) => entry.default?.startsWith(FOLDER))
    .flatMap(({ types, default: usual, workerd }) => [
      [basename(usual, ".js"), types.replace(/\.d\.ts$/, ".js")],
      // An export's variant for Cloudflare Workers is built from the compiled module of the same file name.
      ...(workerd ? [[basename(workerd, ".js"), `./dist/${basename(workerd)}`]] : []),
    ]);

// By default, modules that several entries or commands share end up in many small chunks. `joinedTogether` in
// package.json names the modules that are to go into one chunk, with all that they import.
const groups = Object.entries(joinedTogether).map(([name, modules]) => ({
  name,
  test: (id) => modules.some((module) => id === resolve("dist", `${module}.js`)),
}));

rmSync(FOLDER, { recursive: true, force: true });
for (const entries of [entriesOf(exports), ...entriesOf(imports).map((entry) => [entry])]) {
  if (entries.length === 0) continue;
  await build({
    input: Object.fromEntries(entries),
    external: (id, _importer, isResolved) => !isResolved && !id.startsWith("."),
    platform: "neutral",
    output: {
      dir: FOLDER,
      minifyInternalExports: false,
      // Node keeps a module's source in memory, at two bytes a character if even one character is outside
      // Latin-1. So doc comments are dropped, and the output is ASCII.
      comments: { jsdoc: false },
      minify: { compress: false, mangle: false, codegen: { removeWhitespace: false, asciiOnly: true } },
      codeSplitting: { groups: entries.some(([name]) => name === "index" || name === "main") ? groups : [] },
    },
  });
}
