// Loads jq with a chosen memory limit. jq-wasm's module declares 16 MiB of memory that may grow to 256 MiB,
// and its loader has no option for more. But the loader accepts the module's bytes, so the declared size is
// patched in those. Memory that jq never touches costs nothing.
import { type Jq, loadJq } from "jq-wasm";

/** The members of Node's `process` that this file uses. */
interface JqLoaderProcess {
  getBuiltinModule(name: "node:fs"): {
    readFileSync(path: URL): Uint8Array & { indexOf(bytes: Uint8Array): number };
  };
  getBuiltinModule(name: "node:os"): { totalmem(): number };
  /** The memory limit of the process's container, if it has one. */
  constrainedMemory?(): number | undefined;
}

const { process } = globalThis as unknown as { process: JqLoaderProcess };

const PAGE_BYTES = 2 ** 16;
const DECLARED_BYTES = 2 ** 28;
/**
 * The bytes of the memory section in the pinned version of the module:
 * https://webassembly.github.io/spec/core/binary/modules.html#memory-section
 */
const DECLARED_SECTION = Uint8Array.of(5, 6, 1, 1, 0x80, 0x02, 0x80, 0x20);

let loaded: { pages: number; engine: Jq } | undefined;

/**
 * Returns a jq engine with `maxBytes` of memory, but no more than half of the machine's or the container's
 * memory (or 256 MiB, if that is more). The engine is reused while the size stays the same.
 */
export async function jqWith(maxBytes: number): Promise<Jq> {
  const machine = Math.min(
    process.constrainedMemory?.() || Infinity,
    process.getBuiltinModule("node:os").totalmem(),
  );
  const pages = Math.floor(Math.min(maxBytes, Math.max(machine / 2, DECLARED_BYTES)) / PAGE_BYTES);
  if (loaded?.pages !== pages) loaded = { pages, engine: await loadJq({ wasmBinary: moduleWith(pages) }) };
  return loaded.engine;
}

/** Returns the bytes of jq's WebAssembly module, with its memory set to this many pages. */
function moduleWith(pages: number): Uint8Array {
  const file = new URL(
    (import.meta as unknown as { resolve(id: string): string }).resolve("jq-wasm/jq.wasm"),
  );
  const bytes = process.getBuiltinModule("node:fs").readFileSync(file);
  const at = bytes.indexOf(DECLARED_SECTION);
  if (at < 0) throw new Error("This is not the version of jq-wasm that toolpipe needs");
  // The loader refuses to grow memory past the originally declared size, so the memory starts at its full
  // size. The section is its id, its length, one memory, a flag for "has a maximum", and then the minimum and
  // the maximum in LEB128.
  const size = [(pages & 0x7f) | 0x80, ((pages >> 7) & 0x7f) | 0x80, pages >> 14];
  const section = [5, 8, 1, 1, ...size, ...size];
  const module = new Uint8Array(bytes.length - DECLARED_SECTION.length + section.length);
  module.set(bytes.subarray(0, at));
  module.set(section, at);
  module.set(bytes.subarray(at + DECLARED_SECTION.length), at + section.length);
  return module;
}
