// Parses references, and finds them in a call's arguments. A reference is a string that is nothing but the
// address of a store entry (`toolpipe://store/ID`, with an optional query) or of a file
// (`toolpipe://file/ABSOLUTE/PATH`). Either may have `as=base64` in its query.

import { parseStoreUri } from "@toolpipe/core/internal";

const FILE_PREFIX = "toolpipe://file/";
const START = /^\s{0,100}toolpipe:\/\/(?:store|file)\//;
const AS_BASE64 = /[?&]as=base64$|(?<=\?)as=base64&/;

/** A parsed reference: either the id of a store entry with an optional query, or the path of a file. */
export type ParsedReference = { asBase64: boolean } & (
  | { id: string; query: string | undefined }
  | { path: string }
);

/**
 * Parses a string as a reference. Returns `undefined` for other strings, such as a sentence that only starts
 * with an address.
 */
export function parseReference(text: string): ParsedReference | undefined {
  if (!START.test(text)) return undefined;
  const written = text.trim();
  const address = written.replace(AS_BASE64, "");
  const asBase64 = address !== written;
  // A path may contain spaces but no line breaks. A query may contain both, since a jq program can. An id may
  // contain neither.
  if (address.startsWith(FILE_PREFIX))
    return /[\r\n]/.test(address) ? undefined : { path: address.slice(FILE_PREFIX.length - 1), asBase64 };
  // An address that names a part of an entry is treated as the query `part=…`.
  const { id = "", part, query = part ? `part=${part}` : undefined } = parseStoreUri(address) ?? {};
  return /\s/.test(id) ? undefined : { id, query, asBase64 };
}

/**
 * Finds the references in a call's arguments, at any depth. Each comes with the string as it was written
 * (`text`) and the name of the top-level argument that contains it.
 */
export function referencesIn(
  args: unknown,
): { reference: ParsedReference; text: string; argument: string }[] {
  const found = [];
  for (const [argument, given] of Object.entries(args ?? {})) {
    // An explicit stack, since the arguments may be nested too deeply for recursion.
    const stack: unknown[] = [given];
    while (stack.length > 0) {
      const value = stack.pop();
      const reference = typeof value === "string" && parseReference(value);
      if (reference) found.push({ reference, text: value, argument });
      else if (typeof value === "object" && value !== null && !ArrayBuffer.isView(value))
        for (const member of Object.values(value)) stack.push(member);
    }
  }
  return found;
}
