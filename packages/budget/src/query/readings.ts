// All that is worked out from a result's whole text, but for a model's own programs and expressions. What goes in and
// what comes out is plain data, since a long text is read in a worker thread.
import { examine } from "../formats/examine.js";
import { contentsOf } from "../formats/index.js";
import type { ResultText } from "../formats/part.js";
import { type DrawMap, drawings, type Sketch } from "../map/drawing.js";
import { indexOfLike, type Seen, seenAfter } from "../map/likeness.js";
import { sketchOf } from "../map/outline.js";
import { PathMap } from "../map/paths.js";
import type { Asking } from "../read/calls.js";
import type { Stretch } from "../text/stretch.js";
import type { Places } from "./jobs.js";
import { hasLightLayout, type Layout, layoutOf } from "./layout.js";
import { type Matches, matchesIn } from "./matches.js";
import { placesOf } from "./places.js";

export interface OutlineRequest {
  asking: Asking;
  /** The results that the caller has just seen. */
  seen?: Seen[];
  /** The lines to which an outline is narrowed. */
  within?: Stretch;
}

export type ReadingJob = ResultText &
  (
    | ({ kind: "outline" } & OutlineRequest)
    | { kind: "layout" | "shape"; within: Stretch | undefined }
    | { kind: "places" }
    | { kind: "inner" }
    | { kind: "search"; needle: string; start: number; places: Places | undefined }
  );

/** What each kind of job gives. */
export interface Readings {
  outline: Omit<Sketch, "map" | "likeness"> & {
    maps?: string[][];
    /** The layout, if that is cheap to keep, so that the first query needn't parse the text again. */
    layout?: Layout;
    places?: Places;
    /** What to keep of this result, and the index of the one among those `seen` that it is like, or -1. */
    likeness?: { seen: Seen; earlier: number };
  };
  layout: Layout;
  /** What `.` is, for a model whose query has gone wrong: the longest form first. */
  shape: string[][];
  places: { places?: Places };
  inner: { text?: string };
  search: Matches;
}

const SHAPE_LENGTHS = [2400, 100] as const;

async function outline(job: ResultText & OutlineRequest): Promise<Readings["outline"]> {
  const { text, asking, seen = [], within } = job;
  const found = await examine(job);
  const { likeness, ...whole } = await sketchOf(found, asking, within);
  const earlier = likeness ? indexOfLike(likeness.own, seen) : -1;
  const like = seen[earlier];
  const { map, likeness: _, ...rest } = { ...whole, ...(like && likeness?.again(like)) };
  return {
    ...rest,
    maps: map && drawings(map),
    layout: hasLightLayout(found) ? layoutOf(text, found) : undefined,
    places: await placesOf(found),
    likeness: likeness && { seen: seenAfter(likeness.own, like), earlier },
  };
}

export async function read(job: ReadingJob): Promise<Readings[keyof Readings]> {
  if (job.kind === "search") return matchesIn(job, job.needle, job.start, job.places);
  if (job.kind === "outline") return outline(job);
  if (job.kind === "inner") return { text: (await examine(job)).inner?.text };
  if (job.kind === "places") return { places: await placesOf(await examine(job)) };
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
  const draw: DrawMap = (maxLength) => [
    ...subject,
    ...(paths?.lines(maxLength - subject.join().length) ?? []),
  ];
  return drawings(draw, ...SHAPE_LENGTHS);
}
