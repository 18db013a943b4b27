// Gets the preview of a stored result: its map (an outline of the whole result), and how much of its start to
// show. If the analysis fails, the result is still cut and stored, and a line in place of the map says why.
import type { RequestContext } from "@toolpipe/core";
import { innerId } from "@toolpipe/core/internal";
import type { CutPreview, PreviewSpec } from "../map/render.js";
import { endOfDataStart, endOfLines, START_LENGTH } from "../map/start.js";
import { MAX_DATA_LENGTH } from "../query/jobs.js";
import { runReading } from "../query/pool.js";
import type { PreviewRequest, ReadingResults } from "../query/readings.js";
import { hasWorkers, OTHER_QUERIES } from "../query/worker-module.js";
import type { StoredText } from "../read/stored-text.js";

/**
 * Returns the preview, and caches the text's layout and sections on `stored` for later queries. `innerIds`
 * are the ids of the texts inside the result that the map names, such as the visible text of an HTML page.
 */
export async function previewOf(
  stored: StoredText,
  request: PreviewRequest,
  context: RequestContext,
): Promise<CutPreview & Pick<ReadingResults["outline"], "similarity"> & { innerIds: string[] }> {
  const { text, blocks, warning } = stored;
  const withoutMap = (reason: string): CutPreview & { innerIds: string[] } => ({
    map: () => [`${reason} ${OTHER_QUERIES}.`],
    start: "filling",
    innerIds: [],
  });
  if (text.length > MAX_DATA_LENGTH)
    return withoutMap(
      `It is over ${MAX_DATA_LENGTH} characters, too long for a map${hasWorkers ? " and for jq" : ""}.`,
    );
  const outcome = await runReading({ kind: "outline", text, blocks, ...request }, context);
  if (!("value" in outcome)) return withoutMap(`It has no map, as ${outcome.failure}.`);

  const { maps, fillsBudget, start, layout, sectionIndex, innerTextCount = 0, ...rest } = outcome.value;
  stored.knownLayout = layout;
  stored.knownSections = { sectionIndex };
  const all = maps?.map((lines) => (warning ? [warning, ...lines] : lines));
  return {
    ...rest,
    map:
      all && ((maxLength) => all.find((lines) => lines.join("\n").length <= maxLength) ?? all.at(-1) ?? []),
    start: fillsBudget ? "filling" : "short",
    endOfStart: start === undefined ? undefined : (limit) => endOfStart(text, start, limit),
    innerIds: Array.from({ length: innerTextCount }, (_, depth) =>
      innerId(request.asking.id ?? "", depth + 1),
    ),
  };
}

function endOfStart(text: string, start: NonNullable<PreviewSpec["start"]>, limit: number): number {
  if (start === "lines") return endOfLines(text, START_LENGTH, limit);
  return typeof start === "number" ? Math.min(start, limit) : endOfDataStart(text, start, limit);
}
