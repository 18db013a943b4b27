// A stdio server with the middleware that production needs. It records spans once an
// OpenTelemetry SDK is started, as with `node --import ./otel.js`.
import { setTimeout as sleep } from "node:timers/promises";
import { McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { inOrder, pipeline } from "@toolpipe/core";
import { forHost } from "@toolpipe/hosts";
import { redact } from "@toolpipe/redact";
import { rateLimit, retry, timeout } from "@toolpipe/resilience";
import { callLog, telemetry } from "@toolpipe/telemetry";
import { toolFilter } from "@toolpipe/tool-filter";
import { z } from "zod";

const stages = inOrder([
  telemetry(),
  callLog((record) => console.error(JSON.stringify(record))), // stdout belongs to the protocol
  forHost(),
  process.env.ROLE !== "admin" && toolFilter({ deny: "delete_*" }),
  rateLimit({ calls: 60, perMs: 60_000 }),
  redact({ keys: ["password"] }),
  retry({ attempts: 3 }),
  timeout({ ms: Number(process.env.TIMEOUT_MS ?? 10_000) }),
]);
const pipe = pipeline(stages);

const say = (text: string) => ({ content: [{ type: "text" as const, text }] });

serveStdio(() => {
  const server = new McpServer({ name: "bakery", version: "1.0.0" });
  server.registerTool(
    "settings",
    { description: "The till's settings", annotations: { readOnlyHint: true } },
    () => ({
      ...say("The till logs in as baker, with rye-and-spelt."),
      structuredContent: {
        user: "baker",
        password: "rye-and-spelt",
        database: "postgres://till:sourdough@db/orders",
      },
    }),
  );
  server.registerTool(
    "bake",
    { description: "Bakes a batch", inputSchema: z.object({ seconds: z.number() }) },
    async ({ seconds }, { mcpReq: { signal } }) => say(await sleep(seconds * 1000, "Baked", { signal })),
  );
  server.registerTool("delete_orders", { description: "Deletes every order" }, () => say("Deleted"));
  return pipe.attach(server);
});
