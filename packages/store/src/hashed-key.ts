import { createHash } from "node:crypto";

/** 64 hexadecimal digits: no text of a caller's becomes a path, and a listing of the folder or bucket gives no id away. */
export function hashedKey(id: string): string {
  return createHash("sha256").update(id).digest("hex");
}
