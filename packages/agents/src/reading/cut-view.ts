// `budget` cuts results. Here it is given the text that a model would be sent, so that nothing else counts or is kept.
import { budget } from "@toolpipe/budget";
import type { ContentBlock, Middleware, Pipeline, Store, ToolResult } from "@toolpipe/core";
import { CUT_KEY, PIECE_KEY, withChangesMarked } from "@toolpipe/core/internal";
import { textOf } from "@toolpipe/core/kit";
import type { ViewBudget } from "../options.js";
import { announcementOf, ERROR_MARKER, type Piece } from "../view.js";

/** A view that is cut keeps these beside its text. */
const LONGEST_LABELS = `${ERROR_MARKER}\n${announcementOf("application/pdf")}\n`;

export function viewBudget({ maxTokens, countTokens }: ViewBudget, store: Store): Middleware {
  const shownTexts = ({ content }: ToolResult): string[] => [LONGEST_LABELS + content.map(textOf).join("\n")];
  return budget({ maxTokens, countTokens, store, shownTexts, links: false });
}

/** Cuts the text among these pieces, and leaves their media in its place. `source` is the result that they are of. */
export async function cutPieces(
  pieces: Piece[],
  pipe: Pipeline,
  source?: ToolResult,
  signal?: AbortSignal,
): Promise<Piece[]> {
  const content = pieces.flatMap((piece, index): ContentBlock[] => {
    if (piece.type !== "text" || piece.isLabel) return [];
    const { text, priority } = piece;
    return [
      {
        type: "text",
        text,
        ...(priority !== undefined && { annotations: { priority } }),
        _meta: { [PIECE_KEY]: index },
      },
    ];
  });
  const mark = source?._meta?.[CUT_KEY];
  const cut = await pipe.transform(
    withChangesMarked({ content, ...(mark !== undefined && { _meta: { [CUT_KEY]: mark } }) }, source),
    { signal },
  );
  const asPiece = (block: ContentBlock): Piece => ({ type: "text", text: textOf(block) ?? "" });
  const shown = new Map(cut.content.map((block) => [block._meta?.[PIECE_KEY], asPiece(block)]));
  // One announcement says as much as many.
  const firstMedia = pieces.findIndex(({ type }) => type !== "text");
  return [
    ...pieces.flatMap((piece, index) => {
      if (piece.type !== "text") return piece;
      return piece.isLabel ? (firstMedia < 0 || index < firstMedia ? piece : []) : (shown.get(index) ?? []);
    }),
    ...cut.content.filter((block) => block._meta?.[PIECE_KEY] === undefined).map(asPiece),
  ];
}
