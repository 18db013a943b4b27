// The entry point of `@toolpipe/store` in a bundle for Cloudflare Workers or a browser, where `fileStore` and
// `cacheStore` throw. Those runtimes have no folder that outlasts a request, and a single import of Node's
// file modules would keep the whole bundle from loading.

export { memoryStore } from "./memory.js";

export const fileStore = (): never => throwUnsupported("fileStore");
export const cacheStore = (): never => throwUnsupported("cacheStore");

function throwUnsupported(name: string): never {
  throw new Error(
    `${name}: this bundle was made for a runtime with no file system. Use memoryStore(), or a store of your own.`,
  );
}
