import { execFileSync } from "node:child_process";
import { mkdir, realpath, symlink, truncate, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { scratch } from "@toolpipe/fixtures/helpers";
import { referring } from "@toolpipe/fixtures/referring";
import { png } from "@toolpipe/fixtures/results";
import { references } from "@toolpipe/references";
import { memoryStore } from "@toolpipe/store";
import { expect, onTestFinished, test } from "vitest";

const base64 = (bytes) => Buffer.from(bytes).toString("base64");
const refused = (why) => ({ refusal: expect.stringMatching(new RegExp(`(?=.*did not run).*${why}`, "s")) });
const OUTSIDE = refused("no such file in the folders");

/** Gives what a tool gets for a path below a root, in which `open` is listed through a link. */
async function folders(files = {}, options = {}) {
  const root = await realpath(await scratch(onTestFinished));
  for (const folder of ["open/deep", "open-too", "closed/deep"])
    await mkdir(join(root, folder), { recursive: true });
  const all = { "open/a.txt": "Open.", "open-too/a.txt": "Secret.", "closed/a.txt": "Secret.", ...files };
  for (const [path, content] of Object.entries(all)) await writeFile(join(root, path), content);
  const links = {
    listed: "open",
    "open/out.txt": "closed/a.txt",
    "open/out": "closed/deep",
    "open/in.txt": "open/a.txt",
    "open/loop": "open/loop",
  };
  for (const [link, target] of Object.entries(links)) await symlink(join(root, target), join(root, link));
  const { pass } = await referring([
    references({ store: memoryStore(), folders: [join(root, "gone"), join(root, "listed")], ...options }),
  ]);
  return { root, read: (path) => pass(`toolpipe://file${root}/${path}`) };
}

test.each([
  ["open/a.txt", "Open."],
  ["listed/a.txt", "Open."],
  ["open/in.txt", "Open."],
  ["closed/../open/deep/../a.txt", "Open."],
  ["open/a.txt?as=base64", base64("Open.")],
  ["closed/a.txt", OUTSIDE],
  ["closed/none.txt", OUTSIDE],
  ["open/../closed/a.txt", OUTSIDE],
  ["open/%2e%2e/closed/a.txt", OUTSIDE],
  ["open/..%2Fclosed%2Fa.txt", OUTSIDE],
  ["open-too/a.txt", OUTSIDE],
  ["open/out.txt", OUTSIDE],
  ["open/out/../a.txt", OUTSIDE],
  ["open/loop", OUTSIDE],
  ["open/a.txt%00", OUTSIDE],
  ["open/a.txt?lines=1", refused("takes no query")],
  ["open", refused("is a folder")],
])("%s gives %j", async (path, given) => {
  expect(await (await folders()).read(path)).toEqual(given);
});

test.each([
  ["100% rye & more #1?.txt", "100% rye & more #1?.txt"],
  ["a%20b.txt", "a%20b.txt"],
  ["..brot für 😀.txt", encodeURIComponent("..brot für 😀.txt")],
])("the file %j is found as %j", async (name, written) => {
  const { read } = await folders({ [`open/${name}`]: "Found.", "open/a b.txt": "Another." });
  expect(await read(`open/${written}`)).toBe("Found.");
});

const UTF16 = Buffer.from("\ufeffRye", "utf16le");
const LATIN1 = Buffer.from("Brötchen", "latin1");

test.each([
  ["a text, with its mark and line ends", "\ufeffa\r\nö\n", "\ufeffa\r\nö\n"],
  ["nothing", "", ""],
  ["another reference", "toolpipe://store/a", "toolpipe://store/a"],
  ["a PNG", Buffer.from(png(1, 1, 500), "base64"), png(1, 1, 500)],
  ["a PDF in ASCII", "%PDF-1.4\n", base64("%PDF-1.4\n")],
  ["UTF-16", UTF16, base64(UTF16)],
  ["Latin-1", LATIN1, base64(LATIN1)],
])("a file with %s keeps its bytes", async (_, content, given) => {
  expect(await (await folders({ "open/b": content })).read("open/b")).toBe(given);
});

test("a file that is too large is refused unread, and a named pipe doesn't block", async () => {
  const { root, read } = await folders({ "open/huge": "" });
  await truncate(join(root, "open/huge"), 2 ** 33);
  execFileSync("mkfifo", [join(root, "open/pipe")]);
  expect([await read("open/huge"), await read("open/pipe")]).toEqual([
    refused("over the 10000000 bytes"),
    refused("no file"),
  ]);
});

test("there are no folders by default", async () => {
  expect(await (await folders({}, { folders: undefined })).read("open/a.txt")).toEqual(
    refused("lists no folder"),
  );
});

test.each([
  [{}, 'option "store" takes a store'],
  [{ store: memoryStore(), folders: "/tmp" }, "an array of paths"],
  [{ store: memoryStore(), folders: [""] }, "an array of paths"],
])("the options %j are refused", (options, why) => {
  expect(() => references(options)).toThrow(why);
});
