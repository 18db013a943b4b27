import type { Tool } from "@toolpipe/core";
import { CALL_TOOL } from "@toolpipe/core/internal";

/** How many tools `filter_tools` returns by default. */
export const DEFAULT_LIMIT = 5;

const name = { type: "string", description: "The tool's name." };
const annotations = { readOnlyHint: true };

/** The schemas of the arguments of `filter_tools`. */
export const FILTER_ARGUMENTS = {
  pattern: { type: "string", description: "A glob for the name, such as git_*." },
  description_filter: { type: "string", description: "Text that the description must contain." },
  query: { type: "string", description: "Words for what the tool should do. The best matches come first." },
  case_sensitive: { type: "boolean", description: "Whether the two filters heed case. Default: false." },
  include_schema: {
    type: "boolean",
    description: "Whether to give full descriptions and schemas. Default: false.",
  },
  limit: { type: "number", description: `The most tools to give. Default: ${DEFAULT_LIMIT}.` },
  offset: { type: "number", description: "How many matches to skip. Default: 0." },
};

/**
 * The definitions of the four meta-tools, which a gateway lists in place of its own tools. A model finds and
 * calls the hidden tools through them.
 */
export const META_TOOLS: readonly Tool[] = [
  {
    name: "list_tools",
    description: `Lists the name and description of every tool that ${CALL_TOOL} can run, or one page of them.`,
    inputSchema: {
      type: "object",
      properties: {
        limit: { type: "number", description: "The most tools to give. Default: all." },
        offset: { type: "number", description: "How many tools to skip. Default: 0." },
      },
    },
    annotations,
  },
  {
    name: "describe_tool",
    description: `Gives one tool's description, the schema of the arguments that it takes through ${CALL_TOOL}, that of its output, and annotations that say whether it may destroy something.`,
    inputSchema: { type: "object", properties: { name }, required: ["name"] },
    annotations,
  },
  {
    name: "filter_tools",
    description: "Finds tools by name, by description or by what they are for, and gives one page of them.",
    inputSchema: {
      type: "object",
      properties: FILTER_ARGUMENTS,
    },
    annotations,
  },
  {
    name: CALL_TOOL,
    description:
      "Runs a tool by name. The answer is JSON with the tool's isError, content and structuredContent.",
    inputSchema: {
      type: "object",
      properties: {
        name,
        arguments: { type: "object", description: "The tool's arguments.", additionalProperties: true },
        include_media: {
          type: "boolean",
          description: "Whether to return images and audio (true) or only their sizes (false).",
        },
      },
      required: ["name"],
    },
  },
];
