// The members of MCP's messages. Those that a client checks are kept from patterns, which could match in a type or a
// date and have the whole message rejected. Every other member, known or not, is looked at.

import { CHANGED_KEY, isKnownBlockType, isValidAnnotation, mapShared } from "@toolpipe/core/internal";
import { isHopKey, isRecord, omit } from "@toolpipe/core/kit";
import { asUri } from "./marker.js";
import type { Members } from "./redactor.js";

type Member = Members[string];

const anyValue: Member = (value, redactor) => redactor.value(value);

const keptIf =
  (isSound: (value: unknown) => boolean): Member =>
  (value, redactor) =>
    isSound(value) ? value : redactor.value(value);

const fields =
  (members: Members): Member =>
  (value, redactor) =>
    redactor.fields(value, members);

const listOf =
  (members: Members): Member =>
  (value, redactor) =>
    Array.isArray(value)
      ? mapShared(value, (item) => redactor.fields(item, members))
      : redactor.fields(value, members);

const asIs: Member = (value) => value;
const number = keptIf((value) => typeof value === "number");
const payload: Member = (value, redactor, { mimeType }) => redactor.payload(value, mimeType);

const uri: Member = (value, redactor) => {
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

const CONTENTS: Members = {
  uri,
  mimeType: anyValue,
  text: anyValue,
  blob: payload,
  annotations,
  _meta: anyValue,
};

const BLOCK: Members = {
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

/** A pattern could match in the mark that an earlier pass has left. */
const resultMeta: Member = (value, redactor) => {
  if (!isRecord(value) || value[CHANGED_KEY] !== true) return redactor.value(value);
  const rest = omit(value, CHANGED_KEY);
  const redacted = redactor.value(rest);
  return redacted === rest ? value : { ...(redacted as object), [CHANGED_KEY]: true };
};

export const RESULT: Members = {
  content: listOf(BLOCK),
  structuredContent: anyValue,
  isError: anyValue,
  _meta: resultMeta,
};

export const READ_RESULT: Members = {
  contents: listOf(CONTENTS),
  ttlMs: number,
  cacheScope: keptIf((value) => value === "public" || value === "private"),
  _meta: anyValue,
};

export const NOTIFICATION_PARAMS: Members = {
  progressToken: asIs,
  progress: number,
  total: number,
  level: keptIf((value) =>
    /^(?:debug|info|notice|warning|error|critical|alert|emergency)$/.test(String(value)),
  ),
  message: anyValue,
  logger: anyValue,
  data: anyValue,
  // The protocol's own keys say which request it belongs to.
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
