import { resolve } from "node:path";
import { prefixOf, SEPARATOR } from "../hub/names.js";
import { messageOf, UsageError } from "../log.js";
import { addressOf, type Target } from "../target.js";
import type { Document } from "./document.js";
import type { Config, ServerConfig } from "./schema.js";
import { errorAt } from "./validate.js";

/** The servers of a config that are switched on. Relative folders start from `base`. */
export function targetsIn(config: Config, document: Document, base: string): Target[] {
  if (config.mcpServers && config.servers) {
    throw errorAt(document, { path: ["servers"], message: 'give this or "mcpServers", not both' });
  }
  const key = config.servers ? "servers" : "mcpServers";
  const entries = Object.entries(config[key] ?? {}).filter(
    ([, { disabled, enabled }]) => !disabled && enabled !== false,
  );
  return entries.map(([name, server]) => {
    try {
      const [rival] =
        entries.find(([other]) => other !== name && prefixOf(name).startsWith(prefixOf(other))) ?? [];
      if (rival) {
        throw new UsageError(
          `its tools' names (NAME${SEPARATOR}tool) can't be told from those of "${rival}"; rename one`,
        );
      }
      return targetFor(name, server, base);
    } catch (error) {
      throw errorAt(document, { path: [key, name], message: messageOf(error) });
    }
  });
}

function targetFor(name: string, server: ServerConfig, base: string): Target {
  const { command, args = [], env, cwd, headers } = server;
  const url = server.url ?? server.httpUrl ?? server.serverUrl;
  if (command && url) throw new UsageError('give "command" or "url", not both');
  if (command) return { name, command, args, env, cwd: cwd && resolve(base, cwd) };
  if (!url) throw new UsageError('give "command" or "url"');
  const type = server.type ?? server.transport ?? server.transportType;
  return { ...addressOf(url, headers), name, type: type && (type === "sse" ? "sse" : "http") };
}
