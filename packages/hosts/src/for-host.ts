import { annotationPreserver } from "@toolpipe/annotation-preserver";
import { type Pipeline, pipeline, type Store } from "@toolpipe/core";
import { repair } from "@toolpipe/repair";
import { memoryStore } from "@toolpipe/store";
import { structuredMerger } from "@toolpipe/structured-merger";
import { messageLimit } from "./message-limit.js";

export interface ForHostOptions {
  store?: Store;
}

/** The stages that do no harm on any host. */
export function forHost(_name?: string, { store = memoryStore() }: ForHostOptions = {}): Pipeline {
  return pipeline([
    annotationPreserver(),
    structuredMerger({ mode: "fallback" }),
    messageLimit(store),
    repair(),
  ]);
}
