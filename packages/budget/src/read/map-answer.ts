// The answer to `map`: the whole map again, or the outline of a range of lines.
import { addedText } from "@toolpipe/core/kit";
import { outlineOf } from "../cut/outline.js";
import type { Cutting } from "../cut/shorten.js";
import { drawings } from "../map/drawing.js";
import { lineCount } from "../text/lines.js";
import type { Stretch } from "../text/stretch.js";
import type { Answer } from "./answer.js";
import type { StoredText } from "./stored-text.js";

export async function mapAnswer(
  stored: StoredText,
  id: string,
  within: Stretch | undefined,
  { settings, meter, context, askedBy }: Cutting,
): Promise<Answer> {
  const { text, remarks } = stored;
  const asking = {
    tool: settings.toolName,
    id,
    resource: askedBy === "resource" ? ("only" as const) : undefined,
  };
  const { map, innerIds } = await outlineOf(stored, { asking, within }, context);
  if (!map)
    return {
      text: `[It has no map: it is plain text, of ${text.length} characters in ${lineCount(text)} lines.]`,
    };
  const note =
    within && !(await stored.places(context))
      ? "It has no outline, so this map is of all its lines."
      : undefined;
  const forms = drawings(map).map((lines) => lines.join("\n"));
  const beside = addedText([note, ...remarks, ...innerIds].join(" ".repeat(50)));
  const fitting = forms.find((form) => meter.fits({ content: [addedText(form), beside] }));
  return { text: fitting ?? forms.at(-1) ?? "", note, namedIds: [id, ...innerIds], outline: {} };
}
