// Tests rate limits that are shared through a real Redis. `redis-server` is found on the PATH, or through the
// variable REDIS_SERVER.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { fileURLToPath } from "node:url";
import { pipeline } from "@toolpipe/core";
import { eventually } from "@toolpipe/fixtures/cli";
import { makeClient, stdio } from "@toolpipe/fixtures/connect";
import { scratch } from "@toolpipe/fixtures/helpers";
import { freePorts } from "@toolpipe/fixtures/ports";
import { rateLimit } from "@toolpipe/resilience";
import { Redis } from "ioredis";
import { RateLimiterMemory, RateLimiterRedis } from "rate-limiter-flexible";
import { expect, onTestFinished, test } from "vitest";

const SERVER = fileURLToPath(new URL("limited-server.js", import.meta.url));

async function startRedis() {
  const [[port], home] = [await freePorts(1), await scratch(onTestFinished)];
  const redis = spawn(
    process.env.REDIS_SERVER ?? "redis-server",
    ["--bind", "127.0.0.1", "--port", port, "--save", ""],
    {
      cwd: home,
      env: { HOME: home, PATH: process.env.PATH },
    },
  );
  await once(redis, "spawn");
  const exited = once(redis, "exit");
  const stop = () => redis.kill("SIGKILL") && exited;
  onTestFinished(stop);
  let output = "";
  redis.stdout.on("data", (chunk) => {
    output += chunk;
  });
  await eventually(() => expect(output).toContain("Ready to accept connections"));
  return { port, stop, pause: () => redis.kill("SIGSTOP"), resume: () => redis.kill("SIGCONT") };
}

test("two processes share one limit through Redis, and run nothing once it is down", async () => {
  const redis = await startRedis();
  const replicas = await Promise.all(
    [1, 2].map(async () => {
      const client = makeClient({ sdk: "v2" });
      onTestFinished(() => client.close());
      await client.connect(stdio({ sdk: "v2" }, [SERVER, String(redis.port)]));
      return () => client.callTool({ name: "pid", arguments: {} });
    }),
  );
  // Each process makes 25 calls, which by themselves would be within the limit of 30.
  const results = await Promise.all(replicas.flatMap((call) => Array.from({ length: 25 }, call)));
  const texts = (isError) =>
    results.filter((result) => !!result.isError === isError).map(({ content }) => content[0].text);
  expect([texts(false).length, new Set(texts(false)).size]).toEqual([30, 2]);
  expect(texts(true)).toEqual(
    Array(20).fill(expect.stringMatching(/Try again in (?:600|5\d\d(?:\.\d)?) s\. The tool did not run/)),
  );

  await redis.stop();
  for (const call of replicas)
    expect((await call()).content[0].text).toMatch(/could not be checked.* did not run/);
});

test.each([
  ["ioredis's defaults", {}],
  ["the README's options", { enableOfflineQueue: false, commandTimeout: 1000 }],
])(
  "with %s, a Redis that goes silent holds no call, and counts again once it is back",
  async (_, options) => {
    const redis = await startRedis();
    const storeClient = new Redis(Number(redis.port), "127.0.0.1", options).on("error", () => {});
    onTestFinished(() => storeClient.disconnect());
    await once(storeClient, "ready");
    const limit = { points: 10, duration: 600 };
    const insuranceLimiter = new RateLimiterMemory({ ...limit, points: 1 });
    const [bare, insured] = [{}, { insuranceLimiter }].map((more) => {
      const limiter = new RateLimiterRedis({ storeClient, ...limit, ...more });
      const pipe = pipeline([rateLimit({ limiter })], { onError() {} });
      return async () =>
        (await pipe.run({ name: "bake" }, () => ({ content: [] }))).content[0]?.text ?? "ran";
    });
    expect(await bare()).toBe("ran");

    redis.pause();
    expect(await Promise.all([bare(), insured(), insured()])).toEqual([
      expect.stringMatching(/could not be checked.* did not run/),
      "ran",
      expect.stringContaining("You have reached the rate limit"),
    ]);

    redis.resume();
    expect([await bare(), await insured()]).toEqual(["ran", "ran"]);
  },
);
