// Middleware for gateways that hide many tools behind four meta-tools, and for their clients. The meta-tool
// `call_tool` runs a hidden tool and returns an envelope: the whole result, serialised as JSON text. The
// format comes from the gateway muster (https://github.com/giantswarm/muster), whose early versions lose
// images, audio, annotations and `_meta`. This package preserves them, in a form that old readers still
// understand.

export { type MetaToolsOptions, metaTools, metaToolsDescription } from "./meta-tools.js";
export { description, unwrapEnvelope, unwrapResult } from "./unwrap.js";
export { type WrapOptions, wrapResult } from "./wrap.js";
