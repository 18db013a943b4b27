import type { Address } from "@toolpipe/proxy/kit";
import type { ServerConfig } from "../config/schema.js";

export type OAuthSettings = Exclude<ServerConfig["oauth"], false | undefined>;

/** A remote server, and how it is logged in to. */
export interface LoginTarget extends Address {
  oauth?: OAuthSettings | false;
  /** The file that has those settings. */
  configFile?: string;
}

export const scopeOf = ({ scopes = [] }: OAuthSettings): string | undefined =>
  [scopes].flat().join(" ") || undefined;

/** `shell-quote` would put a backslash before each colon of an address. */
const quoted = (word: string): string =>
  /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;

/** The command that logs in, for an error. A query may hold a key, and is left for the user to fill in. */
export function loginCommand({ url, configFile }: LoginTarget, scope?: string): string {
  const words = [
    url.origin + url.pathname + (url.search ? "?…" : ""),
    ...(configFile ? ["--config", configFile] : []),
    ...(scope ? ["--scope", scope] : []),
  ];
  return `\`toolpipe login ${words.map(quoted).join(" ")}\`${url.search ? ", with the address's whole query" : ""}`;
}
