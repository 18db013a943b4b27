// The MCP types that middleware works with: https://modelcontextprotocol.io/specification/2025-11-25/schema
// The types are structural, so that core needs no SDK. Optional members allow `undefined`, as in the SDKs'
// types, which would otherwise not be assignable to these under `exactOptionalPropertyTypes`.

/** The value of a `_meta` field. */
export type Meta = Record<string, unknown>;

export type Role = "user" | "assistant";

export interface Annotations {
  /** Who the block is for. A block with no audience is for both. */
  audience?: Role[] | undefined;
  /** From 0 (optional) to 1 (required). */
  priority?: number | undefined;
  /** An ISO 8601 time with a zone. */
  lastModified?: string | undefined;
}

interface Block {
  annotations?: Annotations | undefined;
  _meta?: Meta | undefined;
}

export interface TextContent extends Block {
  type: "text";
  text: string;
}

export interface ImageContent extends Block {
  type: "image";
  /** Base64. */
  data: string;
  mimeType: string;
}

export interface AudioContent extends Block {
  type: "audio";
  /** Base64. */
  data: string;
  mimeType: string;
}

export interface ResourceLink extends Block {
  type: "resource_link";
  uri: string;
  name: string;
  title?: string | undefined;
  description?: string | undefined;
  mimeType?: string | undefined;
  size?: number | undefined;
  icons?:
    | {
        src: string;
        mimeType?: string | undefined;
        sizes?: string[] | undefined;
        theme?: "light" | "dark" | undefined;
      }[]
    | undefined;
}

export type ResourceContents = { uri: string; mimeType?: string | undefined; _meta?: Meta | undefined } & (
  | { text: string }
  | { blob: string }
);

export interface EmbeddedResource extends Block {
  type: "resource";
  resource: ResourceContents;
}

/** The block types known today. Blocks of other types pass through a pipeline as they are. */
export type ContentBlock = TextContent | ImageContent | AudioContent | ResourceLink | EmbeddedResource;

/** The params of `tools/call`. */
export interface ToolCall {
  name: string;
  arguments?: Record<string, unknown> | undefined;
  _meta?: Meta | undefined;
  [param: string]: unknown;
}

/**
 * A tool's final result. Structured content may be any JSON value. SDK v1 allows only objects, so its
 * `CallToolResult` is a `ToolResult<Record<string, unknown>>`.
 */
export interface ToolResult<Structured = unknown> {
  content: ContentBlock[];
  structuredContent?: Structured | undefined;
  isError?: boolean | undefined;
  _meta?: Meta | undefined;
  [field: string]: unknown;
}

/**
 * A response to a call that is not the final result: `input_required`, a task handle, or a `resultType` of a
 * future version.
 */
export type Incomplete = ({ resultType: string } | { task: { taskId: string } }) & {
  _meta?: Meta | undefined;
  [field: string]: unknown;
};

/** Any successful response to a call. `isComplete` tells the two kinds apart. */
export type Outcome = ToolResult | Incomplete;

/** A tool's definition, as `tools/list` returns it. */
export interface Tool {
  name: string;
  title?: string | undefined;
  description?: string | undefined;
  inputSchema: { type: "object"; [keyword: string]: unknown };
  outputSchema?: { [keyword: string]: unknown } | undefined;
  annotations?:
    | {
        title?: string | undefined;
        readOnlyHint?: boolean | undefined;
        destructiveHint?: boolean | undefined;
        idempotentHint?: boolean | undefined;
        openWorldHint?: boolean | undefined;
      }
    | undefined;
  _meta?: Meta | undefined;
  [field: string]: unknown;
}

export interface ListToolsParams {
  cursor?: string | undefined;
  _meta?: Meta | undefined;
  [param: string]: unknown;
}

/** One page of a `tools/list` response. */
export interface ListToolsResult {
  tools: Tool[];
  nextCursor?: string | undefined;
  _meta?: Meta | undefined;
  [field: string]: unknown;
}

export interface ReadResourceParams {
  uri: string;
  _meta?: Meta | undefined;
  [param: string]: unknown;
}

export interface ReadResourceResult {
  contents: ResourceContents[];
  _meta?: Meta | undefined;
  [field: string]: unknown;
}

/** A progress notification or a log message. */
export interface Notification {
  method: "notifications/progress" | "notifications/message";
  params: { _meta?: Meta | undefined; [param: string]: unknown };
}

/** A question for the user: https://modelcontextprotocol.io/specification/2025-11-25/client/elicitation */
export interface ElicitParams {
  message: string;
  /** The fields of a form, each a string, a number, a boolean or a choice. With none, the user only accepts or declines. */
  requestedSchema?:
    | { type: "object"; properties: Record<string, unknown>; required?: readonly string[] | undefined }
    | undefined;
}

export interface ElicitResult {
  action: "accept" | "decline" | "cancel";
  /** What the user has filled in, as the client has sent it. Only `"accept"` has any. */
  content?: Record<string, unknown> | undefined;
}

/** How far a call has come. `progress` must increase with each notification. */
export interface Progress {
  progress: number;
  total?: number | undefined;
  message?: string | undefined;
}

/** What a server's auth layer knows of the caller. */
export interface AuthInfo {
  token: string;
  clientId: string;
  scopes: string[];
  expiresAt?: number;
  resource?: URL;
  extra?: Record<string, unknown>;
}
