// The limits that model providers put on media. A provider refuses a whole request for one image or PDF that
// is over a limit, so such a block is replaced by a placeholder. Each provider's object sets every limit,
// even those that it doesn't have, so that passing it as the option `limits` lifts the limits of any other
// provider.
import { type MediaLimits, NO_LIMITS } from "@toolpipe/media-gate/verdicts";
import type { ListingNeeds } from "@toolpipe/repair";

const MiB = 2 ** 20;
const IMAGES = ["image/jpeg", "image/png", "image/gif", "image/webp"];
const PDF = "application/pdf";

/**
 * The limits of Anthropic's Messages API, as `mediaGate` options. For a model with a context of under a
 * million tokens, override `maxPdfPages` with 100.
 *
 * The types are those of `Base64ImageSource` and `Base64PDFSource` in `@anthropic-ai/sdk` 1.25. From
 * https://platform.claude.com/docs/en/build-with-claude/vision come 10 MB of base64 per image (5 MB on
 * Bedrock and Google Cloud), 8000 pixels per side or 2000 with more than 20 images, 600 images, and 32 MB per
 * request, of which 2 MB are left for the conversation.
 * https://platform.claude.com/docs/en/build-with-claude/pdf-support adds 600 pages and "no
 * passwords/encryption", which includes a password that only restricts editing.
 */
export const anthropicLimits = {
  ...NO_LIMITS,
  mimeTypes: [...IMAGES, PDF],
  maxBytes: 10 * MiB,
  maxTotalBytes: 30_000_000,
  maxDimension: 8000,
  maxImages: 600,
  manyImages: 20,
  maxDimensionOfMany: 2000,
  maxPdfPages: 600,
  encryptedPdfs: false,
} satisfies MediaLimits;

/**
 * The limits of OpenAI's APIs, as `mediaGate` options. Of an animated GIF, only the first frame is sent. Only
 * some models accept audio: for the others, override `mimeTypes`.
 *
 * The image types, the 30,000 patches of 32 by 32 pixels per image, and the 50 MB per request are from
 * https://platform.openai.com/docs/guides/images-vision. The audio types are those of
 * `ChatCompletionContentPartInputAudio` and `ResponseToolAudio` in `openai` 7.79. In the OpenAPI schema an
 * image's `data:` URL, with its header, has a `maxLength` of 20,971,520.
 */
export const openaiLimits = {
  ...NO_LIMITS,
  mimeTypes: [...IMAGES, PDF, "audio/wav", "audio/mpeg"],
  maxBytes: 20 * MiB - "data:image/jpeg;base64,".length,
  maxTotalBytes: 48_000_000,
  maxPatches: 30_000,
  animatedGifs: false,
} satisfies MediaLimits;

/**
 * The limits of a Gemini 3 function response, as `mediaGate` options. The types are from
 * https://ai.google.dev/gemini-api/docs/function-calling#multimodal, and the 20 MB of a request with inline data
 * from https://firebase.google.com/docs/ai-logic/input-file-requirements.
 */
export const geminiLimits = {
  ...NO_LIMITS,
  mimeTypes: ["image/png", "image/jpeg", "image/webp", PDF, "text/plain"],
  maxTotalBytes: 19_000_000,
} satisfies MediaLimits;

/**
 * The limits for a framework that doesn't say which provider it will call: what both Anthropic and OpenAI
 * accept.
 */
export const commonLimits = {
  ...anthropicLimits,
  maxPatches: openaiLimits.maxPatches,
  animatedGifs: openaiLimits.animatedGifs,
} satisfies MediaLimits;

/**
 * How input schemas are rewritten for such a framework, so that no provider refuses a request because of one.
 */
export const commonListingNeeds = {
  flatRoot: true,
  inlineRefs: true,
  items: true,
  argumentNames: true,
  plainPatterns: true,
  singleTypes: true,
  stringEnums: true,
} satisfies ListingNeeds;
