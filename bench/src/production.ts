// What the middleware for production adds to a call, and how the time of `redact` grows with its input.

import { metrics } from "@opentelemetry/api";
import { MeterProvider, MetricReader } from "@opentelemetry/sdk-metrics";
import { NodeTracerProvider } from "@opentelemetry/sdk-trace-node";
import { type Middleware, pipeline, type ToolResult } from "@toolpipe/core";
import { redact } from "@toolpipe/redact";
import { rateLimit, retry, timeout } from "@toolpipe/resilience";
import { callLog, telemetry } from "@toolpipe/telemetry";
import { toolFilter } from "@toolpipe/tool-filter";
import { inChild } from "./child.js";
import { compare, cost, type Row } from "./measure.js";
import { caller, inOwnProcesses, type Sdk } from "./sdk-call.js";

const all = (): Middleware[] => [
  telemetry(),
  callLog(() => {}),
  toolFilter({ deny: "write_*" }),
  rateLimit({ calls: 1e9, perMs: 60_000 }),
  redact(),
  retry(),
  timeout({ ms: 60_000 }),
];

export async function withAll(sdk: Sdk): Promise<Row> {
  const name = `an in-memory ${sdk} call with all seven for production, against none`;
  return compare(name, await caller(sdk, all()), await caller(sdk, []), 2);
}

class IdleReader extends MetricReader {
  async onForceFlush(): Promise<void> {}
  async onShutdown(): Promise<void> {}
}

/** Starts an OpenTelemetry SDK that records every span and metric, and exports none. */
export async function recording(sdk: Sdk, isOn: boolean): Promise<number> {
  if (!isOn) return cost(await caller(sdk, []));
  new NodeTracerProvider().register();
  metrics.setGlobalMeterProvider(new MeterProvider({ readers: [new IdleReader()] }));
  return cost(await caller(sdk, all()));
}

/** Texts of a given length: ordinary ones, and ones that would make a careless regular expression slow. */
const TEXTS: Record<string, (length: number) => string> = {
  "JSON records, each with a password": (length) =>
    JSON.stringify(
      Array.from({ length: length / 50 }, (_, id) => ({ id, kind: "rye", password: `spelt-${1e6 + id}` })),
    ),
  "a log": (length) => "2026-01-02T03:04:05Z INFO GET /orders?page=2 status=200 ms=12\n".repeat(length / 62),
  "starts of secrets that never end": (length) =>
    [
      "eyJ",
      "-eyJaaaaaaaaa",
      "://a:",
      "Bearer a",
      '\\"',
      "%25",
      "-----BEGIN PRIVATE KEY-----",
      '"password":[',
      "token=/",
      "a,password\n",
    ]
      .map((unit) => unit.repeat(length / 10 / unit.length))
      .join("\n"),
};

export async function redacting(name: string): Promise<Row> {
  const pipe = pipeline([redact({ keys: "password" })]);
  const [large, small] = [2_000_000, 200_000].map((length) => {
    const result: ToolResult = { content: [{ type: "text", text: TEXTS[name]?.(length) ?? "" }] };
    return () => pipe.transform(result);
  }) as [() => unknown, () => unknown];
  return compare(`\`redact\` on 2 MB of ${name}, against 200 kB`, large, small, 15);
}

export function run(): Row[] {
  return [
    ...(["v1", "v2"] as const).flatMap((sdk) => [
      inChild<Row>(import.meta.url, "withAll", sdk),
      inOwnProcesses("the same while the OpenTelemetry SDK records", import.meta.url, "recording", sdk),
    ]),
    ...Object.keys(TEXTS).map((name) => inChild<Row>(import.meta.url, "redacting", name)),
  ];
}
