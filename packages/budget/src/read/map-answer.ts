// Answers the `map` query of `read_result`, which gives a result's whole map (its outline) again, or the
// outline of a range of lines.
import { addedText } from "@toolpipe/core/kit";
import { previewOf } from "../cut/preview.js";
import type { CutContext } from "../cut/shorten.js";
import { mapVersions } from "../map/render.js";
import { lineCount } from "../text/lines.js";
import type { OffsetRange } from "../text/range.js";
import type { QueryAnswer } from "./answer.js";
import type { StoredText } from "./stored-text.js";

export async function mapAnswer(
  stored: StoredText,
  id: string,
  within: OffsetRange | undefined,
  { settings, meter, context, askedBy }: CutContext,
): Promise<QueryAnswer> {
  const { text, remarks } = stored;
  const asking = {
    tool: settings.toolName,
    id,
    resource: askedBy === "resource" ? ("only" as const) : undefined,
  };
  const { map, innerIds } = await previewOf(stored, { asking, within }, context);
  if (!map)
    return {
      text: `[It has no map: it is plain text, of ${text.length} characters in ${lineCount(text)} lines.]`,
    };
  const note =
    within && !(await stored.sectionIndex(context))
      ? "It has no outline, so this map is of all its lines."
      : undefined;
  const forms = mapVersions(map).map((lines) => lines.join("\n"));
  // This block only reserves room for the note, the remarks and the ids that are added to the answer later.
  const beside = addedText([note, ...remarks, ...innerIds].join(" ".repeat(50)));
  const fitting = forms.find((form) => meter.fits({ content: [addedText(form), beside] }));
  // The empty preview keeps a map that is still too long from getting a map of its own.
  return { text: fitting ?? forms.at(-1) ?? "", note, namedIds: [id, ...innerIds], preview: {} };
}
