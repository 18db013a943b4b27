export { type ListingNeeds, needsRules } from "./plain/needs.js";
export { plainListing } from "./plain/plain-listing.js";
export { type PlainTool, plainTool } from "./plain/plain-tool.js";
export { description, type RepairOptions, repair } from "./repair.js";
