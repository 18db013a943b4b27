import { randomUUID } from "node:crypto";
import { CreateBucketCommand, S3Client } from "@aws-sdk/client-s3";
import { configFile, RAW, rawHost } from "@toolpipe/fixtures/cli";
import { listen, makeClient, script, stdio } from "@toolpipe/fixtures/connect";
import { png } from "@toolpipe/fixtures/results";
import { entryOf, storeContract } from "@toolpipe/fixtures/store-contract";
import { s3Store } from "@toolpipe/store/s3";
import { beforeAll, describe, expect, onTestFinished, test } from "vitest";

const endpoint = process.env.TOOLPIPE_S3_ENDPOINT;
const settings = (endpoint) => ({
  endpoint,
  region: "us-east-1",
  forcePathStyle: true,
  credentials: { accessKeyId: "toolpipe", secretAccessKey: "toolpipe" },
});

if (!endpoint)
  process.stderr.write(
    "\nSkipping the S3 suite: TOOLPIPE_S3_ENDPOINT is not set. `npm run test:s3` starts a server for it.\n",
  );

describe.skipIf(!endpoint)("s3Store", () => {
  const options = { bucket: `test-${randomUUID()}`, client: settings(endpoint) };
  beforeAll(() => new S3Client(options.client).send(new CreateBucketCommand({ Bucket: options.bucket })));

  storeContract((more) => s3Store({ ...options, client: new S3Client(options.client), ...more }));

  test("one server process offloads, and another serves the link", async () => {
    const [first, second] = [makeClient({ sdk: "v1" }), makeClient({ sdk: "v1" })];
    for (const client of [first, second])
      await client.connect(stdio({ sdk: "v1" }, [script("offloading-server.js"), JSON.stringify(options)]));
    onTestFinished(() => second.close());
    const { uri } = (await first.callTool({ name: "shot", arguments: {} })).content.at(-1);
    await first.close();
    expect((await second.readResource({ uri })).contents).toEqual([
      { uri, mimeType: "image/png", blob: png(4, 4, 300_000) },
    ]);
  });

  test("with store.s3 in their config, one proxy serves the link of another", async () => {
    const args = [
      "--config",
      await configFile({ use: ["media-gate"], store: { s3: { ...options, client: settings(endpoint) } } }),
      "--",
      ...RAW,
    ];
    const [first, second] = [rawHost(args), rawHost(args)];
    const { uri } = (await first.call("image", { bytes: 1_000_000 })).result.content[1];
    expect(
      (await second.ask("resources/read", { uri })).result.contents[0].blob === png(1, 1, 1_000_000),
    ).toBe(true);
  });
});

test("an S3 server that never answers is given up", async () => {
  const { url, close } = await listen(() => {});
  onTestFinished(close);
  await expect(
    s3Store({ bucket: "b", client: settings(url.origin), timeoutMs: 100 }).put(entryOf(1)),
  ).rejects.toThrow(/abort/i);
});

test.each([
  ["is missing, where objects may be read", true],
  ["is an error, where they may not", false],
])("an entry that S3 denies %s", async (_, mayRead) => {
  // As AWS answers those who have no s3:ListBucket.
  const objects = new Map();
  const { url, close } = await listen(async (request, response) => {
    const [key] = request.url.split("?");
    const body = Buffer.concat(await request.toArray());
    if (request.method === "PUT") objects.set(key, body);
    if (request.method === "PUT" || (mayRead && objects.has(key))) return response.end(objects.get(key));
    response.writeHead(403).end("<Error><Code>AccessDenied</Code><Message>Access Denied</Message></Error>");
  });
  onTestFinished(close);
  const store = s3Store({ bucket: "b", client: settings(url.origin) });
  if (mayRead) expect([await store.get("gone"), await store.has("gone")]).toEqual([undefined, false]);
  else await expect(store.get("gone")).rejects.toThrow("Access Denied");
});
