import { type CallToolResult, McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { pipeline, type ToolResult } from "@toolpipe/core";
import { deferred } from "@toolpipe/core/internal";
import { errorResult, rendersWidgets } from "@toolpipe/core/kit";
import { logToStderr } from "@toolpipe/proxy/kit";
import { z } from "zod";
import type { Flags } from "../arguments.js";
import { signalled } from "../signals.js";
import { version } from "../usage.js";
import { UsageError } from "../usage-error.js";
import { type Client, Interview } from "./interview.js";

/** Serves the probe on stdio, until the host leaves. */
export async function probe({ command }: Flags): Promise<number> {
  if (command.length > 0) throw new UsageError("probe takes no arguments: it is a server itself");
  if (process.stdin.isTTY)
    logToStderr('This is an MCP server. Add it to your host, and tell the model: "Run the toolpipe probe."');
  const left = deferred();
  process.stdin.on("close", () => left.resolve());
  serveStdio(probeServer);
  await Promise.race([left.promise, signalled()]);
  return 0;
}

function probeServer(): McpServer {
  let interview: Interview | undefined;
  let client: Client = {};
  const server = new McpServer({ name: "toolpipe-probe", version: version() });
  const annotations = { readOnlyHint: true, openWorldHint: false };
  const answer = (result: ToolResult | undefined): CallToolResult =>
    (result ?? errorResult("Call start first.")) as CallToolResult;

  server.registerTool(
    "start",
    {
      description:
        "Runs the toolpipe probe, which measures what this host shows you of tool results. Call this first, and do what each answer says until one has a profile.",
      annotations,
    },
    () => {
      interview = new Interview();
      return answer(interview.start());
    },
  );
  server.registerTool(
    "sample",
    {
      description: "Gives one of the probe's samples, with marks to report.",
      inputSchema: z.object({ step: z.coerce.number().describe("A step that start or report has named") }),
      annotations,
    },
    ({ step }) => answer(interview?.sample(step)),
  );
  server.registerTool(
    "report",
    {
      description: "Takes the marks that you saw in the latest samples, and says what to do next.",
      inputSchema: z.object({ marks: z.array(z.coerce.string()).describe("Empty if you saw none") }),
      annotations,
    },
    ({ marks }) => answer(interview?.report(marks, client)),
  );
  // A stage is told who is calling in the same way in both eras of the protocol.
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
