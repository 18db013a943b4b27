import type { ToolResult } from "@toolpipe/core";
import { type Segment, segmentsOf } from "@toolpipe/core/internal";
import { omit } from "@toolpipe/core/kit";
import type { Outline } from "../map/drawing.js";
import type { CutBefore, Facts } from "../read/note.js";
import { lengthOf } from "../segments.js";
import { locate } from "./spans.js";

/** A result that is to be cut, with what is known of the tool's own. */
export interface Source {
  /** Without the note of an earlier cut. */
  result: ToolResult;
  segments: Segment[];
  /** Those of an earlier cut, or else those of a result of which nothing is hidden yet. */
  facts: Facts;
  /** Where the text begins that a stage has changed since an earlier cut. */
  lostAt?: number;
  outline?: Outline;
}

/** `facts` say where the whole is kept. */
export function wholeSource(result: ToolResult, facts: Partial<Facts>): Source {
  const segments = segmentsOf(result);
  const total = lengthOf(segments);
  const repeated = (result.structuredContent !== undefined && !segments.at(-1)?.isStructured) || undefined;
  return { result, segments, facts: { total, hidden: 0, offset: total, repeated, ...facts } };
}

export function cutSource({ rest, facts }: CutBefore): Source {
  const given = segmentsOf(facts.repeated ? omit(rest, "structuredContent") : rest);
  const { map } = facts;
  const outline = map && { map: () => map };
  return { result: rest, facts: { ...facts, map: undefined }, outline, ...locate(given, facts.spans) };
}
