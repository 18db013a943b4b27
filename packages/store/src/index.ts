// `@toolpipe/store`: where middleware keeps what doesn't fit in a tool result, such as the whole of a long
// text or a withheld image, so that a model can read it later and nothing is lost. There are stores in
// memory, in a folder and in S3 (`@toolpipe/store/s3`). store.ts has the logic that they all share.

export { type CacheStoreOptions, cacheStore, type FileStoreOptions, fileStore } from "./file.js";
export { type MemoryStoreOptions, memoryStore } from "./memory.js";
