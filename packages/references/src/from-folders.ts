// Resolves a `toolpipe://file/` reference to the file's content, if the file is in one of the allowed
// folders. Node's modules are loaded on first use, so that the package also loads on runtimes without them.

import { encodeBase64, tryOr } from "@toolpipe/core/internal";
import type { ParsedReference } from "./address.js";
import { type ReferenceContent, type ReferenceRefusal, textOrBase64, tooLarge } from "./content.js";

const files = () => process.getBuiltinModule("node:fs/promises");
const paths = () => process.getBuiltinModule("node:path");

export function toAbsolutePath(folder: string): string {
  return paths().resolve(folder);
}

/** Reads the file that a reference names, as text if it is UTF-8 and as base64 otherwise, or says why not. */
export async function fromFolders(
  { path: written, asBase64 }: Extract<ParsedReference, { path: string }>,
  { folders, maxBytes }: { folders: string[]; maxBytes: number },
): Promise<ReferenceContent | ReferenceRefusal> {
  if (folders.length === 0)
    return {
      refusal: 'No files can be passed: the option "folders" of references lists no folder.',
      isUnknown: true,
    };
  // A model writes a path literally, whereas a program percent-encodes it, so both readings are tried.
  const path =
    (await realPathIn(folders, written)) ??
    (await realPathIn(
      folders,
      tryOr(() => decodeURIComponent(written), written),
    ));
  if (path === undefined) {
    // A missing file and a file outside the folders get the same message, so that a caller can't learn which
    // files exist outside.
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

/**
 * Resolves the symbolic links and `..` in a path. Returns `undefined` unless it then exists in one of the
 * folders.
 */
async function realPathIn(folders: string[], written: string): Promise<string | undefined> {
  const path = paths().sep === "\\" ? toWindowsPath(written, folders) : written;
  const real = (each: string): Promise<string | undefined> =>
    files()
      .realpath(each)
      .catch(() => undefined);
  const [file, ...roots] = path === undefined ? [] : await Promise.all([path, ...folders].map(real));
  return file !== undefined && roots.some((root) => root !== undefined && isIn(root, file))
    ? file
    : undefined;
}

/**
 * Converts a reference's path to a Windows drive path or UNC path. Merely resolving a UNC path makes Windows
 * log in to that machine, so such a path is accepted only if it is in one of the folders as it is written.
 */
function toWindowsPath(written: string, folders: string[]): string | undefined {
  if (/^\/+[a-z]:[\\/]/i.test(written)) return written.replace(/^\/+/, "");
  const remote = written.replace(/^[\\/]+/, "\\\\");
  return folders.some((folder) => isIn(folder, remote)) ? remote : undefined;
}

function isIn(folder: string, path: string): boolean {
  const { relative, isAbsolute, sep } = paths();
  const relativePath = relative(folder, path);
  return !isAbsolute(relativePath) && relativePath.split(sep)[0] !== "..";
}

async function bytesOf(path: string, maxBytes: number): Promise<Uint8Array | ReferenceRefusal> {
  // O_NOFOLLOW refuses a symbolic link that has replaced the file since its path was checked. O_NONBLOCK
  // keeps a named pipe from blocking the call.
  const { O_RDONLY, O_NOFOLLOW = 0, O_NONBLOCK = 0 } = files().constants;
  const file = await files().open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
  try {
    const stats = await file.stat();
    if (!stats.isFile()) return { refusal: "That path is a folder, or something else that is no file." };
    return stats.size > maxBytes ? tooLarge(maxBytes) : await file.readFile();
  } finally {
    await file.close();
  }
}
