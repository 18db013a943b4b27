// Converts MCP tool results for agent frameworks and model APIs. The frameworks' own MCP adapters drop
// structured content, send media as base64 text, or show the model `_meta` and blocks meant for the user.
// Here view.ts builds the model's view of a result once, and each subpath (`/ai-sdk`, `/openai` and so on)
// writes that view in its target's format. This entry point exports only the plain view, for any other
// target.

export { forModel } from "./for-model.js";
export type { ModelPart } from "./view.js";
