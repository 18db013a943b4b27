// The second step of a package's build. Node takes half a millisecond to load a module, and a host waits for that
// whenever it starts the proxy. So where a package's exports point into `dist/joined`, this joins the compiler's
// output into a few files there. Its entries share them, and other packages stay outside. The script of
// the command's HTML page is joined so too, as it has to be one file.
import { readFileSync } from "node:fs";
import { basename } from "node:path";

const FOLDER = "./dist/joined";

const { exports, imports } = JSON.parse(readFileSync("package.json", "utf8"));
const entries = Object.values({ ...exports, ...imports })
  .filter((entry) => entry.default?.startsWith(FOLDER))
  .map((entry) => [basename(entry.default, ".js"), entry.types.replace(/\.d\.ts$/, ".js")]);

if (entries.length > 0) {
  const { build } = await import("rolldown");
  await build({
    input: Object.fromEntries(entries),
    external: (id, _importer, isResolved) => !isResolved && !id.startsWith("."),
    platform: "neutral",
    output: { dir: FOLDER, cleanDir: true, minifyInternalExports: false },
  });
}
