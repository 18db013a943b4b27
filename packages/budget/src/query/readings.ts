// The readings: every job that toolpipe itself runs on a result's whole text, as opposed to a model's jq
// programs and regular expressions. Their input and output are plain data, because a long text is read in a
// worker thread.
import { examine } from "../formats/examine.js";
import { contentsOf } from "../formats/index.js";
import type { ResultText } from "../formats/part.js";
import { PathMap } from "../map/paths.js";
import { previewSpecOf } from "../map/preview.js";
import { mapVersions, type PreviewSpec, type RenderMap } from "../map/render.js";
import { indexOfSimilar, type SeenResult, seenAfter } from "../map/similarity.js";
import type { QueryTarget } from "../read/calls.js";
import type { OffsetRange } from "../text/range.js";
import type { SectionIndex } from "./jobs.js";
import { hasLightLayout, layoutOf, type PartsLayout } from "./layout.js";
import { matchesIn, type SearchMatchList } from "./matches.js";
import { sectionIndexOf } from "./sections.js";

export interface PreviewRequest {
  /** The tool and the id that the example calls in the map are to name. */
  asking: QueryTarget;
  /** The results for which the caller has recently been given a map. */
  seen?: SeenResult[];
  /** Restricts an outline to this range of the text. */
  within?: OffsetRange;
}

export type ReadingJob = ResultText &
  (
    | ({ kind: "outline" } & PreviewRequest)
    | { kind: "layout" | "shape"; within: OffsetRange | undefined }
    | { kind: "places" }
    | { kind: "inner" }
    | { kind: "search"; needle: string; start: number; sectionIndex: SectionIndex | undefined }
  );

/** What each kind of job returns. */
export interface ReadingResults {
  /** The preview of a cut result: where its start ends, and its map (the outline of the whole result). */
  outline: Omit<PreviewSpec, "map" | "similarity"> & {
    /** The map in ever shorter versions. */
    maps?: string[][];
    /** The layout, if it is cheap to keep, so that the first query needn't parse the text again. */
    layout?: PartsLayout;
    sectionIndex?: SectionIndex;
    /**
     * The record to keep of this result, and the index in the request's `seen` of the result that it
     * resembles, or -1.
     */
    similarity?: { seen: SeenResult; earlier: number };
  };
  layout: PartsLayout;
  /** Descriptions of jq's `.` for a model whose query has failed, the longest first. */
  shape: string[][];
  /** The text's sections, for saying where a hit is. */
  places: { sectionIndex?: SectionIndex };
  /** The text inside the result that has its own id, such as the visible text of an HTML page. */
  inner: { text?: string };
  search: SearchMatchList;
}

/** The lengths of the longest and the shortest description of `.`, in characters. */
const SHAPE_LENGTHS = [2400, 100] as const;

async function outline(job: ResultText & PreviewRequest): Promise<ReadingResults["outline"]> {
  const { text, asking, seen = [], within } = job;
  const found = await examine(job);
  const { similarity, ...whole } = await previewSpecOf(found, asking, within);
  const earlier = similarity ? indexOfSimilar(similarity.own, seen) : -1;
  const like = seen[earlier];
  const { map, similarity: _, ...rest } = { ...whole, ...(like && similarity?.repeatPreview(like)) };
  return {
    ...rest,
    maps: map && mapVersions(map),
    layout: hasLightLayout(found) ? layoutOf(text, found) : undefined,
    sectionIndex: await sectionIndexOf(found),
    similarity: similarity && { seen: seenAfter(similarity.own, like), earlier },
  };
}

export async function read(job: ReadingJob): Promise<ReadingResults[keyof ReadingResults]> {
  if (job.kind === "search") return matchesIn(job, job.needle, job.start, job.sectionIndex);
  if (job.kind === "outline") return outline(job);
  if (job.kind === "inner") return { text: (await examine(job)).inner?.text };
  if (job.kind === "places") return { sectionIndex: await sectionIndexOf(await examine(job)) };
  const contents = await contentsOf(job, job.within);
  if (job.kind === "layout") return layoutOf(job.text, contents, job.within);
  const { main, parts, remarks } = contents;
  const paths = main && new PathMap(main.shapes());
  const subject = main
    ? [`. is ${main.subject}:`]
    : [
        `. is the array of the result's lines, as strings.${parts.length > 0 ? " $parts has its lists and tables." : ""}`,
        ...remarks,
      ];
  const draw: RenderMap = (maxLength) => [
    ...subject,
    ...(paths?.lines(maxLength - subject.join().length) ?? []),
  ];
  return mapVersions(draw, ...SHAPE_LENGTHS);
}
