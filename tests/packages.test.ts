import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { node } from "@toolpipe/fixtures/helpers";
import { PACKAGES } from "@toolpipe/fixtures/packages";
import { describe, expect, test } from "vitest";

test("no two types or classes in the packages have the same name", () => {
  const names = PACKAGES.flatMap(({ directory }) =>
    readdirSync(join(directory, "src"), { recursive: true })
      .filter((file) => /(?<!\.test)\.ts$/.test(file))
      .flatMap((file) => [
        ...readFileSync(join(directory, "src", file), "utf8").matchAll(
          /^(?:export )?(?:abstract )?(?:interface|type|class) (\w+)/gm,
        ),
      ])
      .map(([, name]) => name),
  );
  expect(names.length).toBeGreaterThan(500);
  expect(names.filter((name, index) => names.indexOf(name) < index)).toEqual([]);
});

describe.each(PACKAGES)("$name", ({ name, folder, directory, entries, manifest }) => {
  const { peerDependencies } = manifest;

  test("is laid out as core is", () => {
    const common = ({ manifest: { license, type, engines, scripts } }) => ({
      license,
      type,
      engines,
      scripts,
    });
    expect(common({ manifest })).toEqual(common(PACKAGES.find((each) => each.folder === "core")));
    expect(readdirSync(directory)).toEqual(
      expect.arrayContaining(["LICENSE", "README.md", "api", "src", "tsconfig.json"]),
    );
    expect(name).toBe(folder === "cli" ? "toolpipe" : `@toolpipe/${folder}`);
  });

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
    const declared = [name, ...Object.keys({ ...manifest.dependencies, ...peerDependencies })];
    const dist = join(directory, "dist");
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

test.each(PACKAGES)("no file of $name imports itself by way of others", ({ directory }) => {
  const source = join(directory, "src");
  const importsOf = (file) =>
    [...readFileSync(file, "utf8").matchAll(/(?:from |import\()"(\.[^"]+)\.js"/g)].map(([, to]) =>
      join(dirname(file), `${to}.ts`),
    );
  const cleared = new Set();
  function circleFrom(path) {
    const file = path.at(-1);
    if (path.indexOf(file) < path.length - 1) return path.map((each) => relative(source, each));
    if (cleared.has(file)) return undefined;
    const circle = importsOf(file).reduce((found, next) => found ?? circleFrom([...path, next]), undefined);
    cleared.add(file);
    return circle;
  }
  const files = readdirSync(source, { recursive: true }).filter(
    (file) => file.endsWith(".ts") && !file.includes(".test."),
  );
  expect(files.map((file) => circleFrom([join(source, file)])).filter(Boolean)).toEqual([]);
});
