// `toolpipe probe`: an MCP server that measures what an unknown host shows its model of a tool result. It
// sends sample results with random marks in them, and the model reports the marks that it saw. The outcome is
// a profile of the host for the proxy's config, so that nobody has to guess what that host drops or
// truncates.

import { type CallToolResult, McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { pipeline, type ToolResult } from "@toolpipe/core";
import { deferred } from "@toolpipe/core/internal";
import { errorResult, rendersWidgets } from "@toolpipe/core/kit";
import { logToStderr } from "@toolpipe/proxy/kit";
import { z } from "zod";
import type { Flags } from "../arguments.js";
import { terminationSignal } from "../signals.js";
import { version } from "../usage.js";
import { UsageError } from "../usage-error.js";
import { type ProbedClient, ProbeRun } from "./probe-run.js";

/** Serves the probe on stdio, until the host closes the connection or a signal arrives. */
export async function probe({ positionals }: Flags): Promise<number> {
  if (positionals.length > 0) throw new UsageError("probe takes no arguments: it is a server itself");
  if (process.stdin.isTTY)
    logToStderr('This is an MCP server. Add it to your host, and tell the model: "Run the toolpipe probe."');
  const hostClosed = deferred();
  process.stdin.on("close", () => hostClosed.resolve());
  serveStdio(probeServer);
  await Promise.race([hostClosed.promise, terminationSignal()]);
  return 0;
}

function probeServer(): McpServer {
  let probeRun: ProbeRun | undefined;
  let client: ProbedClient = {};
  const server = new McpServer({ name: "toolpipe-probe", version: version() });
  const annotations = { readOnlyHint: true, openWorldHint: false };
  const toCallResult = (result: ToolResult | undefined): CallToolResult =>
    (result ?? errorResult("Call start first.")) as CallToolResult;

  server.registerTool(
    "start",
    {
      description:
        "Runs the toolpipe probe, which measures what this host shows you of tool results. Call this first, and do what each answer says until one has a profile.",
      annotations,
    },
    () => {
      probeRun = new ProbeRun();
      return toCallResult(probeRun.start());
    },
  );
  server.registerTool(
    "sample",
    {
      description: "Gives one of the probe's samples, with marks to report.",
      inputSchema: z.object({ step: z.coerce.number().describe("A step that start or report has named") }),
      annotations,
    },
    ({ step }) => toCallResult(probeRun?.sample(step)),
  );
  server.registerTool(
    "report",
    {
      description: "Takes the marks that you saw in the latest samples, and says what to do next.",
      inputSchema: z.object({ marks: z.array(z.coerce.string()).describe("Empty if you saw none") }),
      annotations,
    },
    ({ marks }) => toCallResult(probeRun?.report(marks, client)),
  );
  // The client is read from a stage's context, which has it in the same form for every protocol version.
  return pipeline([
    {
      name: "probe",
      callTool(call, next, context) {
        client = { name: context.clientInfo?.name, rendersWidgets: rendersWidgets(context) };
        return next(call);
      },
    },
  ]).attach(server);
}
