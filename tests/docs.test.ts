// The manual's programs run, its links lead somewhere, and it stays short.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { ROOT } from "@toolpipe/fixtures/helpers";
import Slugger from "github-slugger";
import MarkdownIt from "markdown-it";
import { expect, test } from "vitest";
import { testPrograms } from "./programs-in-docs.js";

const inside = (folder, name) => readdirSync(join(ROOT, folder)).map((entry) => join(folder, entry, name));
const DOCS = inside("docs", "").filter((file) => file.endsWith(".md"));
const READMES = inside("packages", "README.md");
const MANUAL = ["README.md", ...DOCS, ...READMES];
const PAGES = [...MANUAL, "CONTRIBUTING.md", "examples/README.md"];

const read = (page) => readFileSync(join(ROOT, page), "utf8");
const tokensOf = (page) => new MarkdownIt().parse(read(page), {});
const wordsIn = (pages) => pages.map(read).join(" ").match(/\S+/g).length;

const linksIn = (page) =>
  tokensOf(page)
    .flatMap(({ children }) => children ?? [])
    .flatMap((token) => token.attrGet("href") ?? token.attrGet("src") ?? []);

/** The fragments that GitHub and npm give to a page's headings. */
function anchorsOf(page) {
  const slugger = new Slugger();
  return tokensOf(page)
    .filter((_, index, tokens) => tokens[index - 1]?.type === "heading_open")
    .map(({ children }) => slugger.slug(children.map(({ content }) => content).join("")));
}

/** Tests run without a network, so an address on the web is checked only for its form. */
function leadsSomewhere(link, page) {
  if (URL.canParse(link)) return link.startsWith("https://");
  const [path, anchor] = link.split("#");
  const target = path ? join(dirname(page), path) : page;
  return existsSync(join(ROOT, target)) && (anchor === undefined || anchorsOf(target).includes(anchor));
}

testPrograms("docs", PAGES);

test.each(PAGES)("every link in %s leads to a file and a heading that exist", (page) => {
  expect(linksIn(page).filter((link) => !leadsSomewhere(link, page))).toEqual([]);
});

test.each(READMES)("%s links to no file, since those links would not work on npm", (page) => {
  expect(linksIn(page).filter((link) => !/^(?:https:|#)/.test(link))).toEqual([]);
});

test("the README links to every page of the manual", () => {
  const linked = linksIn("README.md").map((link) => link.split("#")[0]);
  expect([...DOCS, ...READMES].filter((page) => !linked.includes(page))).toEqual([]);
});

test("the pages that the source and the READMEs name exist", () => {
  const sources = inside("packages", "src").flatMap((folder) =>
    readdirSync(join(ROOT, folder), { recursive: true })
      .filter((file) => /(?<!\.test)\.ts$/.test(file))
      .map((file) => join(folder, file)),
  );
  const named = [...sources, ...READMES].flatMap(
    (file) => read(file).match(/(?<!\/)docs\/[\w-]+\.md/g) ?? [],
  );
  expect(named).not.toEqual([]);
  expect(named.filter((page) => !DOCS.includes(page))).toEqual([]);
});

test("the README has at most 1,000 words, and the manual 30,000", () => {
  expect(wordsIn(["README.md"])).toBeLessThanOrEqual(1000);
  expect(wordsIn(MANUAL)).toBeLessThanOrEqual(30_000);
});
