// MCP Apps: a host may render a widget for a tool, which reads results itself, and may call its server's other tools.

import type { Tool } from "../contract/mcp.js";
import type { Caller } from "../contract/middleware.js";
import { isRecord } from "../json/values.js";
import type { ToolsByName } from "./listing.js";

const UI_EXTENSION = "io.modelcontextprotocol/ui";
const OLDER_KEYS = ["ui/resourceUri", "openai/outputTemplate"];

/** Whether the client has declared that it renders widgets; `undefined` if its capabilities are not known. */
export function rendersWidgets({ clientCapabilities }: Caller): boolean | undefined {
  if (!clientCapabilities) return undefined;
  const { extensions } = clientCapabilities;
  return isRecord(extensions) && !!extensions[UI_EXTENSION];
}

export function hasWidget(tool: Tool | undefined): boolean {
  const meta = tool?._meta;
  return isRecord(meta) && (!!meta.ui || OLDER_KEYS.some((key) => meta[key]));
}

/** Whether only widgets may call a tool, which a host then doesn't offer to its model. */
export function isForAppAlone(tool: Tool | undefined): boolean {
  const ui = tool?._meta?.ui;
  return isRecord(ui) && Array.isArray(ui.visibility) && !ui.visibility.includes("model");
}

/**
 * Who reads a tool's results on a host that renders widgets: the `"app"` alone; the model and the tool's own
 * `"widget"`; the model, and the widget of a `"sibling"` tool that calls it; or, with `undefined`, the model alone.
 */
export type WidgetUse = "app" | "widget" | "sibling" | undefined;

export function widgetUseIn(tools: ToolsByName, name: string): WidgetUse {
  const tool = tools.get(name);
  if (isForAppAlone(tool)) return "app";
  if (hasWidget(tool)) return "widget";
  return tool && serversWithWidgets(tools)(name) ? "sibling" : undefined;
}

const known = new WeakMap<ToolsByName, (name: string) => boolean>();

/** Makes a test for whether a tool's server has widgets. Where several are served as one, a name starts with `SERVER__`. */
function serversWithWidgets(tools: ToolsByName): (name: string) => boolean {
  let test = known.get(tools);
  if (!test) {
    const serverOf = (name: string): string => String(name).slice(0, Math.max(String(name).indexOf("__"), 0));
    const servers = new Set([...tools.values()].filter(hasWidget).map(({ name }) => serverOf(name)));
    // A tool with no prefix may be of any server, and a widget with none may be any tool's.
    test = (name) =>
      servers.has("") || servers.has(serverOf(name)) || (servers.size > 0 && serverOf(name) === "");
    known.set(tools, test);
  }
  return test;
}
