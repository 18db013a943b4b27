// Middleware that hides, renames and redescribes a server's tools. Leaving a tool out of `tools/list` is not
// enough, since a model could still call it by name or through a gateway's `call_tool`. So calls are checked
// too, and so are the tool lists that a gateway returns.

export type { ToolFilterOptions } from "./policy.js";
export { description, toolFilter } from "./tool-filter.js";
