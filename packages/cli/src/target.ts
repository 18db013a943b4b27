import { basename } from "node:path";
import type { Flags } from "./arguments.js";
import { UsageError } from "./log.js";

/** A server to start. Its `name` is all that logs and errors say of it: arguments may hold secrets. */
export interface Command {
  name: string;
  command: string;
  args: string[];
  env?: Record<string, string>;
  cwd?: string;
}

/** A server to reach. With no `type`, Streamable HTTP is tried and then SSE. */
export interface Address {
  name: string;
  url: URL;
  headers: Record<string, string>;
  type?: "http" | "sse";
}

export type Target = Command | Address;

/** The server that the command line names, if it names one. */
export function targetOf({ command: [command, ...args], url, header = [] }: Flags): Target | undefined {
  if (command !== undefined && url) throw new UsageError("Give a command or --url, not both");
  if (header.length > 0 && !url) throw new UsageError("--header needs --url");
  if (command === "") throw new UsageError("The server's command is empty");
  if (command !== undefined) return { name: basename(command), command, args };
  if (!url) return undefined;
  const headers = header.map((line) => {
    const colon = line.indexOf(":");
    if (colon < 0) throw new UsageError("--header takes 'NAME: VALUE', but got one with no colon");
    return [line.slice(0, colon).trim(), line.slice(colon + 1).trim()];
  });
  return addressOf(url, Object.fromEntries(headers));
}

/** Checks a URL and its headers. No error repeats them, since they may hold secrets. */
export function addressOf(text: string, headers: Record<string, string> = {}): Address {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (!url || !/^https?:$/.test(url.protocol)) {
    throw new UsageError("A server's URL must be a valid one that starts with http:// or https://");
  }
  if (url.username || url.password) {
    throw new UsageError("A server's URL can't hold a user or a password; send an Authorization header");
  }
  for (const [name, value] of Object.entries(headers)) {
    if (!/^[\w!#$%&'*+.^`|~-]+$/.test(name)) throw new UsageError("A header's name is not a valid one");
    if (/[^\t -~\x80-\xff]/.test(value)) {
      throw new UsageError(`The header ${name} has a line break or another character that HTTP can't carry`);
    }
  }
  return { name: url.host, url, headers };
}
