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
import { defined, faultOf, isServer, labelsOf } from "./conventions.js";
import { currentHistograms, currentTracer, hasTelemetrySdk } from "./instruments.js";
import {
  concealedWithArguments,
  type Ending,
  observe,
  type PayloadOptions,
  payloadRules,
  sizesOf,
  verdictOn,
} from "./observe.js";
import { parentOf, withContext } from "./propagation.js";
import { idsAskedFor, idsNoted, publicUri, withoutIds } from "./stored-ids.js";

export const telemetryDescription: MiddlewareDescription = { name: "telemetry", options: payloadRules };

/** The SDK keeps 128 events of a span, and drops the earliest for more. */
const MAX_EVENTS = 100;

interface Operation<Answer> {
  method: string;
  tool?: string;
  uri?: string;
  /** The ids of stored results that the request and its answer name. */
  storedIds?(ending: Ending<Answer>): unknown[];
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
  const hasPayloads = wanted.arguments || wanted.results;

  function traced<Params extends { _meta?: Meta }, Answer>(
    { method, tool, uri, storedIds, onEnd }: Operation<Answer>,
    params: Params,
    next: (params: Params) => Promise<Answer>,
    context: RequestContext,
  ): Promise<Answer> {
    const start = performance.now();
    const labels = labelsOf(method, tool, context);
    const { parent, links } = parentOf(params._meta, isServer(context));
    const span = currentTracer()?.startSpan(
      tool ? `${method} ${tool}` : method,
      {
        kind: isServer(context) ? SpanKind.SERVER : SpanKind.CLIENT,
        attributes: defined({
          ...labels,
          "jsonrpc.request.id": context.requestId?.toString(),
          "mcp.session.id": context.sessionId,
          "mcp.resource.uri": typeof uri === "string" ? concealed(context, publicUri(uri)) : undefined,
        }),
        links,
      },
      parent,
    );
    const inside = span && trace.setSpan(parent, span);
    const answer = inside ? contexts.with(inside, () => next(withContext(params, inside))) : next(params);

    return observe(answer, context, (ending) => {
      try {
        const fault = faultOf(ending, context);
        span?.setAttributes(fault);
        if (span && fault["error.type"]) {
          const message = wanted.results
            ? withoutIds(concealedWithArguments(context, wordsOf(ending))[1], storedIds?.(ending) ?? [])
            : undefined;
          span.setStatus({ code: SpanStatusCode.ERROR, message });
        }
        const duration = currentHistograms()?.[isServer(context) ? "serverDuration" : "clientDuration"];
        duration?.record((performance.now() - start) / 1000, { ...labels, ...fault }, inside);
        onEnd?.(ending, span, labels);
      } finally {
        span?.end();
      }
    });
  }

  function tracedCall(call: ToolCall, next: Next, context: Context, askedIds: unknown[]): Promise<Outcome> {
    const changesSoFar = watchChanges(context);
    const storedIds = ({ answer }: Ending): unknown[] => [...askedIds, ...idsNoted(answer, call)];

    function addPayloads(span: Span, ending: Ending): void {
      if (!wanted.arguments && !wanted.results) return;
      const ids = storedIds(ending);
      const json = (value: unknown): string | undefined =>
        value === undefined ? value : withoutIds(stringifyExact(value) ?? "", ids);
      // The conventions keep the result for a call that has succeeded.
      const hasResult = wanted.results && verdictOn(ending, context).outcome === "ok";
      const [args, result] = concealedWithArguments(context, hasResult ? ending.answer : undefined);
      span.setAttributes(
        defined({
          "gen_ai.tool.call.arguments": wanted.arguments ? json(args) : undefined,
          "gen_ai.tool.call.result": json(result),
        }),
      );
    }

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
      if (hasPayloads) addPayloads(span, ending);
    }

    return traced({ method: "tools/call", tool: call.name, storedIds, onEnd }, call, next, context);
  }

  return {
    name: "telemetry",
    phase: "observe",
    callTool(call, next, context) {
      if (!hasTelemetrySdk()) return next(call);
      if (!hasPayloads) return tracedCall(call, next, context, []);
      return idsAskedFor(context).then((ids) => tracedCall(call, next, context, ids));
    },
    listTools: (params, next, context) => traced({ method: "tools/list" }, params, next, context),
    readResource: (params, next, context) =>
      traced({ method: "resources/read", uri: params.uri }, params, next, context),
    servesResources: false,
  };
}

/** What a failure says: the message of an error, or the text of a result with `isError`. */
function wordsOf(ending: Ending<unknown>): string {
  if ("error" in ending) return errorFields(ending.error).message;
  return (blocksOf(ending.answer as ToolResult) ?? []).flatMap((block) => textOf(block) ?? []).join("\n");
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
