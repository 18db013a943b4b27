import { crc32 } from "node:zlib";
import {
  DeleteObjectCommand,
  GetObjectCommand,
  PutObjectCommand,
  S3Client,
  type S3ClientConfig,
} from "@aws-sdk/client-s3";
import type { Store } from "@toolpipe/core";
import { check, MAX_DELAY_MS } from "@toolpipe/core/internal";
import { checkOptions, isRecord, rules } from "@toolpipe/core/kit";
import { hashedKey } from "./hashed-key.js";
import { type Backend, createStore, HOUR, positive } from "./store.js";

export interface S3StoreOptions {
  bucket: string;
  /** A client, or the settings for one (`endpoint`, `region`, `credentials`, …). The AWS SDK's defaults otherwise. */
  client?: S3Client | S3ClientConfig;
  /** What each object's key starts with. `"toolpipe/"`. */
  prefix?: string;
  /** How long an entry can be read. 24 hours. Give the bucket a lifecycle rule that deletes objects after it. */
  ttlMs?: number;
  /** How long one read or write may take; a result waits for it. 20 seconds. */
  timeoutMs?: number;
}

const defaults = {
  client: {},
  prefix: "toolpipe/",
  ttlMs: 24 * HOUR,
  timeoutMs: 20_000,
} satisfies Partial<S3StoreOptions>;

/** An object of one byte, which is written and read to tell a missing entry from a missing permission. */
const READ_CHECK_KEY = "read-check";
const READ_CHECK_MS = 60_000;

/**
 * Keeps payloads in an S3 bucket, so that any replica can serve a link that another made.
 *
 * @example
 * mediaGate({ maxBytes: 1_000_000, store: s3Store({ bucket: "payloads", client: { region: "eu-west-1" } }) });
 */
export function s3Store(options: S3StoreOptions): Store {
  check("s3Store", 'option "bucket"', options?.bucket, rules.name);
  const { bucket, client, prefix, ttlMs, timeoutMs } = {
    ...defaults,
    ...checkOptions("s3Store", options, {
      bucket: rules.name,
      client: { takes: "an S3Client or its settings", test: isRecord },
      prefix: { takes: "a string", test: (value) => typeof value === "string" },
      ttlMs: positive,
      timeoutMs: {
        takes: "a whole number from 1 up",
        test: (value) => positive.test(value) && value !== Infinity,
      },
    }),
  };
  const s3 = "send" in client ? (client as S3Client) : new S3Client(client);
  const at = (key: string): { Bucket: string; Key: string } => ({ Bucket: bucket, Key: prefix + key });
  const inTime = (): { abortSignal: AbortSignal } => ({
    abortSignal: AbortSignal.timeout(Math.min(timeoutMs, MAX_DELAY_MS)),
  });

  const write = (key: string, bytes: Uint8Array): Promise<unknown> =>
    s3.send(new PutObjectCommand({ ...at(key), Body: bytes }), inTime());

  async function read(key: string, length?: number): Promise<Uint8Array | undefined> {
    const Range = length === undefined ? undefined : `bytes=0-${length - 1}`;
    const { Body } = await s3.send(new GetObjectCommand({ ...at(key), Range }), inTime());
    return Body?.transformToByteArray();
  }

  let checkedAt = -Infinity;
  let readCheck = Promise.resolve(false);
  /** Whether these credentials may read an object that is there. S3 denies a missing one to those who may not list. */
  function mayRead(): Promise<boolean> {
    if (Date.now() - checkedAt >= READ_CHECK_MS) {
      checkedAt = Date.now();
      readCheck = write(READ_CHECK_KEY, Uint8Array.of(0))
        .then(() => read(READ_CHECK_KEY))
        .then(Boolean, () => false);
    }
    return readCheck;
  }

  const backend: Backend = {
    crc32,
    write: async (id, bytes) => void (await write(hashedKey(id), bytes)),
    read: (id, length) =>
      read(hashedKey(id), length).catch(async (error: unknown) => {
        const name = isRecord(error) && error.name;
        if (name === "NoSuchKey" || (name === "AccessDenied" && (await mayRead()))) return undefined;
        throw error;
      }),
    async remove(id) {
      await s3.send(new DeleteObjectCommand(at(hashedKey(id))), inTime());
    },
  };
  return createStore(() => backend, { ttlMs, maxBytes: Infinity });
}
