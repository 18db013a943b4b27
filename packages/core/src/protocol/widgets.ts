// A widget is a UI that a host renders for a tool, under the MCP Apps extension. It reads the tool's results
// itself, and may call other tools of the same server. Stages use this file to find the results that a widget
// depends on.

import type { Tool } from "../contract/mcp.js";
import type { CallerDetails } from "../contract/middleware.js";
import { isRecord } from "../json/values.js";
import type { ToolsByName } from "./listing.js";

const UI_EXTENSION = "io.modelcontextprotocol/ui";
const OLDER_KEYS = ["ui/resourceUri", "openai/outputTemplate"];

/** Whether the client has declared that it renders widgets; `undefined` if its capabilities are not known. */
export function rendersWidgets({ clientCapabilities }: CallerDetails): boolean | undefined {
  if (!clientCapabilities) return undefined;
  const { extensions } = clientCapabilities;
  return isRecord(extensions) && !!extensions[UI_EXTENSION];
}

/** Whether a tool's `_meta` declares a widget, under `ui` or one of the older keys. */
export function hasWidget(tool: Tool | undefined): boolean {
  const meta = tool?._meta;
  return isRecord(meta) && (!!meta.ui || OLDER_KEYS.some((key) => meta[key]));
}

/** Whether only widgets may call a tool. A host doesn't offer such a tool to its model. */
export function isForAppAlone(tool: Tool | undefined): boolean {
  const ui = tool?._meta?.ui;
  return isRecord(ui) && Array.isArray(ui.visibility) && !ui.visibility.includes("model");
}

/**
 * Who reads a tool's results on a host that renders widgets. `"app"`: only widgets. `"widget"`: the model and
 * the tool's own widget. `"sibling"`: the model, and perhaps the widget of another tool of the same server.
 * `undefined`: only the model.
 */
export type WidgetUse = "app" | "widget" | "sibling" | undefined;

export function widgetUseIn(tools: ToolsByName, name: string): WidgetUse {
  const tool = tools.get(name);
  if (isForAppAlone(tool)) return "app";
  if (hasWidget(tool)) return "widget";
  return tool && widgetServerTestFor(tools)(name) ? "sibling" : undefined;
}

const testsByListing = new WeakMap<ToolsByName, (name: string) => boolean>();

/**
 * Returns a test, cached for each listing, for whether a tool's server has widgets. Where a proxy serves
 * several servers as one, tool names start with `SERVER__`.
 */
function widgetServerTestFor(tools: ToolsByName): (name: string) => boolean {
  let test = testsByListing.get(tools);
  if (!test) {
    const serverOf = (name: string): string => String(name).slice(0, Math.max(String(name).indexOf("__"), 0));
    const servers = new Set([...tools.values()].filter(hasWidget).map(({ name }) => serverOf(name)));
    // A tool with no prefix may belong to any server, and a widget with no prefix may call any tool.
    test = (name) =>
      servers.has("") || servers.has(serverOf(name)) || (servers.size > 0 && serverOf(name) === "");
    testsByListing.set(tools, test);
  }
  return test;
}
