// Every key and symbol by which toolpipe's packages pass facts to each other, with who writes it and who
// reads it. Middleware packages don't import each other, so they share these "marks" instead. A string key
// goes in `_meta` or in an error's `data`, and so reaches other processes. Its meaning changes only in a
// major release.

/**
 * On a cut result (one that was shortened, with the whole kept in a store) or on a page of it. The value is a
 * `CutMark`. Written by `budget`. Read by a later `budget`, `cutOf` and programs.
 */
export const CUT_KEY = "toolpipe/cut";
/**
 * On a stored output of the `read_result` tool: the remarks to repeat whenever that output is read. On the
 * last block of a `read_result` result: the index of the line at which its remarks start. Written and read by
 * `budget`.
 */
export const REMARKS_KEY = "toolpipe/remarks";
/**
 * On a tool definition, `true`: this is the tool that reads stored results (`read_result`), whatever its
 * name. Written by `budget` and `keepAlive`. Read by `metaTools`, `toolFilter` and `mcpTools`.
 */
export const READER_KEY = "toolpipe/reader";
/**
 * On a result: the `read_result` calls that its text suggests, as `{ tool, ids }`. Written by `mediaGate`,
 * `documentText`, `keepAlive` and `forHost`. Read by `renameReader`.
 */
export const READER_CALLS_KEY = "toolpipe/reader-calls";
/**
 * On a text block that refers its reader to the structured content. Written by `structuredMerger`. Read by
 * any stage that removes the structured content.
 */
export const POINTER_KEY = "toolpipe/pointer";
/**
 * On a text block that is not part of the tool's own text. The value is `"warning"` (the result may be
 * wrong), `"remark"` (a hint for a model) or `"original"` (how to get the original result). Written by the
 * proxy and `forHost`. Read by `forHost`, `budget` and programs.
 */
export const NOTICE_KEY = "toolpipe/notice";
/**
 * On a result, `true`: its text differs from what the tool sent. On a stored block, a number: the length of a
 * label that was put before the tool's text. Written by `redact` and `withChangesMarked`. Read by
 * `references`.
 */
export const CHANGED_KEY = "toolpipe/changed";
/**
 * On a tool definition: a stage resolves or refuses `toolpipe://` references in this tool's arguments.
 * Written and read by `references`.
 */
export const REFERENCES_KEY = "toolpipe/references";
/**
 * On an error that replaces the tool's own response: the stage that failed, if any, and whether the tool ran.
 * Written by core and the proxy. Read by `retry` and logs.
 */
export const FAILURE_KEY = "toolpipe/failure";
/** On an error result of `call_tool`: the code and data of the JSON-RPC error. Written by `metaTools`. Read by programs. */
export const ERROR_KEY = "toolpipe/error";
/**
 * On anything that was repaired: the invalid values that were removed. Written by `repair`. Read by programs.
 */
export const INVALID_KEY = "toolpipe/invalid";
/**
 * On a block that is sent after an envelope (a result serialised as JSON text by a gateway): the id that ties
 * it to its item in the envelope. `true` asks for the block to be sent in that way. Written by the envelope
 * code, `budget` and `forHost`. Read by the envelope code.
 */
export const ATTACHMENT_KEY = "toolpipe/attachment";
/**
 * On an envelope's text block: the data that was left out of the text because a model must not read it.
 * Written and read by the envelope code.
 */
export const KEPT_OUT_KEY = "toolpipe/kept-out";
/** On a call: the envelopes that its result will be put in. Written by `metaTools`. Read by `budget`, `forHost` and `throughEnvelopes`. */
export const ENVELOPES_KEY = "toolpipe/envelopes";
/**
 * On a tool that is listed under an alias: its original name. Written by `plainListing`. Read by `toolFilter`
 * and the proxy.
 */
export const ALIAS_KEY = "toolpipe/alias-of";
/**
 * On a block of the model's view of a result, while that view is being cut: the block's position in the view.
 * Written and read by `mcpTools`.
 */
export const PIECE_KEY = "toolpipe/piece";
/**
 * On a `tools/list` request from `toolpipe check`, and then on each listed tool: a description of what the
 * proxy does. Written and read by the `toolpipe` command.
 */
export const PROXY_KEY = "toolpipe/proxy";
/**
 * On a sample result of `toolpipe probe`, which writes it to learn whether the host shows `_meta` to its
 * model.
 */
export const PROBE_KEY = "toolpipe/probe";
/**
 * In an error about a `toolpipe://store/` link: why the link can't be read. Written and read by
 * `serveOffloaded` and `budget`.
 */
export const LINK_KEY = "toolpipe/link";
/** In an error: whether the request has reached the server. Written by the proxy. Read by `retry` and programs. */
export const REACHED_KEY = "toolpipe/reached";
/**
 * In an error: a sentence which says that the server has restarted and lost its state. Written by the proxy.
 * Read by `retry` and programs.
 */
export const RESTARTED_KEY = "toolpipe/restarted";

// The symbols below never leave the process. They use the global registry, since the proxy and a plugin may
// each have their own copy of core.

/**
 * On a hook's context: the request's `RequestState`. Written by the engine. Read by the helpers that take a
 * context.
 */
export const STATE = Symbol.for("toolpipe.state");
/** On a hook's context: the `Stage` whose hook is running. Written and read as `STATE` is. */
export const STAGE = Symbol.for("toolpipe.stage");
/** On a pipeline: its stages. Written by `pipeline`. Read by a pipeline that nests it, and by `when`. */
export const STAGES = Symbol.for("toolpipe.stages");
/** On a pipeline: its `callerOf`. Written by `pipeline`. Read by a pipeline that nests it, and by `when`. */
export const CALLER_OF = Symbol.for("toolpipe.callerOf");
/**
 * On a middleware: the hook that returns its `StoredResultReader`. Written by `budget`. Read by `mediaGate` and
 * `documentText`.
 */
export const READER_HOOK = Symbol.for("toolpipe.reader");
/** On a middleware: its `EntryPageHandler`. Written by `mediaGate`, `documentText` and `mcpTools`. Read by `budget`. */
export const PAGE_HOOK = Symbol.for("toolpipe.page");
/**
 * On a middleware: the hook that returns its `ImageLimits`. Written by `mediaGate`. Read by `mediaGate` and
 * `documentText`.
 */
export const IMAGE_LIMITS_HOOK = Symbol.for("toolpipe.imageLimits");
/** On a middleware: the hook that returns its `Slicer`. Written by `budget`. Read by `references`. */
export const SLICER_HOOK = Symbol.for("toolpipe.slicer");
/**
 * On a middleware: the hook that returns the store whose entries it inserts into arguments. Written by
 * `references`. Read by `budget` and the proxy.
 */
export const REFERENCES_HOOK = Symbol.for("toolpipe.references");
/**
 * On a text block that a stage has added, and not derived from an earlier block. Written by `addedText`. Read
 * by `annotationPreserver`.
 */
export const ADDED = Symbol.for("toolpipe.added");
/** On an object or array: the digits of numbers that a double can't hold. Written by `parseExact`. Read by `stringifyExact`. */
export const LITERALS = Symbol.for("toolpipe.literals");
/** On every `RpcError`. Written by that class, and read by its `instanceof`. */
export const RPC_ERROR = Symbol.for("toolpipe.RpcError");
/**
 * On a wrapped transport: its pipeline's stages, and links to the other pipelines on that transport. Written
 * and read by `wrapTransport`.
 */
export const LAYER = Symbol.for("toolpipe.layer");
/**
 * On a transport: an object that holds its server's function for checking OAuth scopes. Written by `attach`
 * and `wrapTransport`. Read by `PipelineConnection`.
 */
export const SCOPE_CHECK = Symbol.for("toolpipe.scopeCheck");
