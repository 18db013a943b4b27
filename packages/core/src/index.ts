// `@toolpipe/core`: a middleware pipeline for MCP tool results, for servers and clients of SDK v1 and v2.
// It is lossless by default: an empty pipeline changes nothing, and no stage (a middleware in a pipeline) may
// mutate a result. The package has no dependencies, and the pipeline uses only web-standard APIs.

export type * from "./contract/mcp.js";
export type {
  Awaitable,
  Context,
  Middleware,
  Next,
  NextOptions,
  Phase,
  RequestContext,
} from "./contract/middleware.js";
export type { Store, StoreEntry } from "./contract/store.js";
export { type Change, diff } from "./engine/changes.js";
export type { RunOptions } from "./engine/direct.js";
export type { ErrorSource, PipelineOptions } from "./engine/stage.js";
export { mapContent } from "./map-content.js";
export type { MiddlewareDescription, Rule } from "./options/rules.js";
export { inOrder, type Pipeline, pipeline } from "./pipeline.js";
export { isFor } from "./protocol/audience.js";
export { isComplete } from "./protocol/outcome.js";
export { RpcError } from "./protocol/rpc-error.js";
export { when } from "./when.js";
