// An alias replaces a tool or argument name that a host or a model provider would refuse. It depends only on
// the name and the length limit, so that replicas of a server and stored conversations agree on it. That
// makes it a stored format: the same name must give the same alias in every release.

import { fingerprint } from "@toolpipe/core/internal";
import { asString } from "../draft.js";

const HASH_LENGTH = 8;

/**
 * Makes an alias of at most `maxLength` characters: the name reduced to letters, digits, `_` and `-`,
 * followed by a hash of the whole name. For example, `orchard.trees` becomes `orchard_trees_29159f73`.
 */
export function aliasOf(name: string, maxLength: number): string {
  const hash = fingerprint(name, 0, name.length, name.length).toString(16).padStart(HASH_LENGTH, "0");
  const plain = name
    .normalize("NFKD")
    .replace(/\p{M}/gu, "")
    .replace(/[^\w-]+/g, "_")
    .replace(/^[_-]+|_$/g, "");
  const room = maxLength - HASH_LENGTH - 1;
  // A long name loses its middle. Tools often share a server's prefix, so it is the end that distinguishes
  // them.
  const half = Math.floor((room - 1) / 2);
  return `${plain.length > room ? `${plain.slice(0, half)}-${plain.slice(-half)}` : plain}_${hash}`;
}

/** Appends the original name to a description if the alias has lost some of the name's letters or digits. */
export function describedWithName(description: unknown, name: string, alias: string): unknown {
  const letters = (text: string): string => text.replace(/[^\p{L}\p{N}]/gu, "");
  if (letters(alias).startsWith(letters(name))) return description;
  return [asString(description), `[Its full name is ${JSON.stringify(name)}.]`].filter(Boolean).join(" ");
}
