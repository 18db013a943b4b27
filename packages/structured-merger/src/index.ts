// A tool result can carry its data in `content` blocks, in `structuredContent`, or in both. Some clients read
// only the first and others only the second, so data gets lost or is shown twice. This middleware copies or
// moves the data from one to the other. `toToolOutput` turns a result into the return value of an agent's
// function tool.

export { description, type StructuredMergerOptions, structuredMerger } from "./structured-merger.js";
export { type ToolOutputOptions, toToolOutput } from "./to-tool-output.js";
