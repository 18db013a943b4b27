// `@toolpipe/core/kit`: what more than one middleware needs, so that it exists once.

export { alignBlocks } from "./align.js";
export { isValidAnnotation, validAnnotations } from "./annotations.js";
export { bytesOf, decodeBase64, decodeHead, encodeBase64, splitDataUrl, toBase64 } from "./base64.js";
export { blocksOf, bodyOf, isBlock, isText, mapBlocks, mapTools, textOf } from "./blocks.js";
export { markDigits, parseExact, stringifyExact, unmarkDigits } from "./digits.js";
export { globMatcher } from "./glob.js";
export { heldBlocks, holds, repeats } from "./holds.js";
export { isRecord, jsonEqual, keysOf, mapStrings, omit, own, parseJson, serialisable } from "./json.js";
export { jsonIn, mapJsonStrings } from "./json-text.js";
export { inlineUri, Lifter, payloadBlock } from "./lifter.js";
export { filterMeta, isHopKey } from "./meta.js";
export { essenceOf, mimeTypeOf } from "./mime.js";
export { inexactNumbers } from "./numbers.js";
export { fetchOffloaded, offload, type StoreFailure, serveOffloaded, storeRule } from "./offload.js";
export { atLeast, check, checkOptions, oneOf, type Rule, rules } from "./options.js";
export { paramHeaders } from "./param-headers.js";
export { type Payload, payloadOf, replacePayload } from "./payload.js";
export {
  addedText,
  BASE64_PLACEHOLDER,
  errorResult,
  isAddedText,
  isPlaceholder,
  placeholder,
  placeholderText,
} from "./placeholder.js";
export { asPlainText, describeResource, utf8Length } from "./plain-text.js";
export { hasBlockType, isStateless } from "./revision.js";
