// Lets a model read the detail of an image that the gate has shrunk. A tile is a piece of the original at
// full resolution. Only a plan of the tiles is stored, and each tile is made when the model asks for it with
// `read_result`, the tool that `budget` adds.
import type { Annotations, Context, Store, ToolResult } from "@toolpipe/core";
import {
  DAMAGED,
  type EntryPageHandler,
  encodeBase64,
  fetchOffloaded,
  imageLimitsFor,
  parseJson,
  readerForStore,
  whyUnreadable,
  withReaderCall,
} from "@toolpipe/core/internal";
import { addedText, errorResult, validAnnotations } from "@toolpipe/core/kit";
import { TILE_PLAN_TYPE } from "./options.js";
import type { Fitted, Region, Resizer } from "./resizer.js";

/**
 * Everything that is needed to make an image's tiles. It is stored as JSON, so that any gate that uses the
 * same store can serve them, in any process.
 */
interface TilePlan {
  version: 1;
  /** The id of the original in the store. */
  image: string;
  /** The annotations of the original's block, which say who may see its tiles. */
  annotations?: Annotations;
  /** The original's width in pixels. `height` is likewise the original's. */
  width: number;
  height: number;
  /** The longest side of a tile, in pixels. */
  side: number;
  /** The largest size of a tile's file, in bytes. */
  maxBytes: number;
  mimeTypes: string[];
}

/** The tool that serves an image's tiles, and the id of their plan in the store. */
export interface TilesOffer {
  tool: string;
  id: string;
  /** The sentence that tells the model how to get the first tile, for the note on the shrunk image. */
  advice: string;
}

/**
 * The longest side of any tile. Model APIs shrink an image that has a longer side, or many more pixels than a
 * square of this side.
 */
const MAX_SIDE = 1280;
/**
 * Neighbouring tiles overlap by up to this many pixels, so that each line of text is whole in one of them.
 */
const OVERLAP = 40;

/**
 * Stores a plan for the tiles of the original whose id is `image`. Returns `undefined` if the resized image
 * has lost no pixels, if the pipeline has no tool that could return tiles, or if the store fails.
 */
export async function offerTiles(
  { image, annotations }: Pick<TilePlan, "image" | "annotations">,
  { width, original }: Fitted,
  store: Store,
  context: Context,
): Promise<TilesOffer | undefined> {
  // `reader` is the pipeline's `read_result` tool for this store.
  const reader = readerForStore(store, context);
  const limits = reader && imageLimitsFor(reader, context);
  if (!reader || !limits || width >= original.width) return undefined;
  const plan: TilePlan = {
    version: 1,
    image,
    annotations: validAnnotations(annotations),
    width: original.width,
    height: original.height,
    side: Math.min(limits.maxDimension, MAX_SIDE),
    maxBytes: limits.maxBytes,
    mimeTypes: limits.mimeTypes,
  };
  const kept = await reader.keep(
    { data: new TextEncoder().encode(JSON.stringify(plan)), mimeType: TILE_PLAN_TYPE },
    context,
  );
  if ("failure" in kept) return undefined;
  const { columns, rows } = gridOf(plan);
  const order =
    columns > 1 && rows > 1 ? `in rows of ${columns}` : rows > 1 ? "from the top" : "from the left";
  const call = reader.call(kept.id, { page: 1 });
  const advice = `to read small text, ${call} gives the first of ${columns * rows} tiles at full resolution, ${order}`;
  return { tool: reader.tool, id: kept.id, advice };
}

/**
 * Handles a `read_result` call for a plan. Returns the tile that `page` names, counting from 1, with a note
 * on its position in the original and the call for the next tile.
 */
export async function serveTile(
  { reader, entry, id, page = 1 }: Parameters<EntryPageHandler>[0],
  resizer: Resizer,
  context: Context,
): Promise<ToolResult> {
  const plan = parseJson(new TextDecoder().decode(entry.data)) as TilePlan | undefined;
  if (!plan) return errorResult(`${whyUnreadable("The plan of these tiles", DAMAGED)}.`);
  if (plan.version !== 1) return errorResult("These tiles were planned by a later version of toolpipe.");
  const { columns, rows } = gridOf(plan);
  const count = columns * rows;
  if (page > count) return errorResult(`page is past the end: the image has ${count} tiles.`);
  const original = await fetchOffloaded(reader.store, plan.image, context);
  if (!original) return errorResult("The original of that image has expired.");
  if ("failure" in original) return errorResult(`${whyUnreadable("The image", original)}.`);

  const region = regionOf(plan, page - 1);
  const tile = await resizer.fit(original.data, {
    region,
    maxBytes: plan.maxBytes,
    maxDimension: plan.side,
    accepts: (mimeType) => plan.mimeTypes.includes(mimeType),
    signal: context.signal,
  });
  if ("failure" in tile) return errorResult(`The tile could not be made, as ${tile.failure}.`);
  const { left, top, width, height } = region;
  const scale = tile.width === width ? "at full resolution" : `shrunk to ${tile.width}x${tile.height} to fit`;
  const place = `x ${left} to ${left + width} and y ${top} to ${top + height} of the original's ${plan.width}x${plan.height}`;
  const next =
    page < count ? `For the next, call ${reader.call(id, { page: page + 1 })}` : "This is the last.";
  const note = addedText(`[Tile ${page} of ${count}: ${place}, ${scale}. ${next}]`);
  const image = { type: "image" as const, data: encodeBase64(tile.data), mimeType: tile.mimeType };
  const { annotations } = plan;
  const content = [image, note].map((block) => Object.assign(block, annotations && { annotations }));
  return withReaderCall({ content }, reader.tool, id);
}

function gridOf({ width, height, side }: TilePlan): { columns: number; rows: number } {
  const overlap = overlapOf(side);
  const countAlong = (length: number): number =>
    Math.max(Math.ceil((length - overlap) / (side - overlap)), 1);
  return { columns: countAlong(width), rows: countAlong(height) };
}

function overlapOf(side: number): number {
  return Math.min(OVERLAP, Math.floor(side / 8));
}

/**
 * The area of the tile with this index, counting from 0 row by row. All tiles have the same size, and
 * together they cover the image.
 */
function regionOf(plan: TilePlan, index: number): Region {
  const { columns, rows } = gridOf(plan);
  const span = (length: number, count: number, place: number): [start: number, size: number] => {
    const size = Math.ceil((length + (count - 1) * overlapOf(plan.side)) / count);
    return [count === 1 ? 0 : Math.round((place * (length - size)) / (count - 1)), size];
  };
  const [left, width] = span(plan.width, columns, index % columns);
  const [top, height] = span(plan.height, rows, Math.floor(index / columns));
  return { left, top, width, height };
}
