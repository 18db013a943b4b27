import type { Meta } from "@toolpipe/core";
import { type MetaForwarderOptions, readPolicy } from "./policy.js";

/**
 * Returns the keys of a request's `_meta` that may be forwarded to a backend. Use it where `metaForwarder`
 * can't follow the request: in work on a shared queue, in work that runs after the call has ended, or on a
 * runtime without `AsyncLocalStorage`. It takes the same options as `metaForwarder`.
 *
 * @example
 * queue.push({ name: "render", _meta: forwardMeta(extra._meta) });
 */
export function forwardMeta(inboundMeta: Meta | undefined, options: MetaForwarderOptions = {}): Meta {
  return { ...readPolicy("forwardMeta", options).request(inboundMeta) };
}
