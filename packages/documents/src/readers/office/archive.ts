// An Office file is a zip archive of XML parts, which refer to each other by relationships: ECMA-376, part 2.
import { tryOr } from "@toolpipe/core/internal";
import { unzipSync, zipSync } from "fflate";
import { Unreadable } from "../../reading.js";
import { type Element, parseXml, writeXml } from "./xml.js";

const XML = /\.(?:xml|rels)$|^mimetype$/i;

export interface Relationship {
  id: string | undefined;
  /** The last word of its type, such as "worksheet". */
  type: string | undefined;
  path: string;
}

/** Programs differ in the case of a part's name, and in its slashes. */
const keyOf = (path: string): string => path.replaceAll("\\", "/").replace(/^\//, "").toLowerCase();

export class Archive {
  readonly #bytes: Uint8Array;
  readonly #keys: string[] = [];
  #size = 0;
  readonly #maxBytes: number;
  #unpacked: Map<string, [name: string, data: Uint8Array]> | undefined;

  /** Throws if the bytes are no zip archive. Nothing is unpacked until a part is asked for. */
  constructor(bytes: Uint8Array, maxBytes: number) {
    [this.#bytes, this.#maxBytes] = [bytes, maxBytes];
    unzipSync(bytes, {
      filter: ({ name, originalSize }) => {
        this.#keys.push(keyOf(name));
        if (XML.test(name)) this.#size += originalSize;
        return false;
      },
    });
  }

  /** Whether any file in it has such a name, in lower case. */
  has(name: RegExp): boolean {
    return this.#keys.some((key) => name.test(key));
  }

  get #parts(): Map<string, [name: string, data: Uint8Array]> {
    if (this.#size > this.#maxBytes)
      throw new Unreadable({
        failure: `it unpacks to ${this.#size} bytes, over the limit of ${this.#maxBytes}`,
      });
    // An entry is unpacked to no more than the size that it claims.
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

  tree(path: string | undefined): Element | undefined {
    const part = this.part(path);
    return part?.length ? parseXml(part) : undefined;
  }

  replace(path: string, root: Element): void {
    const entry = this.#parts.get(keyOf(path));
    if (entry) entry[1] = writeXml(root);
  }

  /** What a part refers to. The path "" stands for the archive itself. */
  relationships(path: string): Relationship[] {
    const listed = this.tree(path.replace(/[^/]*$/, "_rels/$&.rels"))?.elements ?? [];
    return listed.map((each) => {
      const target = each.get("Target")?.replaceAll("\\", "/") ?? "";
      const resolve = (): string => decodeURIComponent(new URL(target, `file:///${path}`).pathname.slice(1));
      return { id: each.get("Id"), type: each.get("Type")?.split("/").at(-1), path: tryOr(resolve, target) };
    });
  }

  /** A new archive of the XML parts alone, for a library that would trust the sizes in the original. */
  zip(): Uint8Array {
    return zipSync(Object.fromEntries(this.#parts.values()), { level: 0 });
  }
}

export const pathOf = (relationships: Relationship[], type: string): string | undefined =>
  relationships.find((each) => each.type === type)?.path;
