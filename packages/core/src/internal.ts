// `@toolpipe/core/internal`: the helpers that toolpipe's own packages share, beyond the public ones in
// `kit.ts`. It is not an API for users. But those packages are released separately and depend on it, so an
// export may be removed only in a major release.

export { andThen, type Deferred, deferred, MAX_DELAY_MS } from "./basics/async.js";
export { counted } from "./basics/counted.js";
export { RecentMap } from "./basics/recent-map.js";
export { tryOr } from "./basics/try-or.js";
export { warnOnce } from "./basics/warn-once.js";
export * from "./contract/marks.js";
export type {
  EntryPageHandler,
  ImageLimits,
  MiddlewareWithInternalHooks,
  Slicer,
  StoredResultReader,
} from "./contract/reader.js";
export type { StoreFailure } from "./contract/store.js";
export {
  type BackgroundOutcomeCollector,
  continueInBackground,
  toolProgress,
  wantsProgress,
} from "./engine/background.js";
export { identityOf, ownerOf, unhashedOwnerBy } from "./engine/caller.js";
export type { ExplainedChange } from "./engine/changes.js";
export { concealIn } from "./engine/conceal.js";
export {
  callerAbortOf,
  concealsSecrets,
  listedTools,
  listingScope,
  middlewareOfPipeline,
  replaceOriginal,
  resultAsSent,
  toolRunOf,
} from "./engine/context.js";
export { forward, type ResultHook, resultHookOf } from "./engine/forward.js";
export {
  asksForPdfPage,
  IMAGE_ENCODINGS,
  imageBytesIn,
  imageLimitsFor,
  readerForStore,
  referencedStore,
} from "./engine/reader-lookup.js";
export {
  isCallOf,
  OUTCOME_NOT_KNOWN,
  READ_RESULT,
  RUNNING_PREFIX,
  readerCall,
  WAIT_ONLY_READ_RESULT,
  withReaderTool,
} from "./engine/reader-tool.js";
export { CALL_TOOL, CALL_TOOL_ARGUMENTS, HOST_ARGUMENTS, MAX_ENVELOPES } from "./envelope/format.js";
export { hasPrivateParts } from "./envelope/kept-out.js";
export {
  announcedEnvelopes,
  announcedEnvelopeWrapper,
  asAttachments,
  callsGateway,
  innermostCall,
  unpack,
} from "./envelope/packing.js";
export { envelopeIn, resultIn } from "./envelope/unwrap.js";
export { putInEnvelope } from "./envelope/wrap.js";
export { literalAt, rememberLiteral } from "./json/digits.js";
export { fingerprint } from "./json/fingerprint.js";
export { checksumOfInexactNumbers } from "./json/numbers.js";
export { rememberLiterals } from "./json/parse.js";
export { keyOfStep, pointerStep } from "./json/pointer.js";
export { utf8Length } from "./json/size.js";
export { writeIfInexact } from "./json/stringify.js";
export {
  COMBINATORS,
  mapSchemas,
  mapSubschemas,
  SCHEMA_LIST_KEYWORDS,
  SCHEMA_MAP_KEYWORDS,
  SINGLE_SCHEMA_KEYWORDS,
  someSchema,
} from "./json/subschemas.js";
export { endOfString, stringAt } from "./json/text.js";
export {
  isTooDeep,
  keysOf,
  mapMembers,
  mapShared,
  own,
  parseJson,
  serialisable,
  unlessTooDeep,
} from "./json/values.js";
export { type CutMark, withCut } from "./notes/cut.js";
export { isReader, readerCallsIn, withReaderCall } from "./notes/reader-calls.js";
export {
  isAsSent,
  isMarkedAsChanged,
  markedAsChanged,
  textAsSent,
  withChangesMarked,
} from "./offload/as-sent.js";
export {
  innerDepthOf,
  innerId,
  MAX_INNER_DEPTH,
  PAGE_LENGTH,
  storeIdOf,
  withPageLength,
} from "./offload/ids.js";
export { linkError, parseStoreUri, partsAdvice, STORE_LINKS, storeUri } from "./offload/links.js";
export { DAMAGED, fetchOffloaded, offload, useStore, whyUnreadable } from "./offload/offload.js";
export { isOwnEntry, parseResult, RESULT_TYPE, resultEntry } from "./offload/result-entry.js";
export { check } from "./options/rules.js";
export {
  bytesOf,
  decodeBase64,
  decodeHead,
  encodeBase64,
  hasBase64Run,
  splitDataUrl,
  toBase64,
} from "./payload/base64.js";
export { copiedIn } from "./payload/copies.js";
export { liftFromTexts } from "./payload/lift-from-texts.js";
export { IN_A_BLOCK, inlineUri, MIN_INLINE_LENGTH, PayloadLifter, payloadBlock } from "./payload/lifter.js";
export { beginsAsText, charsetOf, essenceOf, mayBeOfficeFile } from "./payload/mime.js";
export type { Payload } from "./payload/payload.js";
export { BASE64_PLACEHOLDER } from "./payload/placeholder.js";
export { callerOfIn, toStages } from "./pipeline.js";
export { isValidAnnotation } from "./protocol/annotations.js";
export { annotationsOf, FOR_THE_USER, isForUserAlone } from "./protocol/audience.js";
export { isBlock, isKnownBlockType } from "./protocol/blocks.js";
export { causesOf, MAY_HAVE_RUN, NEVER_CONNECTED, UNANSWERED_CODES } from "./protocol/causes.js";
export { mayBeAlias, requiresTask } from "./protocol/listing.js";
export { filterMeta, withMetaKey, withoutMetaKey } from "./protocol/meta.js";
export { asPlainText, describeResource } from "./protocol/plain-text.js";
export { hasBlockType } from "./protocol/protocol-version.js";
export { errorFields } from "./protocol/rpc-error.js";
export { isForAppAlone, type WidgetUse } from "./protocol/widgets.js";
export { hasPayloads, structuredAsText, withoutPointer } from "./structured/as-text.js";
export { heldBlocks, holdsForModel } from "./structured/holds.js";
export type { Replacement } from "./structured/replace-copies.js";
export { patternOf, withoutRequiredStructuredContent } from "./structured/schema.js";
export { joinSegments, readText, type Segment, segmentsOf } from "./structured/segments.js";
export { withoutUsersCopies } from "./structured/users-copies.js";
export { isHeaderToken, mirroredArguments, paramHeaders, toHeaderValue } from "./transport/param-headers.js";
export { withSenderMeta } from "./transport/relay-job.js";
export { whyNoWorkers } from "./worker/availability.js";
