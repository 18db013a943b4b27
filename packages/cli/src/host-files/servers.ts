// Finds the server entries in a parsed config file, in any of the layouts that hosts use.
import { resolve } from "node:path";
import { isRecord } from "@toolpipe/core/kit";
import type { ConfigPath } from "../config/document.js";
import { type ToolpipeCommand, toolpipeCommandIn } from "./toolpipe-command.js";

/**
 * How a config file lists its servers. `mcpServers` is the most common layout, which toolpipe's own files use
 * too.
 */
export type ConfigLayout = "mcpServers" | "codex" | "opencode" | "continue";

/** One server's entry in a host's config file. */
export interface HostServerEntry {
  name: string;
  layout: ConfigLayout;
  /** The path of `fields` in the file. */
  path: ConfigPath;
  fields: Record<string, unknown>;
  /**
   * Cline CLI keeps the command or the URL one level down, in `transport`. Then `fields` is that object, and
   * this has the keys beside it.
   */
  outer?: Record<string, unknown>;
  /** The project's folder, for a server that Claude Code keeps in the user's file for one project only. */
  project?: string;
}

export const URL_KEYS = ["httpUrl", "url", "serverUrl"];
export const typeKeyOf = (fields: HostServerEntry["fields"]): string | undefined =>
  ["type", "transport", "transportType"].find((key) => typeof fields[key] === "string");
export const envKeyOf = (layout: ConfigLayout): string => (layout === "opencode" ? "environment" : "env");
export const headersKeyOf = (layout: ConfigLayout): string =>
  layout === "codex" ? "http_headers" : "headers";

/** Returns the servers in the parsed value of any host's config file. */
export function entriesIn(file: unknown): HostServerEntry[] {
  if (!isRecord(file)) return [];
  const { mcpServers, servers, mcp_servers, mcp, projects } = file;
  return [
    ...entriesUnder(["mcpServers"], mcpServers, Array.isArray(mcpServers) ? "continue" : "mcpServers"),
    ...entriesUnder(["servers"], servers, "mcpServers"),
    ...entriesUnder(["mcp_servers"], mcp_servers, "codex"),
    // `mcp` holds OpenCode's servers. Gemini CLI has other settings there, and older VS Code files have
    // `mcp.servers`.
    ...entriesUnder(["mcp"], mcp, "opencode").filter(
      ({ fields }) => fields.type ?? fields.command ?? fields.url,
    ),
    ...entriesUnder(["mcp", "servers"], isRecord(mcp) && !isServer(mcp.servers) && mcp.servers, "mcpServers"),
    ...Object.entries(isRecord(projects) ? projects : {}).flatMap(([project, settings]) =>
      entriesUnder(
        ["projects", project, "mcpServers"],
        isRecord(settings) && settings.mcpServers,
        "mcpServers",
      ).map((entry) => ({ ...entry, project })),
    ),
  ];
}

/** Tells an OpenCode server that is named "servers" from VS Code's `mcp.servers`. */
function isServer(value: unknown): boolean {
  return isRecord(value) && typeof value.type === "string";
}

/** Returns the entries of the object or list `servers`, which is at the path `base`. */
function entriesUnder(base: ConfigPath, servers: unknown, layout: ConfigLayout): HostServerEntry[] {
  const members = Array.isArray(servers)
    ? [...servers.entries()]
    : Object.entries(isRecord(servers) ? servers : {});
  return members.flatMap(([key, fields]) => {
    if (!isRecord(fields)) return [];
    const name = String(typeof key === "number" ? (fields.name ?? key) : key);
    const { transport, ...outer } = fields;
    return isRecord(transport)
      ? { name, layout, path: [...base, key, "transport"], fields: transport, outer }
      : { name, layout, path: [...base, key], fields };
  });
}

/** A stdio server's command and arguments; `undefined` if it has no command. */
export function commandLineOf({ fields: { command, args } }: HostServerEntry): unknown[] | undefined {
  if (Array.isArray(command)) return command;
  return command === undefined ? undefined : [command, ...(Array.isArray(args) ? args : [])];
}

/**
 * Returns the variables that an entry sets. OpenCode uses `environment` for them, even in a file with the
 * common layout.
 */
export function envOf({ fields: { env, environment } }: HostServerEntry): Record<string, unknown> {
  return Object.assign({}, ...[env, environment].filter(isRecord));
}

/** Returns the toolpipe command that starts this server, or `undefined` if the entry doesn't run toolpipe. */
export function toolpipeCommandOf(entry: HostServerEntry): ToolpipeCommand | undefined {
  return toolpipeCommandIn(commandLineOf(entry) ?? []);
}

/** Whether a server applies to every project, or to the project in one of `folders`. */
export function isForProject({ project }: HostServerEntry, folders: string[]): boolean {
  return project === undefined || folders.includes(resolve(project));
}
