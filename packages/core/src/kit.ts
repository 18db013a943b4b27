// `@toolpipe/core/kit`: the public helpers for anyone who writes middleware. A helper with nothing to change
// returns the object that it was given, and lets a malformed result pass.

export { alignBlocks } from "./engine/align.js";
export { concealed, explain, knownTools, mustKeepName, watchChanges, widgetUse } from "./engine/context.js";
export { callFailure } from "./engine/failure.js";
export { throughEnvelopes } from "./envelope/packing.js";
export { inexactNumbers } from "./json/numbers.js";
export { parseExact } from "./json/parse.js";
export { isWithinSize, jsonSize } from "./json/size.js";
export { stringifyExact } from "./json/stringify.js";
export { jsonIn } from "./json/text.js";
export { isRecord, jsonEqual, mapStrings, omit } from "./json/values.js";
export { appendBlocks, cutOf } from "./notes/cut.js";
export { renameReader } from "./notes/reader-calls.js";
export { offloadWithLink, serveOffloaded } from "./offload/links.js";
export { storeRule } from "./offload/offload.js";
export { globMatcher } from "./options/glob.js";
export { atLeast, checkOptions, oneOf, rules } from "./options/rules.js";
export { copyReplacer } from "./payload/copies.js";
export { mimeTypeOf } from "./payload/mime.js";
export { payloadOf } from "./payload/payload.js";
export { isPlaceholder, placeholder, placeholderText } from "./payload/placeholder.js";
export { validAnnotations } from "./protocol/annotations.js";
export {
  addedText,
  blocksOf,
  bodyOf,
  errorResult,
  isAddedText,
  isEmptyResult,
  isText,
  mapBlocks,
  mapTools,
  textOf,
  withText,
} from "./protocol/blocks.js";
export { allPages, toolsOn } from "./protocol/listing.js";
export { isHopKey } from "./protocol/meta.js";
export { isStateless } from "./protocol/protocol-version.js";
export { hasWidget, rendersWidgets } from "./protocol/widgets.js";
export { moveStructuredToText, structuredAsBlock } from "./structured/as-text.js";
export { holds, redundantTexts } from "./structured/holds.js";
export { replaceCopies } from "./structured/replace-copies.js";
export { standInPicker } from "./structured/schema.js";
