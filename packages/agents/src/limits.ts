import type { MediaLimits } from "@toolpipe/media-gate";

const MiB = 2 ** 20;
const IMAGES = ["image/jpeg", "image/png", "image/gif", "image/webp"];
const PDF = "application/pdf";

/**
 * The Messages API's limits, as `mediaGate` options. The types are those of `Base64ImageSource` and
 * `Base64PDFSource` in `@anthropic-ai/sdk` 1.25. The rest is from
 * https://platform.claude.com/docs/en/build-with-claude/vision: 10 MB of base64 an image (5 MB on Bedrock and
 * Google Cloud), 8000 pixels a side, and 32 MB a request, of which this leaves two for the conversation.
 */
export const anthropicLimits = {
  mimeTypes: [...IMAGES, PDF],
  maxBytes: 10 * MiB,
  maxTotalBytes: 30_000_000,
  maxDimension: 8000,
} satisfies MediaLimits;

/**
 * The limits of OpenAI's APIs, as `mediaGate` options. The image types and the 50 MB a request are from
 * https://platform.openai.com/docs/guides/images-vision. Audio is `ChatCompletionContentPartInputAudio` and
 * `ResponseToolAudio` in `openai` 7.79. In the OpenAPI schema an image's `data:` URL, with its header, has a
 * `maxLength` of 20,971,520.
 */
export const openaiLimits = {
  mimeTypes: [...IMAGES, PDF, "audio/wav", "audio/mpeg"],
  maxBytes: 20 * MiB - "data:image/jpeg;base64,".length,
  maxTotalBytes: 48_000_000,
} satisfies MediaLimits;

/**
 * The limits of a Gemini 3 function response, as `mediaGate` options. The types are from
 * https://ai.google.dev/gemini-api/docs/function-calling#multimodal, and the 20 MB of a request with inline data
 * from https://firebase.google.com/docs/ai-logic/input-file-requirements.
 */
export const geminiLimits = {
  mimeTypes: ["image/png", "image/jpeg", "image/webp", PDF, "text/plain"],
  maxTotalBytes: 19_000_000,
} satisfies MediaLimits;
