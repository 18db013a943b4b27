import { context as contexts, propagation, SpanKind, SpanStatusCode, trace } from "@opentelemetry/api";
import { mapContent, pipeline, RpcError } from "@toolpipe/core";
import { checkMiddleware } from "@toolpipe/core/testing";
import { CELLS } from "@toolpipe/fixtures/cells";
import { connect } from "@toolpipe/fixtures/connect";
import { startOtel } from "@toolpipe/fixtures/otel";
import { text } from "@toolpipe/fixtures/results";
import { makeServer } from "@toolpipe/fixtures/servers";
import { telemetry } from "@toolpipe/telemetry";
import { expect, onTestFinished, test } from "vitest";

const trim = mapContent("trim", (block) => text(block.text.trim()));
const CALL = { name: "bake", arguments: { word: "private" } };
const PARENT = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01";

function started() {
  const otel = startOtel();
  onTestFinished(otel.stop);
  return otel;
}

test.each(CELLS.filter(({ side }) => side === "server"))(
  "$title, one trace runs from the agent to the tool's own work",
  async (cell) => {
    // The middleware is made first, as in a module that is loaded before the SDK starts.
    const pipes = { onServer: pipeline([telemetry(), trim]), onClient: pipeline([telemetry()]) };
    const otel = started();
    const tracer = trace.getTracer("test");
    function bake() {
      tracer.startSpan("oven").end();
      return { content: [text(` ${propagation.getActiveBaggage().getEntry("shop").value} private `)] };
    }
    const client = await connect(cell, () => makeServer({ ...cell, api: "Server" }, { bake }), pipes);
    onTestFinished(() => client.close());
    const agent = tracer.startSpan("agent");
    const baggage = propagation.createBaggage({ shop: { value: "north" } });
    const result = await contexts.with(
      propagation.setBaggage(trace.setSpan(contexts.active(), agent), baggage),
      () => client.callTool(CALL),
    );
    expect(result.content).toEqual([text("north private")]);

    const named = (name, kind) => otel.spans().find((span) => span.name === name && span.kind === kind);
    const chain = [
      agent,
      named("tools/call bake", SpanKind.CLIENT),
      named("tools/call bake", SpanKind.SERVER),
      named("oven", SpanKind.INTERNAL),
    ];
    expect(chain.slice(1).map((span) => span.parentSpanContext.spanId)).toEqual(
      chain.slice(0, -1).map((span) => span.spanContext().spanId),
    );
    const labels = {
      "mcp.method.name": "tools/call",
      "gen_ai.tool.name": "bake",
      "gen_ai.operation.name": "execute_tool",
      "mcp.protocol.version": cell.era ? "2026-07-28" : "2025-11-25",
    };
    const size = (value) => JSON.stringify({ content: [text(value)] }).length;
    const [, onClient, onServer] = chain;
    expect(onServer.attributes).toEqual({
      ...labels,
      "jsonrpc.request.id": expect.toSatisfy(
        (id) => /^\d+$/.test(id) && id === onClient.attributes["jsonrpc.request.id"],
      ),
      "mcp.session.id": client.transport.sessionId,
      "toolpipe.arguments.size": 18,
      "toolpipe.original.size": size(" north private "),
      "toolpipe.result.size": size("north private"),
      "toolpipe.changed_by": ["trim"],
      "toolpipe.change.count": 1,
    });
    expect(onServer.events.map(({ name, attributes }) => [name, attributes])).toEqual([
      [
        "toolpipe.change",
        {
          "toolpipe.middleware": "trim",
          "toolpipe.change.kind": "changed",
          "toolpipe.change.path": "/content/0/text",
        },
      ],
    ]);

    const metrics = await otel.metrics();
    for (const side of ["client", "server"]) {
      const { descriptor, dataPoints } = metrics[`mcp.${side}.operation.duration`];
      const { attributes, value } = dataPoints.find((point) => point.attributes["gen_ai.tool.name"]);
      expect([descriptor.unit, attributes, value.count, value.sum > 0 && value.sum < 20]).toEqual([
        "s",
        labels,
        1,
        true,
      ]);
    }
    expect(metrics["toolpipe.result.size"].dataPoints[0].value).toMatchObject({
      count: 2,
      sum: 2 * size("north private"),
    });
  },
);

test.each([
  [{ "error.type": "tool_error" }, () => ({ content: [text("private")], isError: true })],
  [
    { "error.type": "-32602", "rpc.response.status_code": "-32602" },
    () => Promise.reject(new RpcError(-32602, "private")),
  ],
  [{ "error.type": "TypeError" }, () => Promise.reject(new TypeError("private"))],
])("a failure has %j, and none of its words", async (attributes, handler) => {
  const otel = started();
  await pipeline([telemetry()])
    .run(CALL, handler)
    .catch(() => {});
  const [span] = otel.spans();
  expect(span).toMatchObject({ attributes, status: { code: SpanStatusCode.ERROR } });
  expect(JSON.stringify([span.attributes, span.events, span.status])).not.toContain("private");
  expect((await otel.metrics())["mcp.server.operation.duration"].dataPoints[0].attributes).toMatchObject(
    attributes,
  );
});

test("arguments and results are there if they are asked for", async () => {
  const otel = started();
  await pipeline([telemetry({ arguments: true, results: true })]).run(CALL, () => ({ content: [] }));
  expect(otel.spans()[0].attributes).toMatchObject({
    "gen_ai.tool.call.arguments": '{"word":"private"}',
    "gen_ai.tool.call.result": '{"content":[]}',
  });
});

test("a server continues the caller's trace, links to the HTTP request's span, and ignores a parent that is none", async () => {
  const otel = started();
  const request = trace.getTracer("test").startSpan("POST");
  for (const traceparent of [PARENT, "nonsense", { a: 1 }])
    await contexts.with(trace.setSpan(contexts.active(), request), () =>
      pipeline([telemetry()]).run({ ...CALL, _meta: { traceparent } }, () => ({ content: [] }), {
        side: "server",
      }),
    );
  const { spanId } = request.spanContext();
  expect(
    otel
      .spans()
      .map(({ parentSpanContext, links }) => [
        parentSpanContext.spanId,
        links.map(({ context }) => context.spanId),
      ]),
  ).toEqual([
    ["b7ad6b7169203331", [spanId]],
    [spanId, []],
    [spanId, []],
  ]);
});

test("with an SDK it keeps the rules, and has spans for listings too", async () => {
  const otel = started();
  await checkMiddleware(telemetry({ arguments: true, results: true }));
  expect(new Set(otel.spans().map(({ name }) => name))).toEqual(new Set(["tools/call sample", "tools/list"]));
});

test("with no SDK, a call goes on as it came", async () => {
  const call = { ...CALL, _meta: { traceparent: PARENT } };
  expect((await pipeline([telemetry()]).run(call, (inner) => ({ content: [], inner }))).inner).toBe(call);
});
