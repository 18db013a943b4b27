export { type MediaLimits, mediaObjection } from "./limits.js";
export { mediaGate } from "./media-gate.js";
export { description, type MediaGateOptions } from "./options.js";
export type { Fit, Fitted, Region, Resizer } from "./resizer.js";
