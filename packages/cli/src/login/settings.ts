import type { RemoteTarget } from "@toolpipe/proxy/kit";
import type { ServerConfig } from "../config/schema.js";

export type OAuthSettings = Exclude<ServerConfig["oauth"], false | undefined>;

/** A remote server with its OAuth settings. */
export interface LoginTarget extends RemoteTarget {
  oauth?: OAuthSettings | false;
  /** The config file that those settings came from. */
  configFile?: string;
}

export const configuredScope = ({ scopes = [] }: OAuthSettings): string | undefined =>
  [scopes].flat().join(" ") || undefined;

/**
 * Quotes a word for a POSIX shell. `shell-quote` is not used, as it would put a backslash before each colon
 * of a URL.
 */
const shellQuoted = (word: string): string =>
  /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;

/**
 * Returns the `toolpipe login` command to suggest in an error. The URL's query may hold a key, so the user is
 * told to fill it in.
 */
export function loginCommand({ url, configFile }: LoginTarget, scope?: string): string {
  const words = [
    url.origin + url.pathname + (url.search ? "?…" : ""),
    ...(configFile ? ["--config", configFile] : []),
    ...(scope ? ["--scope", scope] : []),
  ];
  return `\`toolpipe login ${words.map(shellQuoted).join(" ")}\`${url.search ? ", with the address's whole query" : ""}`;
}
