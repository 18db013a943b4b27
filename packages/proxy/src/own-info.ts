import { createRequire } from "node:module";

/** The proxy's `serverInfo` or `clientInfo`, for handshakes that it answers or makes by itself. */
export const OWN_INFO = {
  name: "toolpipe",
  version: String(createRequire(import.meta.url)("@toolpipe/proxy/package.json").version),
};
