import { basename } from "node:path";
import type { ProxyOptions, ServerOptions } from "@toolpipe/proxy";
import { ServerError, type Target, targetsOf } from "@toolpipe/proxy/kit";
import type { Flags } from "./arguments.js";
import { UsageError } from "./usage-error.js";

/** The server that the command line names, if it names one. */
export function targetOf({ command: [command, ...args], url, header = [] }: Flags): Target | undefined {
  if (command !== undefined && url) throw new UsageError("Give a command or --url, not both");
  if (header.length > 0 && !url) throw new UsageError("--header needs --url");
  if (command === "") throw new UsageError("The server's command is empty");
  if (command !== undefined) return { name: basename(command), command, args, stderr: "inherit" };
  if (!url) return undefined;
  const headers = header.map((line) => {
    const colon = line.indexOf(":");
    if (colon < 0) throw new UsageError("--header takes 'NAME: VALUE', but got one with no colon");
    return [line.slice(0, colon).trim(), line.slice(colon + 1).trim()];
  });
  const name = URL.canParse(url) ? new URL(url).host : "";
  try {
    return targetsOf({ [name]: { url, headers: Object.fromEntries(headers) } })[0];
  } catch (error) {
    throw error instanceof ServerError ? new UsageError(error.fault) : error;
  }
}

/** The servers as `createProxy` takes them. */
export function serversOf(targets: Target[]): ProxyOptions["servers"] {
  return Object.fromEntries(targets.map(({ name, ...server }): [string, ServerOptions] => [name, server]));
}
