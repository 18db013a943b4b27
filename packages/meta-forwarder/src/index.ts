export { forwardMeta } from "./forward-meta.js";
export { metaForwarder } from "./meta-forwarder.js";
export type { MetaForwarderOptions } from "./policy.js";
