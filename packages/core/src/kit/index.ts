// `@toolpipe/core/kit`: what more than one middleware needs, so that it exists once.

export { alignBlocks, type Pairing } from "./align.js";
export { isValidAnnotation, validAnnotations } from "./annotations.js";
export { decodeHead, isBase64, splitDataUrl } from "./base64.js";
export { blocksOf, bodyOf, isBlock, isText, mapBlocks, mapTools } from "./blocks.js";
export { buriedPayload } from "./buried.js";
export { globMatcher } from "./glob.js";
export { isRecord, jsonEqual, keysOf, mapStrings, omit, own, parseJson, serialisable } from "./json.js";
export { jsonIn } from "./json-text.js";
export { filterMeta, isHopKey } from "./meta.js";
export { essenceOf, mimeTypeOf } from "./mime.js";
export { inexactNumbers } from "./numbers.js";
export { check, checkOptions, oneOf, type Rule, rules } from "./options.js";
export { type Payload, payloadOf, replacePayload } from "./payload.js";
export {
  addedText,
  BASE64_PLACEHOLDER,
  errorResult,
  isAddedText,
  isPlaceholder,
  placeholder,
  placeholderText,
  type Withheld,
} from "./placeholder.js";
export { isStateless } from "./revision.js";
