export { type CacheStoreOptions, cacheStore, type FileStoreOptions, fileStore } from "./file.js";
export { type MemoryStoreOptions, memoryStore } from "./memory.js";
