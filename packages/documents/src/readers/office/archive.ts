// Opens an Office file, which is a zip archive. The files inside it are called parts, and they refer to each
// other through relationships (ECMA-376, part 2). Only the XML parts are unpacked.
import { tryOr } from "@toolpipe/core/internal";
import { unzipSync, zipSync } from "fflate";
import { UnreadableFileError } from "../../jobs.js";
import { type OfficeElement, parseXml, writeXml } from "./xml.js";

/** Matches the XML parts, and the file `mimetype`, which names an OpenDocument file's format. */
const XML = /\.(?:xml|rels)$|^mimetype$/i;

/** A reference from one part to another. */
export interface Relationship {
  id: string | undefined;
  /** The last segment of the relationship's type URI, such as "worksheet". */
  type: string | undefined;
  path: string;
}

/** Normalises a part's path for look-up, since programs differ in its letter case and its slashes. */
const keyOf = (path: string): string => path.replaceAll("\\", "/").replace(/^\//, "").toLowerCase();

export class OfficeArchive {
  readonly #bytes: Uint8Array;
  readonly #keys: string[] = [];
  #xmlBytes = 0;
  readonly #maxBytes: number;
  #unpacked: Map<string, [name: string, data: Uint8Array]> | undefined;

  /**
   * Lists the archive, and throws if the bytes are not a zip file. Nothing is unpacked until a part is first
   * requested. `maxBytes` limits the total unpacked size of the XML parts.
   */
  constructor(bytes: Uint8Array, maxBytes: number) {
    [this.#bytes, this.#maxBytes] = [bytes, maxBytes];
    unzipSync(bytes, {
      filter: ({ name, originalSize }) => {
        this.#keys.push(keyOf(name));
        if (XML.test(name)) this.#xmlBytes += originalSize;
        return false;
      },
    });
  }

  /** Whether any file's path matches. Paths are in lower case. */
  has(pattern: RegExp): boolean {
    return this.#keys.some((key) => pattern.test(key));
  }

  get #parts(): Map<string, [name: string, data: Uint8Array]> {
    if (this.#xmlBytes > this.#maxBytes)
      throw new UnreadableFileError({
        failure: `it unpacks to ${this.#xmlBytes} bytes, over the limit of ${this.#maxBytes}`,
      });
    // The check above also stops a zip bomb, because fflate unpacks no more of a file than its declared size.
    this.#unpacked ??= new Map(
      Object.entries(unzipSync(this.#bytes, { filter: ({ name }) => XML.test(name) })).map(([name, data]) => [
        keyOf(name),
        [name.replaceAll("\\", "/"), data],
      ]),
    );
    return this.#unpacked;
  }

  part(path: string | undefined): Uint8Array | undefined {
    return path === undefined ? undefined : this.#parts.get(keyOf(path))?.[1];
  }

  tree(path: string | undefined): OfficeElement | undefined {
    const part = this.part(path);
    return part?.length ? parseXml(part) : undefined;
  }

  /** Replaces the content of an existing part, for a later `zip`. */
  replace(path: string, root: OfficeElement): void {
    const entry = this.#parts.get(keyOf(path));
    if (entry) entry[1] = writeXml(root);
  }

  /**
   * The relationships of the part at `path`, with their targets resolved. The path "" gives those of the
   * archive itself.
   */
  relationships(path: string): Relationship[] {
    // The relationships of `dir/name` are in the part `dir/_rels/name.rels`.
    const listed = this.tree(path.replace(/[^/]*$/, "_rels/$&.rels"))?.elements ?? [];
    return listed.map((each) => {
      const target = each.get("Target")?.replaceAll("\\", "/") ?? "";
      const resolve = (): string => decodeURIComponent(new URL(target, `file:///${path}`).pathname.slice(1));
      return { id: each.get("Id"), type: each.get("Type")?.split("/").at(-1), path: tryOr(resolve, target) };
    });
  }

  /**
   * Builds a new archive of only the XML parts, with any replacements. anydoc, the library that converts
   * Office files to text, gets this archive. The original's declared sizes may be false, and only fflate is
   * known to stay within them.
   */
  zip(): Uint8Array {
    return zipSync(Object.fromEntries(this.#parts.values()), { level: 0 });
  }
}

/** The path of the first related part of this type. */
export const pathOf = (relationships: Relationship[], type: string): string | undefined =>
  relationships.find((each) => each.type === type)?.path;
