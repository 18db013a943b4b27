// Gets the outline of a result that has just been stored. Whatever goes wrong with that, the result is still cut and kept.
import type { RequestContext } from "@toolpipe/core";
import type { Outline } from "../map/drawing.js";
import { endOfDataStart, endOfLines, START_LENGTH } from "../map/start.js";
import { MAX_DATA_LENGTH } from "../query/jobs.js";
import { runReading } from "../query/pool.js";
import { canQuery, OTHER_QUERIES } from "../query/worker-module.js";
import type { Asking } from "../read/calls.js";
import type { StoredText } from "../read/stored-text.js";

export async function outlineOf(
  stored: StoredText,
  asking: Asking,
  context: RequestContext,
): Promise<Outline> {
  const { text, blocks, warning } = stored;
  const without = (reason: string): Outline => ({ map: () => [`${reason} ${OTHER_QUERIES}.`], fills: true });
  if (text.length > MAX_DATA_LENGTH)
    return without(
      `It is over ${MAX_DATA_LENGTH} characters, too long for a map${canQuery ? " and for jq" : ""}.`,
    );
  const outcome = await runReading({ kind: "outline", text, blocks, asking }, context);
  if (!("value" in outcome)) return without(`It has no map, as ${outcome.failure}.`);

  const { maps, fills, start, layout } = outcome.value;
  stored.knownLayout = layout;
  const all = maps?.map((lines) => (warning ? [warning, ...lines] : lines));
  return {
    map:
      all && ((maxLength) => all.find((lines) => lines.join("\n").length <= maxLength) ?? all.at(-1) ?? []),
    fills,
    endOfStart:
      start &&
      ((limit) =>
        start === "lines" ? endOfLines(text, START_LENGTH, limit) : endOfDataStart(text, start, limit)),
  };
}
