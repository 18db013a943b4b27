// Reads and writes trace context in a request's `_meta`, which is how a trace continues from a client to a
// server. The keys are those of the OpenTelemetry SDK's propagator.
import { type Context, context as contexts, type Link, propagation, trace } from "@opentelemetry/api";
import type { Meta } from "@toolpipe/core";
import { isRecord, omit } from "@toolpipe/core/kit";

/**
 * Chooses the parent of a request's span. On a server it is the caller's span from `_meta`. The active span
 * becomes a link there, since it is that of the HTTP request, which may carry several MCP requests. On a
 * client the parent is the active span, or else the span in the call's `_meta`.
 */
export function parentOf(meta: unknown, isServer: boolean): { parent: Context; links: Link[] } {
  const active = contexts.active();
  const activeSpan = trace.getSpanContext(active);
  if (!isRecord(meta) || (activeSpan && !isServer)) return { parent: active, links: [] };
  const parent = propagation.extract(active, meta, {
    keys: Object.keys,
    get: (carrier: Meta, key) => (typeof carrier[key] === "string" ? carrier[key] : undefined),
  });
  return {
    parent,
    links: activeSpan && activeSpan !== trace.getSpanContext(parent) ? [{ context: activeSpan }] : [],
  };
}

/**
 * Returns the request's params with `context` in their `_meta`, so that the receiver's span becomes its
 * child.
 */
export function withTraceContext<Params extends { _meta?: Meta }>(params: Params, context: Context): Params {
  const carrier: Meta = {};
  propagation.inject(context, carrier);
  if (Object.keys(carrier).length === 0 || !isRecord(params._meta ?? {})) return params;
  // A `tracestate` belongs to the `traceparent` that it came with, so it is dropped when that is replaced.
  const kept = carrier.traceparent ? omit(params._meta ?? {}, "tracestate") : params._meta;
  return { ...params, _meta: { ...kept, ...carrier } };
}
