// Turns the command line into a target: an upstream server, given either as a command to start or as a URL.

import { basename } from "node:path";
import type { ProxyOptions, ServerOptions } from "@toolpipe/proxy";
import { ServerError, type ServerTarget, targetsOf } from "@toolpipe/proxy/kit";
import type { Flags } from "./arguments.js";
import type { LoginPromptOptions } from "./login/prompt.js";
import type { LoginTarget } from "./login/settings.js";
import { UsageError } from "./usage-error.js";

/**
 * Returns the server that the command line names with `-- COMMAND` or `--url`, or `undefined` if it names
 * none.
 */
export function targetOf(flags: Flags): ServerTarget | undefined {
  const {
    positionals: [command, ...args],
    url,
    header = [],
    "header-env": named = [],
    "bearer-env": token,
  } = flags;
  if (command !== undefined && url) throw new UsageError("Give a command or --url, not both");
  const forUrl = flags.order.find(({ name }) => /^(?:header|bearer)/.test(name));
  if (forUrl && !url) throw new UsageError(`--${forUrl.name} needs --url`);
  if (command === "") throw new UsageError("The server's command is empty");
  if (command !== undefined)
    return { name: flags.name ?? basename(command), command, args, stderr: "inherit" };
  if (!url) return undefined;
  const headers = header.map((line) => {
    const colon = line.indexOf(":");
    if (colon < 0) throw new UsageError("--header takes 'NAME: VALUE', but got one with no colon");
    return [line.slice(0, colon).trim(), line.slice(colon + 1).trim()];
  });
  for (const name of named) headers.push([name, requiredVariable("header-env", name)]);
  if (token) headers.push(["Authorization", `Bearer ${requiredVariable("bearer-env", token)}`]);
  const name = flags.name ?? (URL.canParse(url) ? new URL(url).host : "");
  try {
    return targetsOf({ [name]: { url, headers: Object.fromEntries(headers) } })[0];
  } catch (error) {
    throw error instanceof ServerError ? new UsageError(error.fault) : error;
  }
}

/**
 * Returns the value of the environment variable that an option such as `--bearer-env` names. Throws if it is
 * not set.
 */
export function requiredVariable(option: string, name: string): string {
  const value = Object.hasOwn(process.env, name) ? process.env[name] : undefined;
  // The error leaves out the name, in case the user has passed the secret itself by mistake.
  if (value === undefined) throw new UsageError(`--${option} names a variable that is not set`);
  return value;
}

/**
 * Converts targets to the `servers` option of `createProxy`, and gives each remote server its source of OAuth
 * tokens.
 */
export async function serverOptionsOf(
  targets: ServerTarget[],
  promptOptions: LoginPromptOptions,
): Promise<ProxyOptions["servers"]> {
  const entries = targets.map(async (target): Promise<[string, ServerOptions]> => {
    const { name, oauth: _, configFile: __, ...server } = target as LoginTarget;
    if (!("url" in target)) return [name, server];
    const { providerFor } = await import("./login/provider.js");
    return [name, { ...server, authProvider: await providerFor(target, promptOptions) }];
  });
  return Object.fromEntries(await Promise.all(entries));
}
