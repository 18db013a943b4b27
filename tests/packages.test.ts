import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { node, ROOT } from "@toolpipe/fixtures/helpers";
import { describe, expect, test } from "vitest";

const manifestOf = (folder) =>
  JSON.parse(readFileSync(join(ROOT, "packages", folder, "package.json"), "utf8"));

describe.each(readdirSync(join(ROOT, "packages")))("%s", (folder) => {
  const { name, exports, peerDependencies } = manifestOf(folder);
  const entries = Object.keys(exports)
    .filter((path) => !path.endsWith(".json"))
    .map((path) => name + path.slice(1));

  if (entries.length > 0)
    test("loads by import and by require, as one module", async () => {
      const script = `Promise.all(${JSON.stringify(entries)}.map(async (entry) => {
      const [required, imported] = [require(entry), await import(entry)];
      return Object.keys(imported).length > 0 && Object.keys(imported).every((key) => required[key] === imported[key]);
    })).then((same) => console.log(JSON.stringify(same)))`;
      expect(JSON.parse((await node("--input-type=commonjs", "-e", script)).stdout)).toEqual(
        entries.map(() => true),
      );
    });

  test("imports only what it declares, and has core as a peer", () => {
    const declared = [name, ...Object.keys({ ...manifestOf(folder).dependencies, ...peerDependencies })];
    const dist = join(ROOT, "packages", folder, "dist");
    const imports = readdirSync(dist, { recursive: true })
      .filter((file) => file.endsWith(".js"))
      .flatMap((file) => [
        ...readFileSync(join(dist, file), "utf8").matchAll(
          /^(?:import|export) .*from "((?:@[^/]+\/)?\w[^/":]*)[/"]/gm,
        ),
      ]);
    expect(imports.map(([, from]) => from).filter((from) => !declared.includes(from))).toEqual([]);
    if (folder === "core") expect(declared).toEqual([name]);
    else if (folder !== "cli") expect(peerDependencies).toHaveProperty(["@toolpipe/core"]);
  });
});
