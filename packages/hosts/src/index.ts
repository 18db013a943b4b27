export { type ForHostOptions, forHost } from "./for-host.js";
