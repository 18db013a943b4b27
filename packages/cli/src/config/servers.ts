import { resolve } from "node:path";
import type { ServerOptions } from "@toolpipe/proxy";
import { ServerError, type Target, targetsOf } from "@toolpipe/proxy/kit";
import type { Document } from "./document.js";
import type { Config, ServerConfig } from "./schema.js";
import { errorAt } from "./validate.js";

/** The servers of a config that are switched on. Relative folders start from `base`. */
export function targetsIn(config: Config, document: Document, base: string): Target[] {
  if (config.mcpServers && config.servers) {
    throw errorAt(document, { path: ["servers"], message: 'give this or "mcpServers", not both' });
  }
  const key = config.servers ? "servers" : "mcpServers";
  const servers = Object.entries(config[key] ?? {}).map(([name, server]) => [name, optionsOf(server, base)]);
  try {
    return targetsOf(Object.fromEntries(servers));
  } catch (error) {
    throw error instanceof ServerError
      ? errorAt(document, { path: [key, error.server], message: error.fault })
      : error;
  }
}

function optionsOf({ cwd, ...server }: ServerConfig, base: string): ServerOptions {
  return { ...server, cwd: cwd && resolve(base, cwd) };
}
