// Writes the jq paths and filters that maps and search results show.

const IDENTIFIER = /^[A-Za-z_]\w*$/;

/** Extends a jq path by a key or an index. With `undefined` it appends `[]`, which selects every member. */
export function memberPath(path: string, member: string | number | undefined): string {
  if (typeof member === "string" && IDENTIFIER.test(member))
    return path === "." ? `.${member}` : `${path}.${member}`;
  return `${path}[${JSON.stringify(member) ?? ""}]`;
}

/** Writes a key for use in jq's `{…}`, in quotes unless it is an identifier. */
export function keyInBraces(key: string): string {
  return IDENTIFIER.test(key) ? key : JSON.stringify(key);
}

/** Writes a jq program that applies a filter to the value at a path. */
export function piped(path: string, filter: string): string {
  return path === "." ? filter : `${path} | ${filter}`;
}

/** Whether a field of this name is likely to identify its record. */
export function isNamingKey(key: string): boolean {
  return /^(?:_?id|number|key|name|title|path|login|sku)$/i.test(key);
}
