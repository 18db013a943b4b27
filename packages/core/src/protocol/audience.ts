// Decides whether a block is for the user, the model or both. Anything that a stage derives from a block has
// to keep its audience, so all stages use these functions.
// https://modelcontextprotocol.io/specification/2025-11-25/server/resources#annotations

import type { Annotations, ContentBlock, Role } from "../contract/mcp.js";
import { isRecord } from "../json/values.js";
import { validAnnotations } from "./annotations.js";

/** A block's annotations, with those that some servers put inside an embedded resource. The block's own win. */
export function annotationsOf(block: ContentBlock): Annotations | undefined {
  const isNesting = block.type === "resource" && isRecord(block.resource);
  const nested = isNesting && validAnnotations((block.resource as { annotations?: unknown }).annotations);
  return nested && isRecord(block.annotations ?? {})
    ? { ...nested, ...block.annotations }
    : block.annotations;
}

/**
 * Whether a block is meant for this role. A block is for both if it has no audience, or one that names
 * neither.
 *
 * @example
 * const texts = result.content.filter((block) => isFor(block, "assistant"));
 */
export function isFor(block: unknown, role: Role): boolean {
  const audience = isRecord(block) ? annotationsOf(block as unknown as ContentBlock)?.audience : undefined;
  return (
    !Array.isArray(audience) ||
    audience.includes(role) ||
    !audience.includes(role === "user" ? "assistant" : "user")
  );
}

export function isForUserAlone(block: unknown): boolean {
  return !isFor(block, "assistant");
}

/**
 * The placeholder that a model gets for content that is for the user alone. It reveals nothing of that
 * content.
 */
export const FOR_THE_USER = "[content withheld: it is meant for the user only]";
