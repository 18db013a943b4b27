import type { ContentBlock } from "@toolpipe/core";
import { isRecord, jsonEqual, omit, validAnnotations } from "@toolpipe/core/kit";

/**
 * Moves annotations from inside an embedded resource up to its block, where the SDKs keep them. If both have
 * a key, the block's value wins.
 *
 * Invalid values are not moved: the SDKs ignore them in the resource, but would reject the result if they
 * were on the block. The resource keeps its annotations unless the block ends up with all of their values.
 */
export function liftAnnotations(block: ContentBlock): ContentBlock {
  if (block.type !== "resource" || !isRecord(block.resource)) return block;
  const nested = (block.resource as { annotations?: unknown }).annotations;
  const valid = validAnnotations(nested);
  if (!valid || !isRecord(nested) || !isRecord(block.annotations ?? {})) return block;

  const annotations = { ...valid, ...block.annotations };
  const allLifted = Object.keys(nested).every((key) => jsonEqual(nested[key], Reflect.get(annotations, key)));
  if (allLifted) return { ...block, annotations, resource: omit(block.resource, "annotations") };
  return jsonEqual(annotations, block.annotations) ? block : { ...block, annotations };
}
