// Vitest's global setup for the S3 suite: it starts SeaweedFS, an S3-compatible server, on loopback. The
// executable is the one that the variable WEED names, or else `weed` on the PATH.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { CreateBucketCommand, PutObjectCommand, S3Client } from "@aws-sdk/client-s3";
import { freePorts } from "@toolpipe/fixtures/ports";

const credentials = { accessKeyId: "toolpipe", secretAccessKey: "toolpipe" };

export default async function start() {
  const home = await mkdtemp(join(tmpdir(), "toolpipe-s3-"));
  const identity = {
    name: "test",
    credentials: [{ accessKey: "toolpipe", secretKey: "toolpipe" }],
    actions: ["Admin", "Read", "Write", "List"],
  };
  await writeFile(join(home, "s3.json"), JSON.stringify({ identities: [identity] }));
  const ports = await freePorts(8);
  const portFlags = ["s3", "master", "volume", "filer"].flatMap((part, index) => [
    `-${part}.port=${ports[index]}`,
    `-${part}.port.grpc=${ports[index + 4]}`,
  ]);
  const flags = [
    "-ip=127.0.0.1",
    "-ip.bind=127.0.0.1",
    `-dir=${home}`,
    "-master.telemetry=false",
    "-master.volumeSizeLimitMB=32",
    "-volume.max=64",
    "-s3",
    "-s3.config=s3.json",
    "-s3.port.iceberg=0",
    ...portFlags,
  ];
  const weed = spawn(process.env.WEED ?? "weed", ["server", ...flags], {
    cwd: home,
    env: { HOME: home, PATH: process.env.PATH },
    stdio: "ignore",
  });
  await once(weed, "spawn");
  const exited = once(weed, "exit");

  async function stop() {
    weed.kill("SIGKILL");
    await exited;
    await rm(home, { recursive: true });
  }

  // SeaweedFS listens well before it can store anything, so wait until a write succeeds.
  const endpoint = `http://127.0.0.1:${ports[0]}`;
  const s3 = new S3Client({
    endpoint,
    region: "us-east-1",
    forcePathStyle: true,
    credentials,
    maxAttempts: 1,
  });
  for (let attempt = 1; ; attempt++) {
    try {
      await s3.send(new CreateBucketCommand({ Bucket: `ready-${attempt}` }));
      await s3.send(new PutObjectCommand({ Bucket: `ready-${attempt}`, Key: "ready", Body: "ready" }));
      process.env.TOOLPIPE_S3_ENDPOINT = endpoint;
      return stop;
    } catch (cause) {
      if (attempt < 120 && weed.exitCode === null) await setTimeout(500);
      else await stop().then(() => Promise.reject(new Error("SeaweedFS did not start", { cause })));
    }
  }
}
