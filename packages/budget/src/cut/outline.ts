// Gets the outline of a result that has just been stored. Whatever goes wrong with that, the result is still cut and kept.
import type { RequestContext } from "@toolpipe/core";
import { innerId } from "@toolpipe/core/internal";
import type { Outline, Sketch } from "../map/drawing.js";
import { endOfDataStart, endOfLines, START_LENGTH } from "../map/start.js";
import { MAX_DATA_LENGTH } from "../query/jobs.js";
import { runReading } from "../query/pool.js";
import type { OutlineRequest, Readings } from "../query/readings.js";
import { canQuery, OTHER_QUERIES } from "../query/worker-module.js";
import type { StoredText } from "../read/stored-text.js";

export async function outlineOf(
  stored: StoredText,
  request: OutlineRequest,
  context: RequestContext,
): Promise<Outline & Pick<Readings["outline"], "likeness"> & { innerIds: string[] }> {
  const { text, blocks, warning } = stored;
  const without = (reason: string): Outline & { innerIds: string[] } => ({
    map: () => [`${reason} ${OTHER_QUERIES}.`],
    start: "filling",
    innerIds: [],
  });
  if (text.length > MAX_DATA_LENGTH)
    return without(
      `It is over ${MAX_DATA_LENGTH} characters, too long for a map${canQuery ? " and for jq" : ""}.`,
    );
  const outcome = await runReading({ kind: "outline", text, blocks, ...request }, context);
  if (!("value" in outcome)) return without(`It has no map, as ${outcome.failure}.`);

  const { maps, fills, start, layout, places, namesInner = 0, ...rest } = outcome.value;
  stored.knownLayout = layout;
  stored.knownPlaces = { places };
  const all = maps?.map((lines) => (warning ? [warning, ...lines] : lines));
  return {
    ...rest,
    map:
      all && ((maxLength) => all.find((lines) => lines.join("\n").length <= maxLength) ?? all.at(-1) ?? []),
    start: fills ? "filling" : "short",
    endOfStart: start === undefined ? undefined : (limit) => endOfStart(text, start, limit),
    innerIds: Array.from({ length: namesInner }, (_, depth) => innerId(request.asking.id ?? "", depth + 1)),
  };
}

function endOfStart(text: string, start: NonNullable<Sketch["start"]>, limit: number): number {
  if (start === "lines") return endOfLines(text, START_LENGTH, limit);
  return typeof start === "number" ? Math.min(start, limit) : endOfDataStart(text, start, limit);
}
