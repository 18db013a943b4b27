import type { ContentBlock } from "@toolpipe/core";
import { isRecord, jsonEqual, omit, validAnnotations } from "@toolpipe/core/kit";

/**
 * Moves annotations from inside an embedded resource to its block, whose own values win. Invalid ones stay
 * where they are: the SDKs ignore them there, but would reject the result for them on the block.
 */
export function lift(block: ContentBlock): ContentBlock {
  if (block.type !== "resource" || !isRecord(block.resource)) return block;
  const nested = (block.resource as { annotations?: unknown }).annotations;
  const valid = validAnnotations(nested);
  if (!valid || !isRecord(nested) || !isRecord(block.annotations ?? {})) return block;

  const annotations = { ...valid, ...block.annotations };
  const allLifted = Object.keys(nested).every((key) => jsonEqual(nested[key], Reflect.get(annotations, key)));
  if (allLifted) return { ...block, annotations, resource: omit(block.resource, "annotations") };
  return jsonEqual(annotations, block.annotations) ? block : { ...block, annotations };
}
