export type { ToolFilterOptions } from "./policy.js";
export { description, toolFilter } from "./tool-filter.js";
