import { createRequire } from "node:module";

/** What the proxy calls itself where it is a server or a client in its own right. */
export const OWN_INFO = {
  name: "toolpipe",
  version: String(createRequire(import.meta.url)("@toolpipe/proxy/package.json").version),
};
