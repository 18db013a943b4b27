// Hosts (the applications that run a model) disagree on how to read a valid MCP tool result: one hides the
// text when there is structured content, another truncates long text or drops links. This package keeps a
// profile of what each host does, and `forHost()` turns that profile into middleware options, so that nothing
// is lost without a note. `lossesOn` and `shownOn` predict from the same profile what a host would do on its
// own.

export { description, type ForHostOptions, forHost } from "./for-host.js";
export { lossesOn } from "./losses.js";
export type { HostProfile } from "./profile.js";
export { hostProfiles } from "./profiles.js";
export { scriptDetector } from "./readers.js";
export { hostOf } from "./recognise.js";
export { shownOn } from "./shown.js";
