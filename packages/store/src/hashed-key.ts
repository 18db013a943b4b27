/**
 * The SHA-256 of an entry's id, as 64 hexadecimal digits. Files and S3 objects are named by this hash, so
 * that no text from a caller becomes a path, and a listing of the folder or bucket reveals no id.
 */
export function hashedKey(id: string): string {
  // `node:crypto` takes a megabyte of memory, so it is loaded only when a process needs a hash.
  return process.getBuiltinModule("node:crypto").createHash("sha256").update(id).digest("hex");
}
