import { annotationPreserver } from "@toolpipe/annotation-preserver";
import type { Middleware, Store } from "@toolpipe/core";
import { type MediaGateOptions, mediaGate } from "@toolpipe/media-gate";
import { plainListing, repair } from "@toolpipe/repair";
import { halves } from "./halves.js";
import { dropsSchemas } from "./halves-plan.js";
import { hostBudget } from "./host-budget.js";
import { hostDocuments, hostMediaGate } from "./host-media.js";
import { mediaOptions } from "./limits.js";
import { plainBlocks } from "./plain-blocks.js";
import { hostQuirks } from "./quirks.js";
import type { Reader } from "./readers.js";
import { scriptStages } from "./script-stages.js";
import { hostKeepAlive } from "./slow-calls.js";

/** The places in `forHost`, outermost first. A result passes them from the last to the first, each once. */
export const PLACES = [
  "waiting",
  "annotations",
  "listing",
  "quirks",
  "budget",
  "blocks",
  "media",
  "documents",
  "halves",
  "repair",
] as const;

/** One reader's stages. A place is empty where that reader needs nothing. */
export type Stages = Partial<Record<(typeof PLACES)[number], Middleware>>;

/** The stages for a host's model or its script, or with no host for a client that may be any program. */
export function stagesFor(
  reader: Reader,
  { giveUpAfterMs, ...options }: MediaGateOptions & { store: Store; giveUpAfterMs?: number },
): Stages {
  const { traits: host, isScript } = reader;
  const { store } = options;
  const waiting = hostKeepAlive(reader, giveUpAfterMs);
  const listing = host?.listing && plainListing(host.listing);
  if (isScript) return { waiting, listing, ...scriptStages(host ?? {}, options) };
  return {
    waiting,
    annotations: annotationPreserver(),
    listing,
    quirks: host && hostQuirks(host),
    budget: hostBudget(host ?? {}, store),
    blocks: host && plainBlocks(host),
    media: host ? hostMediaGate(host, options) : mediaGate({ ...mediaOptions({}), store }),
    documents: hostDocuments(host, store),
    halves: halves(host, store),
    repair: repair({ misfitsAsErrors: host && !!host.checksOutputSchema && !dropsSchemas(host) }),
  };
}
