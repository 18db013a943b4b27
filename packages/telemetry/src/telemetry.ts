import {
  type Attributes,
  context as contexts,
  type Span,
  SpanKind,
  SpanStatusCode,
  trace,
} from "@opentelemetry/api";
import type {
  Change,
  Context,
  Meta,
  Middleware,
  MiddlewareDescription,
  Next,
  Outcome,
  RequestContext,
  ToolCall,
  ToolResult,
} from "@toolpipe/core";
import { errorFields } from "@toolpipe/core/internal";
import { blocksOf, checkOptions, concealed, stringifyExact, textOf, watchChanges } from "@toolpipe/core/kit";
import { errorAttributesOf, isServer, labelsOf, withoutUndefined } from "./conventions.js";
import { currentHistograms, currentTracer, hasTelemetrySdk } from "./instruments.js";
import {
  classifyOutcome,
  concealedWithArguments,
  observe,
  type PayloadOptions,
  payloadRules,
  type RequestEnding,
  sizesOf,
} from "./observe.js";
import { parentOf, withTraceContext } from "./propagation.js";
import { idsAskedFor, idsInNotes, publicUri, withoutIds } from "./stored-ids.js";

/** The name and option rules by which the proxy offers this middleware, as in `--use telemetry`. */
export const telemetryDescription: MiddlewareDescription = { name: "telemetry", options: payloadRules };

/**
 * The most changes that become events of a span. The SDK keeps 128 events, and drops the earliest beyond
 * that.
 */
const MAX_EVENTS = 100;

/** Describes one MCP request to `traced`. */
interface TracedOperation<ResponseValue> {
  method: string;
  tool?: string;
  uri?: string;
  /**
   * Returns the ids of stored results in the request and its response, which have to be kept out of the span.
   */
  storedIds?(ending: RequestEnding<ResponseValue>): unknown[];
  /** Records what is specific to this method, just before the span ends. */
  onEnd?(ending: RequestEnding<ResponseValue>, span: Span | undefined, labels: Attributes): void;
}

/**
 * Records an OpenTelemetry span and a duration for each `tools/call`, `tools/list` and `resources/read`,
 * following OpenTelemetry's conventions for MCP. The tool runs with the span active, and the trace continues
 * to the next server in the request's `_meta`. Nothing is recorded until an OpenTelemetry SDK is registered.
 *
 * A tool call's span also has its sizes and the changes that inner stages made, in `toolpipe.*` attributes
 * and events. A task's result arrives later, and is not recorded. Put this outermost.
 *
 * @example
 * pipeline([telemetry(), forHost()]).attach(server);
 */
export function telemetry(options: PayloadOptions = {}): Middleware {
  const recorded = checkOptions("telemetry", options, payloadRules);
  const recordsContent = recorded.arguments || recorded.results;

  /** Runs `next` inside a new span, and records the request's duration and any error when it ends. */
  function traced<Params extends { _meta?: Meta }, ResponseValue>(
    { method, tool, uri, storedIds, onEnd }: TracedOperation<ResponseValue>,
    params: Params,
    next: (params: Params) => Promise<ResponseValue>,
    context: RequestContext,
  ): Promise<ResponseValue> {
    const start = performance.now();
    const labels = labelsOf(method, tool, context);
    const { parent, links } = parentOf(params._meta, isServer(context));
    const span = currentTracer()?.startSpan(
      tool ? `${method} ${tool}` : method,
      {
        kind: isServer(context) ? SpanKind.SERVER : SpanKind.CLIENT,
        attributes: withoutUndefined({
          ...labels,
          "jsonrpc.request.id": context.requestId?.toString(),
          "mcp.session.id": context.sessionId,
          "mcp.resource.uri": typeof uri === "string" ? concealed(context, publicUri(uri)) : undefined,
        }),
        links,
      },
      parent,
    );
    const spanContext = span && trace.setSpan(parent, span);
    const response = spanContext
      ? contexts.with(spanContext, () => next(withTraceContext(params, spanContext)))
      : next(params);

    return observe(response, context, (ending) => {
      try {
        const errorAttributes = errorAttributesOf(ending, context);
        span?.setAttributes(errorAttributes);
        if (span && errorAttributes["error.type"]) {
          // The conventions recommend the error's message here. It is opt-in, since messages quote arguments.
          const message = recorded.results
            ? withoutIds(concealedWithArguments(context, failureTextOf(ending))[1], storedIds?.(ending) ?? [])
            : undefined;
          span.setStatus({ code: SpanStatusCode.ERROR, message });
        }
        const duration = currentHistograms()?.[isServer(context) ? "serverDuration" : "clientDuration"];
        duration?.record((performance.now() - start) / 1000, { ...labels, ...errorAttributes }, spanContext);
        onEnd?.(ending, span, labels);
      } finally {
        span?.end();
      }
    });
  }

  /** Traces a `tools/call`. `askedIds` are the ids of stored results in its arguments. */
  function tracedCall(call: ToolCall, next: Next, context: Context, askedIds: unknown[]): Promise<Outcome> {
    const changesSoFar = watchChanges(context);
    const storedIds = ({ response }: RequestEnding): unknown[] => [
      ...askedIds,
      ...idsInNotes(response, call),
    ];

    function addContent(span: Span, ending: RequestEnding): void {
      if (!recorded.arguments && !recorded.results) return;
      const ids = storedIds(ending);
      const json = (value: unknown): string | undefined =>
        value === undefined ? value : withoutIds(stringifyExact(value) ?? "", ids);
      // The conventions allow the result attribute only for a call that has succeeded.
      const hasResult = recorded.results && classifyOutcome(ending, context).outcome === "ok";
      const [args, result] = concealedWithArguments(context, hasResult ? ending.response : undefined);
      span.setAttributes(
        withoutUndefined({
          "gen_ai.tool.call.arguments": recorded.arguments ? json(args) : undefined,
          "gen_ai.tool.call.result": json(result),
        }),
      );
    }

    function onEnd(ending: RequestEnding, span: Span | undefined, labels: Attributes): void {
      const sizes = sizesOf(ending, context);
      const histograms = currentHistograms();
      if (sizes.original !== undefined) histograms?.originalSize.record(sizes.original, labels);
      if (sizes.result !== undefined) histograms?.resultSize.record(sizes.result, labels);
      if (!span?.isRecording()) return;
      span.setAttributes(
        withoutUndefined({
          "toolpipe.arguments.size": sizes.arguments,
          "toolpipe.original.size": sizes.original,
          "toolpipe.result.size": sizes.result,
        }),
      );
      addChanges(span, changesSoFar());
      if (recordsContent) addContent(span, ending);
    }

    return traced({ method: "tools/call", tool: call.name, storedIds, onEnd }, call, next, context);
  }

  return {
    name: "telemetry",
    phase: "observe",
    callTool(call, next, context) {
      if (!hasTelemetrySdk()) return next(call);
      if (!recordsContent) return tracedCall(call, next, context, []);
      return idsAskedFor(context).then((ids) => tracedCall(call, next, context, ids));
    },
    listTools: (params, next, context) => traced({ method: "tools/list" }, params, next, context),
    readResource: (params, next, context) =>
      traced({ method: "resources/read", uri: params.uri }, params, next, context),
    servesResources: false,
  };
}

/** Returns the text of a failure: the message of an error, or the text of a result with `isError`. */
function failureTextOf(ending: RequestEnding<unknown>): string {
  if ("error" in ending) return errorFields(ending.error).message;
  return (blocksOf(ending.response as ToolResult) ?? []).flatMap((block) => textOf(block) ?? []).join("\n");
}

/**
 * Adds the changes that inner stages made to the result: which stages, how many changes, and an event for
 * each.
 */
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
