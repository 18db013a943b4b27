// All that is worked out from a result's whole text, but for a model's own programs and expressions. What goes in and
// what comes out is plain data, since a long text is read in a worker thread.
import { contentsOf } from "../formats/index.js";
import type { ResultText } from "../formats/part.js";
import { type DrawMap, drawings, type Sketch } from "../map/drawing.js";
import { sketchOf } from "../map/outline.js";
import { PathMap } from "../map/paths.js";
import { type Asking, wayToAsk } from "../read/calls.js";
import type { Stretch } from "../text/stretch.js";
import { hasLightLayout, type Layout, layoutOf } from "./layout.js";
import { type Matches, matchesIn } from "./matches.js";

export type ReadingJob = ResultText &
  (
    | { kind: "outline"; asking: Asking }
    | { kind: "layout" | "shape"; within: Stretch | undefined }
    | { kind: "search"; needle: string; start: number }
  );

/** What each kind of job gives. */
export interface Readings {
  /** With the layout, if that is cheap to keep, so that the first query needn't parse the text again. */
  outline: Omit<Sketch, "map"> & { maps?: string[][]; layout?: Layout };
  layout: Layout;
  /** What `.` is, for a model whose query has gone wrong: the longest form first. */
  shape: string[][];
  search: Matches;
}

const SHAPE_LENGTHS = [2400, 100] as const;

export async function read(job: ReadingJob): Promise<Readings[keyof Readings]> {
  if (job.kind === "search") return matchesIn(job, job.needle, job.start);
  if (job.kind === "outline") {
    const contents = await contentsOf(job);
    const { map, ...rest } = sketchOf(job.text, contents, (args) => wayToAsk(job.asking, args));
    return {
      ...rest,
      maps: map && drawings(map),
      layout: hasLightLayout(contents) ? layoutOf(job.text, contents) : undefined,
    };
  }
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
