// `@toolpipe/media-gate`: a middleware that checks each payload (the base64 of an image, audio block or blob)
// in a tool result against limits on size and type. A payload that fails is shrunk, or replaced by a text
// placeholder, so that it can't make a host or a model's API reject the result. Start at media-gate.ts.

export { type MediaLimits, mediaObjection } from "./limits.js";
export { mediaGate } from "./media-gate.js";
export { description, type MediaGateOptions } from "./options.js";
export type { Fit, Fitted, Region, Resizer } from "./resizer.js";
