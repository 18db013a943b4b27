export { description, type ForHostOptions, forHost } from "./for-host.js";
export { lossesOn } from "./losses.js";
export type { HostProfile } from "./profile.js";
export { hostProfiles } from "./profiles.js";
export { scriptDetector } from "./readers.js";
export { hostOf } from "./recognise.js";
export { shownOn } from "./shown.js";
