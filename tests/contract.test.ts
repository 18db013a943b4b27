// Checks the architectural rules that keep core small, and keep the contract between stages in one place.
import { cpSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { annotationPreserver } from "@toolpipe/annotation-preserver";
import { budget } from "@toolpipe/budget";
import * as core from "@toolpipe/core";
import { forward } from "@toolpipe/core/internal";
import { metaTools } from "@toolpipe/envelope";
import { ROOT, scratch } from "@toolpipe/fixtures/helpers";
import { PACKAGES } from "@toolpipe/fixtures/packages";
import { base64Of, photo } from "@toolpipe/fixtures/pictures";
import { image, text } from "@toolpipe/fixtures/results";
import { forHost } from "@toolpipe/hosts";
import { resize } from "@toolpipe/media-gate/sharp";
import { memoryStore } from "@toolpipe/store";
import { describe, expect, onTestFinished, test } from "vitest";

const read = (file) => readFileSync(join(ROOT, file), "utf8");
const sourcesOf = (folder) =>
  readdirSync(join(ROOT, "packages", folder, "src"), { recursive: true })
    .filter((file) => /\.c?ts$/.test(file) && !file.includes(".test."))
    .map((file) => ({ file, code: read(join("packages", folder, "src", file)) }));

test("each of core's folders imports only from those that the architecture has above it", () => {
  const table = read("docs/architecture.md").split("## Core")[1].split("\n## ")[0];
  const layers = [...table.matchAll(/^\| `(\w+)\/`/gm)].map(([, folder]) => folder);
  // The files directly in `src`, and the checks for middleware authors in `testing`, may import from any
  // layer.
  const layerOf = (file) =>
    dirname(file) === "." || file.startsWith("testing") ? Infinity : layers.indexOf(dirname(file));
  const imports = sourcesOf("core").flatMap(({ file, code }) =>
    [...code.matchAll(/from "(\.[^"]+)"/g)].map(([, to]) => [file, join(dirname(file), to)]),
  );
  expect(imports.length).toBeGreaterThan(100);
  expect(imports.filter(([from, to]) => layerOf(from) < layerOf(to) || layerOf(to) < 0)).toEqual([]);
});

test("no key or symbol of toolpipe's is spelled outside the file of marks", () => {
  const spelled = PACKAGES.flatMap(({ folder }) =>
    sourcesOf(folder)
      .filter(({ code }) =>
        /Symbol\.for\(|"toolpipe\/[a-z-]+"/.test(code.replace(/^\s*(?:\/\/|\/?\*).*/gm, "")),
      )
      .map(({ file }) => join(folder, file)),
  );
  expect(spelled).toEqual(["core/contract/marks.ts"]);
});

test("the kit exports what its page shows, and no more than 60 names", async () => {
  const names = Object.keys(await import("@toolpipe/core/kit"));
  const shown = [...read("docs/kit.md").matchAll(/^\| (`.*?) \|/gm)].flatMap(([, cell]) =>
    [...cell.matchAll(/`(\w+)/g)].map(([, name]) => name),
  );
  expect(names.toSorted()).toEqual([...new Set(shown)].toSorted());
  expect(names.length).toBeLessThanOrEqual(60);
});

test.each(["structured-merger", "meta-forwarder", "annotation-preserver"])(
  "%s needs only core and the kit",
  (folder) => {
    const imported = sourcesOf(folder).flatMap(({ code }) => code.match(/(?<=from ")@toolpipe[^"]*/g) ?? []);
    expect(new Set(imported)).toEqual(new Set(["@toolpipe/core", "@toolpipe/core/kit"]));
  },
);

test("each changeset names one package", () => {
  const heads = readdirSync(join(ROOT, ".changeset"))
    .filter((file) => file.endsWith(".md"))
    .map((file) => [file, read(join(".changeset", file)).split("---")[1].trim()]);
  expect(heads.filter(([, head]) => head.includes("\n"))).toEqual([]);
});

test("a stage that stands for another has every member that a middleware can have", () => {
  const declared = /^export interface Middleware \{$(.*?)^\}/ms.exec(
    read("packages/core/src/contract/middleware.ts"),
  )[1];
  const members = [...declared.matchAll(/^ {2}(\w+)\??([(:])/gm)];
  const values = { name: "all", phase: "read", stores: true, servesResources: true };
  const stage = Object.fromEntries(
    members.map(([, key, sign]) => [key, sign === "(" ? () => key : values[key]]),
  );
  expect(members.length).toBeGreaterThan(9);
  const forwarded = forward([stage]);
  expect(Object.values(stage)).not.toContain(undefined);
  for (const [, key, sign] of members)
    expect(sign === "(" ? forwarded[key]() : forwarded[key]).toBe(values[key] ?? key);
});

describe("with a second copy of core", () => {
  /**
   * Copies core and the media gate, and imports these entry points from the copy, as a plugin with its own
   * packages would.
   */
  async function fromCopy(...entries) {
    const modules = join(await scratch(onTestFinished, join(ROOT, ".tmp")), "node_modules/@toolpipe");
    for (const folder of ["core", "media-gate"])
      for (const part of ["dist/joined", "package.json"])
        cpSync(join(ROOT, "packages", folder, part), join(modules, folder, part), { recursive: true });
    const loaded = await Promise.all(
      entries.map((entry) => import(pathToFileURL(join(modules, entry)).href)),
    );
    return Object.assign({}, ...loaded);
  }

  test("a block that it adds gets no other's annotations, and it shares the pipeline's listing", async () => {
    const kit = await fromCopy("core/dist/joined/kit.js");
    expect(kit.addedText).not.toBe((await import("@toolpipe/core/kit")).addedText);
    const swap = {
      name: "swap",
      result: async (_, context) => ({
        content: [kit.addedText([...(await kit.knownTools(context)).keys()].join())],
      }),
    };
    const sent = { content: [text("For the user", { annotations: { audience: ["user"] } })] };
    const tools = [{ name: "t", inputSchema: { type: "object" } }];
    expect(
      await core.pipeline([annotationPreserver(), swap]).run({ name: "t" }, () => sent, { tools }),
    ).toEqual({ content: [text("t")] });
  });

  test("its gate makes the tiles that this copy's budget is asked for", async () => {
    const { mediaGate } = await fromCopy("media-gate/dist/joined/index.js");
    const store = memoryStore();
    const pipe = core.pipeline([
      budget({ maxTokens: 1000, store }),
      mediaGate({ maxDimension: 200, resize, store }),
    ]);
    const sent = { content: [image(await base64Of((await photo(600, 300)).png()))] };
    const { content } = await pipe.run({ name: "shot" }, () => sent);
    const args = JSON.parse(/read_result (\{.*?\})/.exec(content[1].text)[1]);
    const tile = await pipe.run({ name: "read_result", arguments: args }, () => sent);
    expect([tile.content[0].type, tile.content[1].text]).toEqual([
      "image",
      expect.stringContaining("[Tile 1 of"),
    ]);
  });
});

test.each([undefined, "claude-desktop"])(
  "forHost(%s) forwards the hooks by which tiles are offered and made",
  async (host) => {
    const pipe = forHost(host, { resize, profiles: { "claude-desktop": { maxDimension: 200 } } });
    const sent = { content: [image(await base64Of((await photo(600, 300)).png()))] };
    const run = (call) => pipe.run(call, () => sent, { clientInfo: { name: "claude-ai", version: "1" } });
    const [, args] = /read_result (\{.*?\})/.exec((await run({ name: "shot" })).content[1].text);
    expect((await run({ name: "read_result", arguments: JSON.parse(args) })).content[1].text).toContain(
      "[Tile 1 of",
    );
  },
);

test("through call_tool, the map of a cut result comes once, and the envelope still says how to read on", async () => {
  const pipe = core.pipeline([metaTools(), budget({ maxTokens: 1000, store: memoryStore() })]);
  const sent = { content: [text(JSON.stringify(Array.from({ length: 3000 }, (_, id) => ({ id }))))] };
  const tools = [{ name: "rows", inputSchema: { type: "object" } }];
  const { content } = await pipe.run({ name: "call_tool", arguments: { name: "rows" } }, () => sent, {
    tools,
  });
  expect(
    content.map(({ text }) => [text.includes("Go on with read_result"), text.includes("Map of")]),
  ).toEqual([
    [true, false],
    [true, true],
  ]);
});
