export { mediaGate } from "./media-gate.js";
export type { MediaGateOptions } from "./options.js";
