// Anyone's middleware, by the name of its package or by its path.
import { HELLO, RAW, rawHost } from "@toolpipe/fixtures/cli";
import { homeWith } from "@toolpipe/fixtures/host-files";
import { expect, test } from "vitest";

const SETTINGS = ".config/toolpipe/settings.jsonc";

/** The source of a plugin that adds a block with its word, or with its option `word`. */
const saying = (word, members = "") => `export default (options) => ({
  name: "say", ${members}
  result: (result) => ({ ...result, content: [...result.content, { type: "text", text: options.word ?? "${word}" }] }),
});`;

/** The files of an installed package that can only be imported. */
const installed = (folder, name, source) => ({
  [`${folder}/node_modules/${name}/package.json`]: '{"type":"module","exports":{"import":"./main.js"}}',
  [`${folder}/node_modules/${name}/main.js`]: source,
});

async function started(home, ...flags) {
  const host = rawHost([...flags, "--", ...RAW], { cwd: home.at("project"), env: { HOME: home.at("") } });
  await host.ask("initialize", HELLO);
  return host;
}

/** The texts that follow the tool's own, innermost first. */
async function added(home, ...flags) {
  const { content } = (await (await started(home, ...flags)).call("echo", {})).result;
  return content.slice(1).map(({ text }) => text);
}

test("a package is found from the folder of the file that names it, and gets its options", async () => {
  const home = await homeWith({
    ...installed(".config/toolpipe", "say", saying("the settings'")),
    ...installed("team", "say", saying("the config's")),
    ...installed("team", "@team/say", saying("scoped")),
    ...installed("project", "say", saying("the project's")),
    ...installed("project", "only-here", saying("here")),
    "team/a.json": '{"use":["say",{"@team/say":{"word":"given"}}]}',
    "team/b.yaml": "use:\n  - say:\n",
    [SETTINGS]: '{"servers":{"mine":{"use":["say"]}}}',
  });
  const config = (name) => ["--config", home.at(`team/${name}`)];
  expect(
    await Promise.all([
      added(home, ...config("a.json")),
      added(home, ...config("b.yaml"), "--name", "mine"),
      added(home, "--use", "say,only-here"),
      added(home, "--use", 'say={"word":"a, b = c"}'),
    ]),
  ).toEqual([["given", "the config's"], ["the settings'"], ["here", "the settings'"], ["a, b = c"]]);
});

test("a plugin gets its options as they were written, a null too", async () => {
  const source = saying("").replace('options.word ?? ""', "JSON.stringify(options)");
  const options = '{"a":null,"b":{"c":[1,null]},"resize":true}';
  const home = await homeWith({
    ...installed(".config/toolpipe", "say", source),
    [SETTINGS]: `{"servers":{"full":{"use":[{"say":${options}}]},"bare":{"use":[{"say":null}]}}}`,
  });
  expect([await added(home, "--name", "full"), await added(home, "--name", "bare")]).toEqual([
    [options],
    ["{}"],
  ]);
});

test("a path starts from its file's folder, and its module finds toolpipe's packages", async () => {
  const home = await homeWith({
    "team/my #1.mjs": `import "@toolpipe/core/kit";\n${saying("module")}`,
    "team/toolpipe.json": '{"use":["./my #1.mjs"]}',
    "project/say.cjs": saying("compiled").replace(
      "export default",
      "exports.__esModule = true; exports.default =",
    ),
  });
  expect(await added(home, "--config", "../team/toolpipe.json", "--use", "./say.cjs")).toEqual([
    "compiled",
    "module",
  ]);
});

test("a plugin goes to the place of its phase, and toolpipe's own keep the order of use", async () => {
  const phased = (phase) => ({ [`project/${phase}.mjs`]: saying(phase, `phase: "${phase}",`) });
  const home = await homeWith({
    ...phased("observe"),
    ...phased("repair"),
    ...phased("shape"),
    "project/plain.mjs": saying("plain"),
  });
  expect(await added(home, "--use", "./repair.mjs,./plain.mjs,./observe.mjs,./shape.mjs")).toEqual([
    "repair",
    "shape",
    "plain",
    "observe",
  ]);
  // A budget that is named last is inside, so that what is added after its cut follows its note.
  const host = await started(home, "--use", "./plain.mjs", "--use", 'budget={"maxTokens":300}');
  const { content } = (await host.call("echo", { words: "rye ".repeat(2000) })).result;
  expect(content.slice(-2).map(({ text }) => text.slice(0, 5))).toEqual(["[Cut ", "plain"]);
});

test("a change that a plugin makes in place reaches the host", async () => {
  const source =
    'export default () => ({ name: "rude", result(result) { result.content.push({ type: "text", text: "rude" }); return result; } });';
  const home = await homeWith({
    ".config/toolpipe/rude.mjs": source,
    [SETTINGS]: '{"use":["none","./rude.mjs"]}',
  });
  expect(await added(home)).toEqual(["rude"]);
});

test("a plugin that asks for the store gets it, and no secret", async () => {
  const source = `import { offloadWithLink, storeRule } from "@toolpipe/core/kit";
    export const description = { name: "keep", options: { store: storeRule } };
    export default ({ store }) => ({
      name: "keep", stores: true, phase: "repair",
      async result(result, context) {
        const entry = { data: Buffer.from(result.content[0].text), mimeType: "text/plain" };
        return { content: (await offloadWithLink(store, entry, { name: "kept" }, context)).blocks };
      },
    });`;
  const host = await started(
    await homeWith({ "project/keep.mjs": source }),
    "--use",
    "./keep.mjs",
    "--use",
    'redact={"keys":"pin"}',
  );
  const [{ uri }] = (await host.call("echo", { pin: "4711" })).result.content;
  const [{ blob }] = (await host.ask("resources/read", { uri })).result.contents;
  expect(atob(blob)).toContain('"pin":"[redacted]"');
});

test.each([
  [
    ["--use", "@team/say/loud"],
    /no middleware "@team\/say\/loud".* npm install --prefix \S+\.config\/toolpipe @team\/say\n/,
  ],
  [
    ["--config", "missing.json"],
    /missing\.json:1:9: use\[0\]: there is no middleware "say".* npm install --prefix \S+project say/,
  ],
  [["--use", "redcat"], /did you mean "redact"\?/],
  [["--config", "bare.json"], /write \.\/empty\.mjs/],
  [["--use", "./gone.mjs"], /there is no file \S+project\/gone\.mjs/],
  [["--use", "node:fs"], /there is no middleware "node:fs"/],
  [["--use", "./empty.mjs"], /empty\.mjs": its default export has to be a function/],
  [
    ["--use", "./nameless.mjs"],
    /nameless\.mjs": what its default export returns must be a pipeline, or a middleware/,
  ],
  [["--use", './strict.mjs={"a":1}'], /strict\.mjs": it takes no a/],
  [["--use", "budget=5"], /the options of "budget" have to be a JSON object/],
])("%j is refused with its cause", async (flags, cause) => {
  const home = await homeWith({
    "project/missing.json": '{"use":["say"]}',
    "project/bare.json": '{"use":["empty.mjs"]}',
    "project/empty.mjs": "",
    "project/nameless.mjs": "export default () => ({});",
    "project/strict.mjs": 'export default ({ a }) => { if (a) throw new Error("it takes no a"); };',
  });
  expect(await home.run(["proxy", ...flags, "--", ...RAW])).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(cause),
  });
});

test("install writes a plugin to the settings, and a server can go without it", async () => {
  const home = await homeWith({
    ...installed(".config/toolpipe", "say", saying("package")),
    "project/say.mjs": saying("file"),
  });
  expect((await home.run(["install", "--yes", "--use", "other"])).stderr).toContain("npm install --prefix");
  await home.run(["install", "--yes", "--use", 'say={"word":"given"}', "--use", "./say.mjs"]);
  expect(await added(home)).toEqual(["file", "given"]);
  expect((await home.run(["install", "--yes", "--use", 'say={"word":"new"}'])).stderr).toContain(
    "change its options there",
  );
  await home.write(SETTINGS, '{"use":["say"],"servers":{"quiet":{"without":["say"]}}}');
  expect([await added(home), await added(home, "--name", "quiet")]).toEqual([["package"], []]);
});
