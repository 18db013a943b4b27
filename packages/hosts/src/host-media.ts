import type { ContentBlock, Middleware, Store, ToolResult } from "@toolpipe/core";
import {
  andThen,
  asksForPdfPage,
  concealsSecrets,
  type OwnMiddleware,
  PAGE_HOOK,
  type ResultHook,
  resultHookOf,
} from "@toolpipe/core/internal";
import { blocksOf, omit, payloadOf, throughEnvelopes } from "@toolpipe/core/kit";
import type { FileInResult } from "@toolpipe/documents";
import { type MediaGateOptions, mediaGate, mediaObjection } from "@toolpipe/media-gate";
import { liftFiles } from "./files-in-text.js";
import { mediaOptions, offersReader, resultLimitOf } from "./limits.js";
import type { Traits } from "./profile.js";
import { fateOf, kindOf } from "./reading.js";
import { keepingTrueText } from "./true-text.js";
import { aroundResult, byErrorFlag } from "./variants.js";
import { forTheModel } from "./widgets.js";

/** A page with hundreds of icons in it would otherwise have more images than a model's API takes in one request. */
const MAX_EXTRACTED = 20;

/** `mediaGate` with a host's limits, which for an error may be others. */
export function hostMediaGate(
  host: Traits,
  { store, resize }: MediaGateOptions & { store: Store },
): Middleware {
  // An image leaves a text only where the model has a way to read that text as it was.
  const lifts = offersReader(host);
  const stage = byErrorFlag((isError) =>
    mediaGate({
      ...mediaOptions(host, isError),
      store,
      resize: fateOf(host, "image", isError) === "reads" ? resize : undefined,
      extract: lifts && "large",
      maxExtracted: MAX_EXTRACTED,
    }),
  );
  return aroundResult(stage, (gate) => onBlocks(host, lifts ? keepingTrueText(gate, host, store) : gate));
}

/**
 * `documentText` for the files that the gate would withhold from this host, and for any file that may hold a secret.
 * It is loaded at the first of them. A reader that is no known host has no file withheld.
 */
export function hostDocuments(host: Traits | undefined, store: Store): Middleware {
  const stage = byErrorFlag((isError): OwnMiddleware => {
    const objection =
      host && mediaObjection({ ...mediaOptions(host, isError), maxBytes: resultLimitOf(host) });
    const reads = (file: FileInResult): boolean =>
      objection?.({ type: "resource", ...file }, 0) !== undefined;
    const options = { store, reads, links: !!host && fateOf(host, "link", isError) === "reads" };
    const load = async (): Promise<OwnMiddleware> =>
      (await import("@toolpipe/documents")).documentText(options);
    return {
      name: "documentText",
      stores: true,
      result: (result, context) =>
        blocksOf(result)?.some((block) => isFileAnd(block, (file) => reads(file) || concealsSecrets(context)))
          ? load().then((stage) => resultHookOf(stage)(result, context))
          : result,
      [PAGE_HOOK]: (request, context) =>
        asksForPdfPage(request)
          ? load().then((stage) => stage[PAGE_HOOK]?.(request, context) as Promise<ToolResult>)
          : undefined,
    };
  });
  if (!host) return aroundResult(stage, throughEnvelopes);
  // A file leaves a text only where the model has a way to read that text as it was.
  const lift = offersReader(host) ? keepingTrueText(throughEnvelopes(liftFiles), host, store) : undefined;
  return aroundResult(stage, (inner) => {
    const read = throughEnvelopes(inner);
    return onBlocks(
      host,
      lift ? (result, context) => andThen(lift(result, context), (lifted) => read(lifted, context)) : read,
    );
  });
}

function isFileAnd(block: ContentBlock, test: (file: FileInResult) => boolean): boolean {
  const payload = payloadOf(block);
  return payload !== undefined && kindOf(block) === "embeddedFile" && test(payload);
}

/** A widget's data keeps its copies of the payloads, so a hook that replaces them is given the blocks alone. */
function onBlocks(host: Traits, hook: ResultHook): ResultHook {
  return forTheModel(host, (result, context, use) => {
    if (!use || result?.structuredContent === undefined) return hook(result, context);
    const { structuredContent } = result;
    const blocks = omit(result, "structuredContent");
    return andThen(hook(blocks, context), (changed) =>
      changed === blocks ? result : { ...changed, structuredContent },
    );
  });
}
