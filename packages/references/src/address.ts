// What a reference looks like, and where a call has any.

import { parseStoreUri } from "@toolpipe/core/internal";

const FILE_PREFIX = "toolpipe://file/";
const START = /^\s{0,100}toolpipe:\/\/(?:store|file)\//;
const AS_BASE64 = /[?&]as=base64$|(?<=\?)as=base64&/;

export type Reference = { asBase64: boolean } & (
  | { id: string; query: string | undefined }
  | { path: string }
);

/** The reference that a string is. One that goes on in other words is a text that speaks of an address. */
export function referenceIn(text: string): Reference | undefined {
  if (!START.test(text)) return undefined;
  const written = text.trim();
  const address = written.replace(AS_BASE64, "");
  const asBase64 = address !== written;
  // A path may have spaces, and a jq program line breaks too.
  if (address.startsWith(FILE_PREFIX))
    return /[\r\n]/.test(address) ? undefined : { path: address.slice(FILE_PREFIX.length - 1), asBase64 };
  const { id = "", part, query = part ? `part=${part}` : undefined } = parseStoreUri(address) ?? {};
  return /\s/.test(id) ? undefined : { id, query, asBase64 };
}

/** Each reference in a call's arguments, at any depth, with its text and the argument that it is in. */
export function referencesIn(args: unknown): { reference: Reference; text: string; argument: string }[] {
  const found = [];
  for (const [argument, given] of Object.entries(args ?? {})) {
    // A list, since the arguments may be nested too deep for recursion.
    const waiting: unknown[] = [given];
    while (waiting.length > 0) {
      const value = waiting.pop();
      const reference = typeof value === "string" && referenceIn(value);
      if (reference) found.push({ reference, text: value, argument });
      else if (typeof value === "object" && value !== null && !ArrayBuffer.isView(value))
        for (const member of Object.values(value)) waiting.push(member);
    }
  }
  return found;
}
