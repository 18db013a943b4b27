// The options of `metaForwarder` and `forwardMeta`, and the filters for `_meta` keys that are made from them.

import type { Meta, MiddlewareDescription } from "@toolpipe/core";
import { checkOptions, globMatcher, isHopKey, isRecord, omit, rules } from "@toolpipe/core/kit";

type Globs = string | readonly string[];

/**
 * Each option takes globs for `_meta` keys. `progressToken`, the prefixes that MCP reserves and `toolpipe/*`
 * are never forwarded, whatever the options say.
 */
export interface MetaForwarderOptions {
  /**
   * The keys that are forwarded from a request to the backend calls made for it. The default is
   * `traceparent`, `tracestate` and `baggage`, since a caller's other keys may be private.
   */
  request?: Globs;
  /**
   * The keys that are forwarded from the backends' results to the request's result. The default is all keys.
   */
  result?: Globs;
  /** The keys to strip from every call and result, forwarded or not. The default is none. */
  deny?: Globs;
}

const defaults = {
  request: ["traceparent", "tracestate", "baggage"],
  result: "*",
  deny: [],
} satisfies MetaForwarderOptions;

const optionRules = { request: rules.globs, result: rules.globs, deny: rules.globs };

/** The name and option rules by which the proxy offers this middleware, as in `--use meta-forwarder`. */
export const description: MiddlewareDescription = { name: "meta-forwarder", options: optionRules };

/** The options as filters for `_meta`. */
export interface MetaKeyPolicy {
  /** Returns the keys that may be forwarded to a backend, or `undefined` if there are none. */
  request(meta: unknown): Meta | undefined;
  /** Returns the keys that may be forwarded from a backend's result, or `undefined` if there are none. */
  result(meta: unknown): Meta | undefined;
  /** Removes the denied keys. */
  strip(meta: Meta): Meta;
}

/**
 * Validates the options and builds the filters. `functionName` names the public function in error messages.
 */
export function readPolicy(functionName: string, options: MetaForwarderOptions): MetaKeyPolicy {
  const { request, result, deny } = {
    ...defaults,
    ...checkOptions(functionName, options, optionRules),
  };
  const isDenied = globMatcher(deny);
  const filterFor = (globs: Globs): MetaKeyPolicy["request"] => {
    const isAllowed = globMatcher(globs);
    // `progressToken` and the reserved prefixes apply to one connection only. They are defined in
    // https://modelcontextprotocol.io/specification/2025-11-25/basic
    const isForwarded = (key: string): boolean =>
      isAllowed(key) && !isDenied(key) && !isHopKey(key) && !isOwnMark(key);
    return (meta) => {
      const kept = isRecord(meta) ? Object.entries(meta).filter(([key]) => isForwarded(key)) : [];
      return kept.length > 0 ? Object.fromEntries(kept) : undefined;
    };
  };
  return {
    request: filterFor(request),
    result: filterFor(result),
    strip: (meta) => Object.keys(meta).filter(isDenied).reduce(omit, meta),
  };
}

/**
 * toolpipe's own keys, such as the one that says that a tool did not run, describe only the message that they
 * are on.
 */
const isOwnMark = (key: string): boolean => key.startsWith("toolpipe/");

/**
 * Picks the keys that only identify a trace. They hold none of a caller's data, so they are forwarded even if
 * the caller is in doubt. On a shared queue they may then name another call's trace, as with OpenTelemetry
 * itself.
 */
export function traceIdsIn(meta: Meta): Meta {
  return Object.fromEntries(
    Object.entries(meta).filter(([key]) => key === "traceparent" || key === "tracestate"),
  );
}
