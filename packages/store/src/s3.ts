// The entry point `@toolpipe/store/s3`. It is separate because it needs the optional package
// `@aws-sdk/client-s3`.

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
import { createStore, HOUR, positive, type StoreBackend } from "./store.js";

export interface S3StoreOptions {
  /** The name of the bucket. */
  bucket: string;
  /**
   * An `S3Client`, or the settings for one (`endpoint`, `region`, `credentials`, …). Default: the AWS SDK's
   * own defaults.
   */
  client?: S3Client | S3ClientConfig;
  /** The start of each object's key. Default: `"toolpipe/"`. */
  prefix?: string;
  /**
   * How long an entry can be read after it was stored, in milliseconds. Default: 24 hours. The store deletes
   * an expired object only when that is read, so give the bucket a lifecycle rule for the prefix.
   */
  ttlMs?: number;
  /**
   * The timeout of each request to S3, in milliseconds. A tool result waits for its write. Default: 20
   * seconds.
   */
  timeoutMs?: number;
}

const defaults = {
  client: {},
  prefix: "toolpipe/",
  ttlMs: 24 * HOUR,
  timeoutMs: 20_000,
} satisfies Partial<S3StoreOptions>;

/**
 * The key of a one-byte object, which is written and read back to distinguish a missing entry from a missing
 * permission.
 */
const READ_CHECK_KEY = "read-check";
/** How long the outcome of that check is reused. */
const READ_CHECK_MS = 60_000;

/**
 * Creates a store that keeps entries in an S3 bucket, so that any replica of a server can serve a link that
 * another replica made. It has no size limit.
 *
 * The credentials need `s3:GetObject`, `s3:PutObject` and `s3:DeleteObject` under the prefix. `s3:ListBucket`
 * is optional: without it, the store also writes a one-byte object named `read-check`. Reading an entry whose
 * bytes have changed throws an error with the code `EDAMAGED`.
 *
 * @example
 * const store = s3Store({ bucket: "payloads", client: { region: "eu-west-1" } });
 * mediaGate({ maxBytes: 1_000_000, store });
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
  const locationOf = (key: string): { Bucket: string; Key: string } => ({
    Bucket: bucket,
    Key: prefix + key,
  });
  const timeoutOptions = (): { abortSignal: AbortSignal } => ({
    abortSignal: AbortSignal.timeout(Math.min(timeoutMs, MAX_DELAY_MS)),
  });

  const write = (key: string, bytes: Uint8Array): Promise<unknown> =>
    s3.send(new PutObjectCommand({ ...locationOf(key), Body: bytes }), timeoutOptions());

  async function read(key: string, length?: number): Promise<Uint8Array | undefined> {
    const Range = length === undefined ? undefined : `bytes=0-${length - 1}`;
    const { Body } = await s3.send(new GetObjectCommand({ ...locationOf(key), Range }), timeoutOptions());
    return Body?.transformToByteArray();
  }

  let checkedAt = -Infinity;
  let readCheck = Promise.resolve(false);
  /**
   * Whether these credentials may read an object that exists. Without `s3:ListBucket`, S3 returns
   * `AccessDenied` for a missing object too, so that error alone doesn't show which is the case.
   */
  function mayRead(): Promise<boolean> {
    if (Date.now() - checkedAt >= READ_CHECK_MS) {
      checkedAt = Date.now();
      readCheck = write(READ_CHECK_KEY, Uint8Array.of(0))
        .then(() => read(READ_CHECK_KEY))
        .then(Boolean, () => false);
    }
    return readCheck;
  }

  const backend: StoreBackend = {
    crc32,
    write: async (id, bytes) => void (await write(hashedKey(id), bytes)),
    read: (id, length) =>
      read(hashedKey(id), length).catch(async (error: unknown) => {
        const name = isRecord(error) && error.name;
        if (name === "NoSuchKey" || (name === "AccessDenied" && (await mayRead()))) return undefined;
        throw error;
      }),
    async remove(id) {
      await s3.send(new DeleteObjectCommand(locationOf(hashedKey(id))), timeoutOptions());
    },
  };
  return createStore(() => backend, { ttlMs, maxBytes: Infinity });
}
