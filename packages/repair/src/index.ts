// Middleware that fixes invalid MCP messages: tool results, tool listings, resource contents and call
// arguments. Without it, one `null` in the wrong place makes an SDK client reject a whole result or a whole
// listing. The files in this folder handle results, resources and arguments, and `listing/` handles listings.
// `plain/` simplifies listings that are valid but that a host or a model provider refuses. `schema/` has the
// JSON Schema helpers.

export { type ListingNeeds, needsRules } from "./plain/needs.js";
export { plainListing } from "./plain/plain-listing.js";
export { type PlainTool, plainTool } from "./plain/plain-tool.js";
export { description, type RepairOptions, repair } from "./repair.js";
