// The sample tools, results and notifications that `checkMiddleware` runs through the middleware under test.

import type { Notification, Tool, ToolResult } from "../contract/mcp.js";

const PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg==";

export const TOOL: Tool = {
  name: "sample",
  inputSchema: { type: "object", properties: { a: { type: "number" } } },
  unknownToolField: true,
};

/** Base64 that is long enough not to be mistaken for ordinary text. */
const PICTURE = `iVBORw0KGgoA${"AAANSUhEUgAA".repeat(40)}`;

/**
 * A tool with an `outputSchema`, for which clients require structured content. `TYPED_RESULT` is a result of
 * it.
 */
export const TYPED_TOOL: Tool = {
  ...TOOL,
  outputSchema: { type: "object", properties: { loaves: { type: "number" } }, required: ["loaves"] },
};
export const TYPED_RESULT: ToolResult = {
  content: [{ type: "text", text: "Three loaves" }],
  structuredContent: { loaves: 3 },
};

export const NOTIFICATIONS: readonly Notification[] = [
  { method: "notifications/progress", params: { progressToken: 1, progress: 1, message: "Kneading" } },
  { method: "notifications/message", params: { level: "info", data: { loaves: 3 } } },
  { method: "notifications/message", params: { data: null } },
];

/** Valid results, with every block type among them. */
export const VALID: readonly ToolResult[] = [
  { content: [] },
  { content: [{ type: "text", text: " Rye is SOLD OUT 😀\n" }], isError: true },
  { content: [], structuredContent: { loaves: 0 } },
  {
    content: [
      { type: "text", text: '{"loaves":3}', annotations: { priority: 0 }, _meta: { "example.com/a": 1 } },
      { type: "text", text: "For you", annotations: { audience: ["user"] } },
      { type: "image", data: PNG, mimeType: "image/png" },
      { type: "audio", data: "UklGRgQAAABXQVZF", mimeType: "audio/wav" },
      { type: "resource_link", uri: "file:///prices.csv", name: "prices.csv" },
      { type: "resource", resource: { uri: "file:///notes.md", text: "# Notes" } },
      {
        type: "resource",
        resource: { uri: "file:///menu.pdf", mimeType: "application/pdf", blob: "JVBERi0xLjQK" },
      },
    ],
    structuredContent: { loaves: 3 },
    _meta: { "example.com/b": 2 },
  },
  { content: [{ type: "image", data: PICTURE, mimeType: "image/png" }] },
  {
    content: [{ type: "image", data: PICTURE, mimeType: "image/png" }],
    structuredContent: { picture: PICTURE },
  },
];

/** Results that real servers send, although the protocol's schema forbids them. */
export const MALFORMED: readonly unknown[] = [
  null,
  "just text",
  [],
  {},
  { content: null },
  { content: null, structuredContent: { a: 1 } },
  { content: "text" },
  { content: { type: "text", text: "not in a list" } },
  { content: ["a string", null, 7, [], {}] },
  { content: [{ type: "image", mimeType: "image/png" }] },
  {
    content: [
      { type: "image", data: 7, mimeType: null },
      { type: "audio", data: null },
    ],
  },
  { content: [{ type: "text" }, { type: "text", text: { a: 1 } }, { type: null }] },
  {
    content: [
      { type: "resource" },
      { type: "resource", resource: null },
      { type: "resource", resource: "x" },
    ],
  },
  {
    content: [
      { type: "text", text: "a", annotations: null },
      { type: "text", text: "b", annotations: "high" },
    ],
  },
  { content: [{ type: "text", text: "a", annotations: { audience: "user" }, _meta: 3 }] },
  { content: [], _meta: null, isError: "yes" },
  { content: [], _meta: ["a"] },
];
