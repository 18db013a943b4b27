export { type MetaToolsOptions, metaTools } from "./meta-tools.js";
export { unwrapEnvelope, unwrapResult } from "./unwrap.js";
export { type WrapOptions, wrapResult } from "./wrap.js";
