// Says how to redact each member of MCP's results and notifications. A valid value that a client checks, such
// as a block's type or a date, is left alone: a user's pattern could match in it, and the client would reject
// the whole message. Every other member, known or not, is redacted.
// https://modelcontextprotocol.io/specification/2025-11-25/schema

import { CHANGED_KEY, isKnownBlockType, isValidAnnotation, mapShared } from "@toolpipe/core/internal";
import { isHopKey, isRecord, omit } from "@toolpipe/core/kit";
import { asUri } from "./marker.js";
import type { MemberRedactors } from "./redactor.js";

type MemberRedactor = MemberRedactors[string];

const anyValue: MemberRedactor = (value, redactor) => redactor.value(value);

/** Leaves a member alone if it is valid, and otherwise redacts it like any value. */
const keptIf =
  (isValid: (value: unknown) => boolean): MemberRedactor =>
  (value, redactor) =>
    isValid(value) ? value : redactor.value(value);

/**
 * Redacts a member that is an object, with these rules for its own members. `listOf` does so for each item.
 */
const fields =
  (members: MemberRedactors): MemberRedactor =>
  (value, redactor) =>
    redactor.fields(value, members);

const listOf =
  (members: MemberRedactors): MemberRedactor =>
  (value, redactor) =>
    Array.isArray(value)
      ? mapShared(value, (item) => redactor.fields(item, members))
      : redactor.fields(value, members);

const asIs: MemberRedactor = (value) => value;
const number = keptIf((value) => typeof value === "number");
const payload: MemberRedactor = (value, redactor, { mimeType }) => redactor.payload(value, mimeType);

const uri: MemberRedactor = (value, redactor) => {
  const redacted = redactor.value(value);
  return redacted !== value && typeof redacted === "string" ? asUri(redacted) : redacted;
};

const annotations = fields(
  Object.fromEntries(
    ["audience", "priority", "lastModified"].map((key) => [
      key,
      keptIf((value) => isValidAnnotation(key, value)),
    ]),
  ),
);

const CONTENTS: MemberRedactors = {
  uri,
  mimeType: anyValue,
  text: anyValue,
  blob: payload,
  annotations,
  _meta: anyValue,
};

const BLOCK: MemberRedactors = {
  ...CONTENTS,
  type: keptIf(isKnownBlockType),
  data: payload,
  resource: fields(CONTENTS),
  name: anyValue,
  title: anyValue,
  description: anyValue,
  size: number,
  icons: listOf({
    src: uri,
    mimeType: anyValue,
    sizes: anyValue,
    theme: keptIf((value) => value === "light" || value === "dark"),
  }),
};

/**
 * Redacts a result's `_meta`, except for the `toolpipe/changed` flag of an earlier redaction, which a pattern
 * could match.
 */
const resultMeta: MemberRedactor = (value, redactor) => {
  if (!isRecord(value) || value[CHANGED_KEY] !== true) return redactor.value(value);
  const rest = omit(value, CHANGED_KEY);
  const redacted = redactor.value(rest);
  return redacted === rest ? value : { ...(redacted as object), [CHANGED_KEY]: true };
};

export const RESULT: MemberRedactors = {
  content: listOf(BLOCK),
  structuredContent: anyValue,
  isError: anyValue,
  _meta: resultMeta,
};

export const READ_RESULT: MemberRedactors = {
  contents: listOf(CONTENTS),
  ttlMs: number,
  cacheScope: keptIf((value) => value === "public" || value === "private"),
  _meta: anyValue,
};

export const NOTIFICATION_PARAMS: MemberRedactors = {
  progressToken: asIs,
  progress: number,
  total: number,
  level: keptIf((value) =>
    /^(?:debug|info|notice|warning|error|critical|alert|emergency)$/.test(String(value)),
  ),
  message: anyValue,
  logger: anyValue,
  data: anyValue,
  // The keys that the protocol reserves stay, because they say which request the notification belongs to.
  _meta: (meta, redactor) =>
    redactor.fields(
      meta,
      Object.fromEntries(
        Object.keys(isRecord(meta) ? meta : {})
          .filter(isHopKey)
          .map((key) => [key, asIs]),
      ),
    ),
};
