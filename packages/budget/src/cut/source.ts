import type { ToolResult } from "@toolpipe/core";
import { type Segment, segmentsOf } from "@toolpipe/core/internal";
import { omit } from "@toolpipe/core/kit";
import type { CutPreview } from "../map/render.js";
import type { EarlierCut, NoteFacts } from "../read/note.js";
import { lengthOf } from "../segments.js";
import { locate } from "./spans.js";

/** The input of a cut: the result to shorten, and what is known about the tool's original result. */
export interface CutSource {
  /** The result, without the note of any earlier cut. */
  result: ToolResult;
  /** The result's blocks for the model, and any structured content that they don't repeat, as text. */
  segments: Segment[];
  /**
   * The data of the earlier cut's note. For a first cut, the values for a result of which nothing is hidden.
   */
  facts: NoteFacts;
  /** The offset in the tool's text of the first text that a stage has changed since the earlier cut. */
  changedAt?: number;
  preview?: CutPreview;
}

/** Prepares a result for its first cut. `facts` say where the whole result is stored. */
export function uncutSource(result: ToolResult, facts: Partial<NoteFacts>): CutSource {
  const segments = segmentsOf(result);
  const total = lengthOf(segments);
  const repeated = (result.structuredContent !== undefined && !segments.at(-1)?.isStructured) || undefined;
  return { result, segments, facts: { total, hidden: 0, offset: total, repeated, ...facts } };
}

/**
 * Prepares an already cut result for another cut. It keeps the map (the outline) that the result's note had.
 */
export function recutSource({ rest, facts }: EarlierCut): CutSource {
  const given = segmentsOf(facts.repeated ? omit(rest, "structuredContent") : rest);
  const { map } = facts;
  const preview = map && { map: () => map };
  return { result: rest, facts: { ...facts, map: undefined }, preview, ...locate(given, facts.spans) };
}
