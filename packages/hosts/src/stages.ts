// Chooses the middleware that `forHost` runs for one reader: a host's model, a script, or an unknown client.

import { annotationPreserver } from "@toolpipe/annotation-preserver";
import type { Middleware, Store } from "@toolpipe/core";
import { type MediaGateOptions, mediaGate } from "@toolpipe/media-gate";
import { plainListing, repair } from "@toolpipe/repair";
import { hostBudget } from "./host-budget.js";
import { hostDocuments, hostMediaGate } from "./host-media.js";
import { mediaOptions } from "./limits.js";
import { plainBlocks } from "./plain-blocks.js";
import { hostQuirks } from "./quirks.js";
import type { HostReader } from "./readers.js";
import { scriptStages } from "./script-stages.js";
import { hostKeepAlive } from "./slow-calls.js";
import { structuredContentStage } from "./structured-content.js";
import { dropsSchemas } from "./structured-content-plan.js";

/**
 * The positions of the stages in `forHost`, outermost first. A result passes each once, from the last to the
 * first. `"structured"` reconciles a result's content blocks and its structured content.
 */
export const SLOTS = [
  "keepAlive",
  "annotations",
  "listing",
  "quirks",
  "budget",
  "blocks",
  "media",
  "documents",
  "structured",
  "repair",
] as const;

/** One reader's stages. A slot is empty if that reader needs nothing there. */
export type HostStagesBySlot = Partial<Record<(typeof SLOTS)[number], Middleware>>;

/**
 * Makes the stages for a reader. A reader with no traits is an unrecognised client, which may be any program.
 */
export function stagesFor(
  reader: HostReader,
  { giveUpAfterMs, ...options }: MediaGateOptions & { store: Store; giveUpAfterMs?: number },
): HostStagesBySlot {
  const { traits: host, isScript } = reader;
  const { store } = options;
  const keepAlive = hostKeepAlive(reader, giveUpAfterMs);
  const listing = host?.listing && plainListing(host.listing);
  if (isScript) return { keepAlive, listing, ...scriptStages(host ?? {}, options) };
  return {
    keepAlive,
    annotations: annotationPreserver(),
    listing,
    quirks: host && hostQuirks(host),
    budget: hostBudget(host ?? {}, store),
    blocks: host && plainBlocks(host),
    media: host ? hostMediaGate(host, options) : mediaGate({ ...mediaOptions({}), store }),
    documents: hostDocuments(host, store),
    structured: structuredContentStage(host, store),
    // A result that doesn't fit its `outputSchema` becomes an error only if the host gets that schema and
    // validates results against it. An unknown client gets `repair`'s default.
    repair: repair({ misfitsAsErrors: host && !!host.checksOutputSchema && !dropsSchemas(host) }),
  };
}
