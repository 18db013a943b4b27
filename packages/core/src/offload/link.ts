import type { Annotations, ContentBlock } from "../contract/mcp.js";
import type { RequestContext } from "../contract/middleware.js";
import type { Store, StoreEntry } from "../contract/store.js";
import { addedText } from "../payload/placeholder.js";
import { hasBlockType } from "../protocol/revision.js";
import { offload } from "./offload.js";
import { partsAdvice, storeUri } from "./uri.js";

export interface LinkOptions {
  /** The link's name. */
  name: string;
  annotations?: Annotations;
  /** `false` for a reader that can't take a `resource_link`. The URI is in `whereabouts` either way. */
  links?: boolean;
}

/** What a stage has to tell of an original that it took out of a result. */
export interface Offloaded {
  /** For the placeholder: where the original is, or why it is nowhere. */
  whereabouts: string;
  /** To follow the placeholder: the link, and how to read an original that one message can't hold. */
  blocks: ContentBlock[];
  id?: string;
  /** Why there is no id. */
  failure?: string;
}

/** Stores an original, and gives its link and the words for its note. */
export async function offloadWithLink(
  store: Store | undefined,
  entry: StoreEntry,
  { name, annotations, links = true }: LinkOptions,
  context: RequestContext,
): Promise<Offloaded> {
  const kept = store ? await offload(store, entry, context) : { failure: "there is no store" };
  if ("failure" in kept)
    return { ...kept, whereabouts: `the original could not be kept, as ${kept.failure}`, blocks: [] };
  const { id } = kept;
  const uri = storeUri(id);
  const size = entry.data.length;
  const blocks: ContentBlock[] = [];
  if (links && hasBlockType(context.protocolVersion, "resource_link")) {
    blocks.push({ type: "resource_link", uri, name, mimeType: entry.mimeType, size });
  }
  const advice = partsAdvice(uri, size);
  if (advice) blocks.push(addedText(advice));
  if (annotations) for (const block of blocks) block.annotations = annotations;
  return { id, whereabouts: `the original is the resource ${uri}`, blocks };
}
