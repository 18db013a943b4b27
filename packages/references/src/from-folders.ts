// What a reference to a file stands for. Node's modules are asked for at run time, so that the package loads without them.

import { encodeBase64, tryOr } from "@toolpipe/core/internal";
import type { Reference } from "./address.js";
import { type Content, type Refusal, textOrBase64, tooLarge } from "./content.js";

const files = () => process.getBuiltinModule("node:fs/promises");
const paths = () => process.getBuiltinModule("node:path");

export function absolute(folder: string): string {
  return paths().resolve(folder);
}

export async function fromFolders(
  { path: written, asBase64 }: Extract<Reference, { path: string }>,
  { folders, maxBytes }: { folders: string[]; maxBytes: number },
): Promise<Content | Refusal> {
  if (folders.length === 0)
    return {
      refusal: 'No files can be passed: the option "folders" of references lists no folder.',
      isUnknown: true,
    };
  // A model writes a path as it is, and a program encodes it.
  const path =
    (await realPathIn(folders, written)) ??
    (await realPathIn(
      folders,
      tryOr(() => decodeURIComponent(written), written),
    ));
  if (path === undefined) {
    // One message serves both cases, so that it doesn't tell what exists outside.
    const hint = written.includes("?") ? " A file takes no query but ?as=base64." : "";
    return {
      refusal: `There is no such file in the folders that may be read: ${folders.join(", ")}.${hint}`,
      isUnknown: true,
    };
  }
  try {
    const bytes = await bytesOf(path, maxBytes);
    if ("refusal" in bytes) return bytes;
    return { text: asBase64 ? encodeBase64(bytes) : textOrBase64(bytes) };
  } catch (error) {
    return { refusal: `That file can't be read (${(error as NodeJS.ErrnoException).code}).` };
  }
}

/** A path with its links and `..` resolved, if it then is in one of the folders. */
async function realPathIn(folders: string[], written: string): Promise<string | undefined> {
  const path = paths().sep === "\\" ? onWindows(written, folders) : written;
  const real = (each: string): Promise<string | undefined> =>
    files()
      .realpath(each)
      .catch(() => undefined);
  const [file, ...roots] = path === undefined ? [] : await Promise.all([path, ...folders].map(real));
  return file !== undefined && roots.some((root) => root !== undefined && isIn(root, file))
    ? file
    : undefined;
}

/** To look at a path on another machine is to log in there, so such a path has to be in a folder as it is written. */
function onWindows(written: string, folders: string[]): string | undefined {
  if (/^\/+[a-z]:[\\/]/i.test(written)) return written.replace(/^\/+/, "");
  const remote = written.replace(/^[\\/]+/, "\\\\");
  return folders.some((folder) => isIn(folder, remote)) ? remote : undefined;
}

function isIn(folder: string, path: string): boolean {
  const { relative, isAbsolute, sep } = paths();
  const way = relative(folder, path);
  return !isAbsolute(way) && way.split(sep)[0] !== "..";
}

async function bytesOf(path: string, maxBytes: number): Promise<Uint8Array | Refusal> {
  // These flags keep a link that has taken the file's place from being followed, and a named pipe from blocking.
  const { O_RDONLY, O_NOFOLLOW = 0, O_NONBLOCK = 0 } = files().constants;
  const file = await files().open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
  try {
    const facts = await file.stat();
    if (!facts.isFile()) return { refusal: "That path is a folder, or something else that is no file." };
    return facts.size > maxBytes ? tooLarge(maxBytes) : await file.readFile();
  } finally {
    await file.close();
  }
}
