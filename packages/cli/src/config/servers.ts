// Turns the `mcpServers` of a validated config into targets: the servers for the proxy to start or connect
// to.

import { readFileSync, realpathSync } from "node:fs";
import { resolve } from "node:path";
import type { ServerOptions } from "@toolpipe/proxy";
import { messageOf, ServerError, type ServerTarget, targetsOf } from "@toolpipe/proxy/kit";
import dotenv from "dotenv";
import { toolpipeCommandIn, valuesOf } from "../host-files/toolpipe-command.js";
import type { ConfigDocument } from "./document.js";
import { decode } from "./read.js";
import type { Config, ServerConfig } from "./schema.js";
import { describeFaults, errorAt } from "./validate.js";
import type { ConfigFault } from "./variables.js";

export interface ConfiguredServers {
  targets: ServerTarget[];
  /**
   * Whether tools are named `SERVER__NAME`, which they are if the file has several servers. A server that is
   * left out for a fault still counts, so that the others' tools keep their names.
   */
  prefixNames: boolean;
}

interface ConfigSource {
  file: string;
  document: ConfigDocument;
  /** The folder that relative paths start from. */
  base: string;
  /** A fault for each variable that a server needs and that is not set. */
  unset: ConfigFault[];
  warn(line: string): void;
}

/**
 * Returns the enabled servers of a config. A server that lacks a variable or its `envFile` is left out with a
 * warning, unless no server would remain, which is an error.
 */
export function serversIn(
  config: Config,
  { file, document, base, unset, warn }: ConfigSource,
): ConfiguredServers {
  if (config.mcpServers && config.servers) {
    throw errorAt(document, { path: ["servers"], message: 'give this or "mcpServers", not both' });
  }
  const key = config.servers ? "servers" : "mcpServers";
  const faults = [...unset];
  const lacking = new Set(unset.map(({ path }) => path[1]));
  const servers = Object.entries(config[key] ?? {}).flatMap(([name, server]) => {
    if (server.disabled || server.enabled === false || lacking.has(name) || servesFile(server, file))
      return [];
    try {
      return [[name, optionsOf(server, base)]];
    } catch (error) {
      faults.push({ path: [key, name, "envFile"], message: `it can't be read: ${messageOf(error)}` });
      return [];
    }
  });
  if (servers.length === 0 && faults.length > 0) throw errorAt(document, ...faults);
  for (const line of describeFaults(document, faults)) warn(`${line}. That server is left out.`);
  try {
    return {
      targets: targetsOf(Object.fromEntries(servers)).map((target) => {
        const oauth = config[key]?.[target.name]?.oauth;
        if (oauth === undefined) return target;
        if ("url" in target) return { ...target, oauth, configFile: resolve(file) };
        throw new ServerError(target.name, '"oauth" needs a "url"');
      }),
      prefixNames: servers.length + faults.length > 1,
    };
  } catch (error) {
    throw error instanceof ServerError
      ? errorAt(document, { path: [key, error.server], message: error.fault })
      : error;
  }
}

/** Resolves a server's `cwd`, and merges its `envFile` into `env`. */
function optionsOf({ cwd, envFile, oauth: _, ...server }: ServerConfig, base: string): ServerOptions {
  const fromFile = envFile && dotenv.parse(decode(envFile, readFileSync(resolve(base, envFile))));
  return {
    ...server,
    cwd: cwd && resolve(base, cwd),
    ...(fromFile && { env: { ...fromFile, ...server.env } }),
  };
}

/**
 * Whether a server is toolpipe with this same file as its `--config`. A host's file may list the proxy that
 * reads it, which would otherwise start itself without end.
 */
function servesFile({ command, args = [], cwd = "" }: ServerConfig, file: string): boolean {
  const toolpipe = toolpipeCommandIn([command, ...args]);
  const [config] = toolpipe ? valuesOf(toolpipe, "--config") : [];
  try {
    return !!config && realpathSync(resolve(cwd, config)) === realpathSync(file);
  } catch {
    return false; // It names a file that doesn't exist, and so another.
  }
}
