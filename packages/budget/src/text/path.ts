const IDENTIFIER = /^[A-Za-z_]\w*$/;

/** The jq path of a member, or with `undefined` of every member, of what stands at a path. */
export function memberPath(path: string, member: string | number | undefined): string {
  if (typeof member === "string" && IDENTIFIER.test(member))
    return path === "." ? `.${member}` : `${path}.${member}`;
  return `${path}[${JSON.stringify(member) ?? ""}]`;
}

/** A key as jq takes it between braces. */
export function keyInBraces(key: string): string {
  return IDENTIFIER.test(key) ? key : JSON.stringify(key);
}

/** A jq filter on what stands at a path. */
export function piped(path: string, filter: string): string {
  return path === "." ? filter : `${path} | ${filter}`;
}

/** Whether a field is likely to say which record it is in. */
export function isNamingKey(key: string): boolean {
  return /^(?:_?id|number|key|name|title|path|login|sku)$/i.test(key);
}
