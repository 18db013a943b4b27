// Middleware for a server whose tools call other servers (backends). It copies a request's `_meta` to the
// backend calls made for that request, and the backends' `_meta` to its result. Without it, a trace ends at
// each such server, and a handler that rebuilds a result loses the backend's `_meta`. One caller's `_meta`
// must never reach another caller, so what can't be tied to a request is left off.

export { forwardMeta } from "./forward-meta.js";
export { linkCalls } from "./link-calls.js";
export { metaForwarder } from "./meta-forwarder.js";
export { description, type MetaForwarderOptions } from "./policy.js";
