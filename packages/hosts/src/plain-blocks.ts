import { type ContentBlock, type Middleware, mapContent } from "@toolpipe/core";
import {
  andThen,
  asAttachments,
  asPlainText,
  describeResource,
  parseStoreUri,
  payloadBlock,
  splitDataUrl,
} from "@toolpipe/core/internal";
import {
  explain,
  mimeTypeOf,
  payloadOf,
  placeholder,
  placeholderText,
  throughEnvelopes,
} from "@toolpipe/core/kit";
import { handlingOf, isEmptyMedia, KIND_NOUNS, kindOf } from "./host-behaviour.js";
import type { Traits } from "./profile.js";
import { unlessAppOnly } from "./widgets.js";
import { byErrorFlag, wrapResultHook } from "./wrap-stage.js";

/**
 * Makes the stage that turns links and embedded resources which a host can't read into text, image and audio
 * blocks. The URI is kept in the text.
 */
export function plainBlocks(host: Traits): Middleware {
  const stage = byErrorFlag((isError) =>
    mapContent("plainBlocks", (block, context) => {
      const plain = plainBlock(host, block, isError);
      if (plain !== block)
        explain(context, `the host can't give its model ${KIND_NOUNS[kindOf(block)]} as it was sent`);
      return plain;
    }),
  );
  return wrapResultHook(stage, (makePlain) => {
    // A gateway's envelope is a result serialised as JSON text, so an embedded blob in it would reach the
    // model as base64. `asAttachments` makes each payload follow the envelope as a block.
    const hook = throughEnvelopes((result, context, isEnveloped) =>
      andThen(makePlain(result, context), (plain) => (isEnveloped ? asAttachments(plain) : plain)),
    );
    return unlessAppOnly(host, hook);
  });
}

function plainBlock(host: Traits, block: ContentBlock, isError: boolean): ContentBlock | ContentBlock[] {
  if (block.type === "text") return block;
  // A model's API refuses the whole request for one empty image.
  if (isEmptyMedia(block))
    return placeholder(
      block,
      placeholderText({ ...payloadOf(block), type: block.type, size: 0 }, "the tool sent it empty"),
    );
  if (block.type !== "resource" && block.type !== "resource_link") return block;
  // A link to the store leads to an image that `mediaGate` has offloaded. A host that fetched it would undo
  // that.
  const wouldFetchOffloaded =
    host.fetchesImageLinks && block.type === "resource_link" && parseStoreUri(block.uri) !== undefined;
  if (handlingOf(host, kindOf(block), isError) === "reads" && !wouldFetchOffloaded)
    return host.fileTypes ? withMimeType(block) : block;

  const payload = block.type === "resource" ? payloadOf(block) : splitDataUrl(block.uri);
  if (payload) {
    const name = block.type === "resource" ? block.resource.uri : block.name;
    const media = payloadBlock(payload.data, mimeTypeOf(payload.data, payload.mimeType), name);
    if (media.type !== "resource" && handlingOf(host, kindOf(media), isError) === "reads") {
      const label = placeholder(block, describeResource(media.type, { uri: name }));
      // The media block gets the label's other fields, which carry over the original block's annotations.
      const { type: _type, text: _text, ...fields } = label;
      return [{ ...media, ...fields }, label];
    }
  }
  const text = asPlainText(block);
  return text === undefined ? block : placeholder(block, text);
}

/**
 * Sets the MIME type of an embedded blob. A blob is valid without one, but a host that accepts only some
 * types needs it.
 */
function withMimeType(block: ContentBlock): ContentBlock {
  const payload = payloadOf(block);
  const mimeType = payload && mimeTypeOf(payload.data, payload.mimeType);
  if (block.type !== "resource" || mimeType === payload?.mimeType) return block;
  return { ...block, resource: { ...block.resource, mimeType } };
}
