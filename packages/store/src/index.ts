export { type FileStoreOptions, fileStore } from "./file.js";
export { type MemoryStoreOptions, memoryStore } from "./memory.js";
