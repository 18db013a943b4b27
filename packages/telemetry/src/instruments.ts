// Gets the tracer and the histograms from the OpenTelemetry SDK that is registered. An SDK may be registered
// after the middleware is created, so both are looked up for each request.

import {
  createNoopMeter,
  type Histogram,
  type MeterProvider,
  metrics,
  ProxyTracer,
  type Tracer,
  trace,
} from "@opentelemetry/api";

const SCOPE = "@toolpipe/telemetry";

/** The bucket boundaries for durations that OpenTelemetry's conventions for MCP give. */
const DURATION_BUCKETS = [0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 30, 60, 120, 300];
/** The bucket boundaries for sizes, from 256 bytes to 64 MiB. */
const SIZE_BUCKETS = Array.from({ length: 10 }, (_, step) => 256 * 4 ** step);

export interface Histograms {
  clientDuration: Histogram;
  serverDuration: Histogram;
  originalSize: Histogram;
  resultSize: Histogram;
}

/** The histograms made for each meter provider, or `undefined` for a provider that records nothing. */
const histograms = new WeakMap<MeterProvider, Histograms | undefined>();

/** Returns the tracer, or `undefined` while no SDK for traces is registered. */
export function currentTracer(): Tracer | undefined {
  const tracer = trace.getTracer(SCOPE);
  // The API hands out a `ProxyTracer` until an SDK is registered.
  return tracer instanceof ProxyTracer ? undefined : tracer;
}

/** Returns the histograms, or `undefined` while no SDK for metrics is registered. */
export function currentHistograms(): Histograms | undefined {
  const provider = metrics.getMeterProvider();
  if (!histograms.has(provider)) histograms.set(provider, makeHistograms(provider));
  return histograms.get(provider);
}

/** Whether an OpenTelemetry SDK is registered in this process. Without one, `telemetry` records nothing. */
export function hasTelemetrySdk(): boolean {
  return !!(currentTracer() ?? currentHistograms());
}

function makeHistograms(provider: MeterProvider): Histograms | undefined {
  const meter = provider.getMeter(SCOPE);
  // Despite its name, `createNoopMeter` returns one shared object.
  if (meter === createNoopMeter()) return undefined;
  const histogram = (name: string, unit: "s" | "By", description: string): Histogram =>
    meter.createHistogram(name, {
      unit,
      description,
      advice: { explicitBucketBoundaries: unit === "s" ? DURATION_BUCKETS : SIZE_BUCKETS },
    });
  return {
    clientDuration: histogram(
      "mcp.client.operation.duration",
      "s",
      "How long a client waits for the answer to a request",
    ),
    serverDuration: histogram(
      "mcp.server.operation.duration",
      "s",
      "How long a server takes to answer a request",
    ),
    originalSize: histogram("toolpipe.original.size", "By", "The size of a result as the tool gave it"),
    resultSize: histogram("toolpipe.result.size", "By", "The size of a result as the stages have left it"),
  };
}
