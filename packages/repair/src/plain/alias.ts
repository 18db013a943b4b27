// An alias stands for a name that a host or provider would refuse. It depends on that name alone, so that replicas
// and stored histories agree on it. That makes it a stored format: the same name has to give the same alias for good.
import { fingerprint } from "@toolpipe/core/internal";
import { asString } from "../draft.js";

const HASH_LENGTH = 8;

/** As much of a name as fits, in letters, digits, `_` and `-`, and a hash of all of it. */
export function aliasOf(name: string, maxLength: number): string {
  const hash = fingerprint(name, 0, name.length, name.length).toString(16).padStart(HASH_LENGTH, "0");
  const plain = name
    .normalize("NFKD")
    .replace(/\p{M}/gu, "")
    .replace(/[^\w-]+/g, "_")
    .replace(/^[_-]+|_$/g, "");
  const room = maxLength - HASH_LENGTH - 1;
  // Behind a server's prefix, it is the end that tells one tool from another.
  const half = Math.floor((room - 1) / 2);
  return `${plain.length > room ? `${plain.slice(0, half)}-${plain.slice(-half)}` : plain}_${hash}`;
}

/** A description, which also gives the server's own name if letters of that are missing from the alias. */
export function describedWithName(description: unknown, name: string, alias: string): unknown {
  const letters = (text: string): string => text.replace(/[^\p{L}\p{N}]/gu, "");
  if (letters(alias).startsWith(letters(name))) return description;
  return [asString(description), `[Its full name is ${JSON.stringify(name)}.]`].filter(Boolean).join(" ");
}
