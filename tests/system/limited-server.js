// A stdio server for the test of a rate limit that replicas share. It counts calls in the Redis whose port is
// its argument.
import { once } from "node:events";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { pipeline } from "@toolpipe/core";
import { makeServer } from "@toolpipe/fixtures/servers";
import { rateLimit } from "@toolpipe/resilience";
import { Redis } from "ioredis";
import { RateLimiterRedis } from "rate-limiter-flexible";

const redis = new Redis(Number(process.argv[2]), "127.0.0.1", { enableOfflineQueue: false }).on(
  "error",
  () => {},
);
await once(redis, "ready");
process.stdin.on("end", () => redis.disconnect());

const limiter = new RateLimiterRedis({ storeClient: redis, points: 30, duration: 600 });
const pipe = pipeline([rateLimit({ limiter })]);
serveStdio(() =>
  pipe.attach(
    makeServer({ sdk: "v2" }, { pid: () => ({ content: [{ type: "text", text: String(process.pid) }] }) }),
  ),
);
