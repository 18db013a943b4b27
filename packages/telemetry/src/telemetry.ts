import {
  type Attributes,
  context as contexts,
  type Span,
  SpanKind,
  SpanStatusCode,
  trace,
} from "@opentelemetry/api";
import {
  type Change,
  type Context,
  type Meta,
  type Middleware,
  type MiddlewareDescription,
  type RequestContext,
  RpcError,
} from "@toolpipe/core";
import { checkOptions, concealed, stringifyExact, watchChanges } from "@toolpipe/core/kit";
import { currentHistograms, currentTracer, hasTelemetrySdk } from "./instruments.js";
import {
  type Ending,
  messageOf,
  observe,
  type PayloadOptions,
  payloadRules,
  sizesOf,
  verdictOn,
} from "./observe.js";
import { parentOf, withContext } from "./propagation.js";

export const telemetryDescription: MiddlewareDescription = { name: "telemetry", options: payloadRules };

/** The SDK keeps 128 events of a span, and drops the earliest for more. */
const MAX_EVENTS = 100;

interface Operation<Answer> {
  method: string;
  tool?: string;
  /** Adds what only this kind of request has. */
  onEnd?(ending: Ending<Answer>, span: Span | undefined, labels: Attributes): void;
}

/**
 * Makes a span and records a duration for each call, listing and read, by OpenTelemetry's conventions for MCP, and
 * carries the trace on to the next hop. Put it outermost.
 *
 * @example
 * pipeline([telemetry(), forHost()]).attach(server);
 */
export function telemetry(options: PayloadOptions = {}): Middleware {
  const wanted = checkOptions("telemetry", options, payloadRules);

  function traced<Params extends { _meta?: Meta }, Answer>(
    { method, tool, onEnd }: Operation<Answer>,
    params: Params,
    next: (params: Params) => Promise<Answer>,
    context: RequestContext,
  ): Promise<Answer> {
    const start = performance.now();
    const isServer = context.side !== "client";
    const labels: Attributes = defined({
      "mcp.method.name": method,
      "gen_ai.tool.name": tool,
      "gen_ai.operation.name": method === "tools/call" ? "execute_tool" : undefined,
      "mcp.protocol.version": context.protocolVersion,
    });
    const { parent, links } = parentOf(params._meta, isServer);
    const ids = defined({
      "jsonrpc.request.id": context.requestId?.toString(),
      "mcp.session.id": context.sessionId,
    });
    const span = currentTracer()?.startSpan(
      tool ? `${method} ${tool}` : method,
      { kind: isServer ? SpanKind.SERVER : SpanKind.CLIENT, attributes: { ...labels, ...ids }, links },
      parent,
    );
    const inside = span && trace.setSpan(parent, span);
    const answer = inside ? contexts.with(inside, () => next(withContext(params, inside))) : next(params);

    return observe(answer, context, (ending) => {
      try {
        const { error } = ending;
        const { errorType } = verdictOn(ending, context);
        const fault = defined({
          "error.type": errorType,
          "rpc.response.status_code": error instanceof RpcError ? String(error.code) : undefined,
        });
        const message = wanted.results && error ? concealed(context, messageOf(error)) : undefined;
        if (errorType) span?.setAttributes(fault).setStatus({ code: SpanStatusCode.ERROR, message });
        const duration = currentHistograms()?.[isServer ? "serverDuration" : "clientDuration"];
        duration?.record((performance.now() - start) / 1000, { ...labels, ...fault }, inside);
        onEnd?.(ending, span, labels);
      } finally {
        span?.end();
      }
    });
  }

  function addPayloads(span: Span, { answer }: Ending, context: Context): void {
    const json = (value: unknown): string | undefined =>
      value === undefined ? value : stringifyExact(concealed(context, value));
    span.setAttributes(
      defined({
        "gen_ai.tool.call.arguments": wanted.arguments ? json(context.call.arguments) : undefined,
        "gen_ai.tool.call.result": wanted.results ? json(answer) : undefined,
      }),
    );
  }

  return {
    name: "telemetry",
    phase: "observe",
    callTool(call, next, context) {
      if (!hasTelemetrySdk()) return next(call);
      const changesSoFar = watchChanges(context);
      function onEnd(ending: Ending, span: Span | undefined, labels: Attributes): void {
        const sizes = sizesOf(ending, context);
        const histograms = currentHistograms();
        if (sizes.original !== undefined) histograms?.originalSize.record(sizes.original, labels);
        if (sizes.result !== undefined) histograms?.resultSize.record(sizes.result, labels);
        if (!span?.isRecording()) return;
        span.setAttributes(
          defined({
            "toolpipe.arguments.size": sizes.arguments,
            "toolpipe.original.size": sizes.original,
            "toolpipe.result.size": sizes.result,
          }),
        );
        addChanges(span, changesSoFar());
        addPayloads(span, ending, context);
      }
      return traced({ method: "tools/call", tool: call.name, onEnd }, call, next, context);
    },
    listTools: (params, next, context) => traced({ method: "tools/list" }, params, next, context),
    readResource: (params, next, context) => traced({ method: "resources/read" }, params, next, context),
    servesResources: false,
  };
}

function addChanges(span: Span, changes: Change[]): void {
  if (changes.length === 0) return;
  span.setAttributes({
    "toolpipe.changed_by": [...new Set(changes.map(({ middleware }) => middleware))],
    "toolpipe.change.count": changes.length,
  });
  for (const { middleware, kind, path } of changes.slice(0, MAX_EVENTS))
    span.addEvent("toolpipe.change", {
      "toolpipe.middleware": middleware,
      "toolpipe.change.kind": kind,
      "toolpipe.change.path": path,
    });
}

function defined(attributes: Attributes): Attributes {
  return Object.fromEntries(Object.entries(attributes).filter(([, value]) => value !== undefined));
}
