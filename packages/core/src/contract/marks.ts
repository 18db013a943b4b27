// Every mark by which toolpipe's packages tell each other something, with who writes it and who reads it.
// A key is in `_meta` or in an error's `data`, and so crosses hops. Its meaning changes only in a major release.

/** On a cut result or a page of one: a `CutMark`. Written by `budget`. Read by a later `budget`, `cutOf` and programs. */
export const CUT_KEY = "toolpipe/cut";
/**
 * On a stored answer of `read_result`: the remarks that go with every answer from it. On an answer's last block: the index of
 * the line at which its remarks start. Written and read by `budget`.
 */
export const REMARKS_KEY = "toolpipe/remarks";
/** On a tool: it reads on in stored results. Written by `budget` and `keepAlive`. Read by `metaTools`, `toolFilter` and `mcpTools`. */
export const READER_KEY = "toolpipe/reader";
/** On a result: the calls of that tool which its text names. Written by `mediaGate`, `documentText`, `keepAlive` and `forHost`. Read by `renameReader`. */
export const READER_CALLS_KEY = "toolpipe/reader-calls";
/** On a text block that refers to the structured content. Written by `structuredMerger`. Read by whoever takes that away. */
export const POINTER_KEY = "toolpipe/pointer";
/**
 * On a text block that is no part of the tool's text: a `"warning"` that the result may be wrong, a `"remark"` for a model,
 * or how to get the `"original"`. Written by the proxy and `forHost`. Read by `forHost`, `budget` and programs.
 */
export const NOTICE_KEY = "toolpipe/notice";
/**
 * On a result, `true`: its text is not what the tool sent. On a stored block, the length of a label that stands before the
 * tool's text. Written by `redact` and `withChangesMarked`. Read by `references`.
 */
export const CHANGED_KEY = "toolpipe/changed";
/** On a tool: a reference in its arguments is resolved or refused on the way. Written and read by `references`. */
export const REFERENCES_KEY = "toolpipe/references";
/** On an error that stands for the tool's: the stage, if any, and whether the tool ran. Written by core and the proxy. Read by `retry` and logs. */
export const FAILURE_KEY = "toolpipe/failure";
/** On an error result of `call_tool`: the code and data of the JSON-RPC error. Written by `metaTools`. Read by programs. */
export const ERROR_KEY = "toolpipe/error";
/** On anything that was invalid: the values that had to go. Written by `repair`. Read by programs. */
export const INVALID_KEY = "toolpipe/invalid";
/** On a block: its item's id in an envelope, or `true` to ask for one. Written by envelopes, `budget` and `forHost`. Read by envelopes. */
export const ATTACHMENT_KEY = "toolpipe/attachment";
/** On an envelope's block: what its text lacks, because a model reads that. Written and read by envelopes. */
export const KEPT_OUT_KEY = "toolpipe/kept-out";
/** On a call: the envelopes that its result will be put in. Written by `metaTools`. Read by `budget`, `forHost` and `throughEnvelopes`. */
export const ENVELOPES_KEY = "toolpipe/envelopes";
/** On a tool with an alias: its own name. Written by `plainListing`. Read by `toolFilter` and the proxy. */
export const ALIAS_KEY = "toolpipe/alias-of";
/** On a block of a model's view while it is being cut: its place in that view. Written and read by `mcpTools`. */
export const PIECE_KEY = "toolpipe/piece";
/** On a request for tools from `toolpipe check`, and then on each tool: what a proxy does. Written and read by the command. */
export const PROXY_KEY = "toolpipe/proxy";
/** On a sample of `toolpipe probe`, which writes it to learn whether the host shows `_meta` to its model. */
export const PROBE_KEY = "toolpipe/probe";
/** In an error about a store's link: why it can't be read. Written and read by `serveOffloaded` and `budget`. */
export const LINK_KEY = "toolpipe/link";
/** In an error: whether the request has reached the server. Written by the proxy. Read by `retry` and programs. */
export const REACHED_KEY = "toolpipe/reached";
/** In an error: the sentence that says that the server has lost its state. Written by the proxy. Read by `retry` and programs. */
export const RESTARTED_KEY = "toolpipe/restarted";

// The symbols stay in one process. They are registered, since a proxy and a plugin may each have their own copy of core.

/** On a context: its request's state, and its stage. Written by the engine. Read by the helpers that take a context. */
export const STATE = Symbol.for("toolpipe.state");
export const STAGE = Symbol.for("toolpipe.stage");
/** On a pipeline: its stages. Written by `pipeline`. Read by a pipeline that nests it, and by `when`. */
export const STAGES = Symbol.for("toolpipe.stages");
/** On a pipeline: its `callerOf`. Written by `pipeline`. Read by a pipeline that nests it, and by `when`. */
export const CALLER_OF = Symbol.for("toolpipe.callerOf");
/** On a middleware: the hook that gives its `Reader`. Written by `budget`. Read by `mediaGate` and `documentText`. */
export const READER_HOOK = Symbol.for("toolpipe.reader");
/** On a middleware: its `PageServer`. Written by `mediaGate`, `documentText` and `mcpTools`. Read by `budget`. */
export const PAGE_HOOK = Symbol.for("toolpipe.page");
/** On a middleware: the hook that gives its `ImageLimits`. Written by `mediaGate`. Read by `mediaGate` and `documentText`. */
export const IMAGE_LIMITS_HOOK = Symbol.for("toolpipe.imageLimits");
/** On a middleware: its `Slicer`. Written by `budget`. Read by `references`. */
export const SLICER_HOOK = Symbol.for("toolpipe.slicer");
/** On a middleware: the hook that gives the store whose entries it puts into calls. Written by `references`. Read by `budget` and the proxy. */
export const REFERENCES_HOOK = Symbol.for("toolpipe.references");
/** On a text block that has no earlier block as its source. Written by `addedText`. Read by `annotationPreserver`. */
export const ADDED = Symbol.for("toolpipe.added");
/** On an object or array: the digits of numbers that a double can't hold. Written by `parseExact`. Read by `stringifyExact`. */
export const LITERALS = Symbol.for("toolpipe.literals");
/** On every `RpcError`. Written by that class, and read by its `instanceof`. */
export const RPC_ERROR = Symbol.for("toolpipe.RpcError");
/** On a wrapped transport: its pipeline, and those beside it. Written and read by `wrapTransport`. */
export const LAYER = Symbol.for("toolpipe.layer");
/** On a transport: its server's check of OAuth scopes. Written by `attach`. Read by the relay. */
export const SCOPE_CHECK = Symbol.for("toolpipe.scopeCheck");
