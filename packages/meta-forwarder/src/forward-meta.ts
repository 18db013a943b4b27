import type { Meta } from "@toolpipe/core";
import { type MetaForwarderOptions, readPolicy } from "./policy.js";

/**
 * The part of a request's `_meta` that may go on to the next hop, for code that async context doesn't reach,
 * such as work on a shared queue.
 *
 * @example
 * queue.push({ name: "render", _meta: forwardMeta(extra._meta) });
 */
export function forwardMeta(inboundMeta: Meta | undefined, options: MetaForwarderOptions = {}): Meta {
  return { ...readPolicy("forwardMeta", options).request(inboundMeta) };
}
