// Configures two middleware for a host: `mediaGate`, which shrinks or offloads media that the host can't
// take, and `documentText`, which replaces such a document with its text.

import type { ContentBlock, Middleware, Store, ToolResult } from "@toolpipe/core";
import {
  andThen,
  asksForPdfPage,
  concealsSecrets,
  type MiddlewareWithInternalHooks,
  PAGE_HOOK,
  type ResultHook,
  resultHookOf,
} from "@toolpipe/core/internal";
import { blocksOf, omit, payloadOf, throughEnvelopes } from "@toolpipe/core/kit";
import type { FileInResult } from "@toolpipe/documents";
import { type MediaGateOptions, mediaGate, mediaObjection } from "@toolpipe/media-gate";
import { liftFiles } from "./files-in-text.js";
import { handlingOf, kindOf } from "./host-behaviour.js";
import { mediaOptions, offersReadResult, resultLimitOf } from "./limits.js";
import { storingOriginalText } from "./original-text.js";
import type { Traits } from "./profile.js";
import { unlessAppOnly } from "./widgets.js";
import { byErrorFlag, wrapResultHook } from "./wrap-stage.js";

/**
 * The most images that are moved from a result's text to blocks of their own. A page with hundreds of icons
 * would otherwise have more images than a model's API accepts in one request.
 */
const MAX_EXTRACTED = 20;

/** Makes `mediaGate` with a host's limits, which may differ for an error result. */
export function hostMediaGate(
  host: Traits,
  { store, resize }: MediaGateOptions & { store: Store },
): Middleware {
  // Base64 images are taken out of a text only if the model has `read_result` to get the original text.
  const lifts = offersReadResult(host);
  const stage = byErrorFlag((isError) =>
    mediaGate({
      ...mediaOptions(host, isError),
      store,
      resize: handlingOf(host, "image", isError) === "reads" ? resize : undefined,
      // `"large"` leaves small images, such as icons in source code, in the text.
      extract: lifts && "large",
      maxExtracted: MAX_EXTRACTED,
    }),
  );
  return wrapResultHook(stage, (gate) =>
    onBlocksOnly(host, lifts ? storingOriginalText(gate, host, store) : gate),
  );
}

/**
 * Makes a stage that runs `documentText` on the files that `mediaGate` would withhold from this host. If the
 * pipeline redacts secrets, it runs for every file, since a file may contain one. The package is loaded on
 * first use. With no `host`, no file counts as withheld.
 */
export function hostDocuments(host: Traits | undefined, store: Store): Middleware {
  const stage = byErrorFlag((isError): MiddlewareWithInternalHooks => {
    const objection =
      host && mediaObjection({ ...mediaOptions(host, isError), maxBytes: resultLimitOf(host) });
    // Each file is checked as if it were alone in the result: 0 bytes of media come before it.
    const isWithheld = (file: FileInResult): boolean =>
      objection?.({ type: "resource", ...file }, 0) !== undefined;
    const options = {
      store,
      reads: isWithheld,
      links: !!host && handlingOf(host, "link", isError) === "reads",
    };
    const load = async (): Promise<MiddlewareWithInternalHooks> =>
      (await import("@toolpipe/documents")).documentText(options);
    return {
      name: "documentText",
      stores: true,
      result: (result, context) =>
        blocksOf(result)?.some((block) =>
          isFileAnd(block, (file) => isWithheld(file) || concealsSecrets(context)),
        )
          ? load().then((stage) => resultHookOf(stage)(result, context))
          : result,
      // Serves a `read_result` call that asks for a page of a stored PDF.
      [PAGE_HOOK]: (request, context) =>
        asksForPdfPage(request)
          ? load().then((stage) => stage[PAGE_HOOK]?.(request, context) as Promise<ToolResult>)
          : undefined,
    };
  });
  if (!host) return wrapResultHook(stage, throughEnvelopes);
  // Base64 files are taken out of a text only if the model has `read_result` to get the original text.
  const lift = offersReadResult(host)
    ? storingOriginalText(throughEnvelopes(liftFiles), host, store)
    : undefined;
  return wrapResultHook(stage, (inner) => {
    const read = throughEnvelopes(inner);
    return onBlocksOnly(
      host,
      lift ? (result, context) => andThen(lift(result, context), (lifted) => read(lifted, context)) : read,
    );
  });
}

function isFileAnd(block: ContentBlock, test: (file: FileInResult) => boolean): boolean {
  const payload = payloadOf(block);
  return payload !== undefined && kindOf(block) === "embeddedFile" && test(payload);
}

/**
 * Hides the structured content from `hook` if a widget (an MCP Apps UI) may read the result. The hook would
 * otherwise replace base64 payloads there too, and the widget needs them.
 */
function onBlocksOnly(host: Traits, hook: ResultHook): ResultHook {
  return unlessAppOnly(host, (result, context, widgetUse) => {
    if (!widgetUse || result?.structuredContent === undefined) return hook(result, context);
    const { structuredContent } = result;
    const blocks = omit(result, "structuredContent");
    return andThen(hook(blocks, context), (changed) =>
      changed === blocks ? result : { ...changed, structuredContent },
    );
  });
}
