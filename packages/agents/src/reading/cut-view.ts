// Runs the `budget` middleware on the model's view of a result, which is the text that the model would be
// sent. Nothing else of the result, such as `_meta` or blocks for the user, then counts toward the limit or
// is stored.
import { budget } from "@toolpipe/budget";
import type { ContentBlock, Middleware, Pipeline, Store, ToolResult } from "@toolpipe/core";
import { CUT_KEY, PIECE_KEY, withChangesMarked } from "@toolpipe/core/internal";
import { textOf } from "@toolpipe/core/kit";
import type { ViewBudget } from "../options.js";
import { announcementOf, ERROR_MARKER, type ViewPiece } from "../view.js";

/** The labels that may stay beside the text of a cut view, and for which the budget has to leave room. */
const LONGEST_LABELS = `${ERROR_MARKER}\n${announcementOf("application/pdf")}\n`;

/** Makes `budget` for a view. A view is plain text, so the note of a cut has no link block. */
export function viewBudget({ maxTokens, countTokens }: ViewBudget, store: Store): Middleware {
  const shownTexts = ({ content }: ToolResult): string[] => [LONGEST_LABELS + content.map(textOf).join("\n")];
  return budget({ maxTokens, countTokens, store, shownTexts, links: false });
}

/**
 * Cuts the text among these pieces with `pipe`, and leaves their media in place. `source` is the result that
 * they came from.
 */
export async function cutPieces(
  pieces: ViewPiece[],
  pipe: Pipeline,
  source?: ToolResult,
  signal?: AbortSignal,
): Promise<ViewPiece[]> {
  const content = pieces.flatMap((piece, index): ContentBlock[] => {
    if (piece.type !== "text" || piece.isLabel) return [];
    const { text, priority } = piece;
    return [
      {
        type: "text",
        text,
        ...(priority !== undefined && { annotations: { priority } }),
        // The index lets each block be put back in its place after the cut.
        _meta: { [PIECE_KEY]: index },
      },
    ];
  });
  // If the server has already cut the result, its mark is passed on so that the budget knows of that cut.
  const mark = source?._meta?.[CUT_KEY];
  const cut = await pipe.transform(
    withChangesMarked({ content, ...(mark !== undefined && { _meta: { [CUT_KEY]: mark } }) }, source),
    { signal },
  );
  const asPiece = (block: ContentBlock): ViewPiece => ({ type: "text", text: textOf(block) ?? "" });
  const shown = new Map(cut.content.map((block) => [block._meta?.[PIECE_KEY], asPiece(block)]));
  // Only the labels before the first media item stay, since one announcement of media is enough.
  const firstMedia = pieces.findIndex(({ type }) => type !== "text");
  return [
    ...pieces.flatMap((piece, index) => {
      if (piece.type !== "text") return piece;
      return piece.isLabel ? (firstMedia < 0 || index < firstMedia ? piece : []) : (shown.get(index) ?? []);
    }),
    // Blocks with no index were added by the cut, such as its note.
    ...cut.content.filter((block) => block._meta?.[PIECE_KEY] === undefined).map(asPiece),
  ];
}
