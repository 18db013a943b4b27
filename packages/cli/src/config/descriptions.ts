// Descriptions of each built-in middleware, of its options and of the traits in a host's profile, for the
// published JSON Schemas. Other packages export the rules that validate these keys, but those rules have no
// descriptions.

/** A description for each key of an object. */
export type KeyDescriptions = Record<string, string>;

export const VARIABLES_DESCRIPTION = `In any string, \${VAR}, \${env:VAR} and \${VAR:-default} are replaced from the environment, and $\${VAR} gives the literal text \${VAR}.`;

const LINKS = "Set it to false for a client that can't take a resource_link block. Default: true.";

/** By the name in `use`. The defaults are those of the proxy, which differ from the library's in places. */
export const MIDDLEWARE_DESCRIPTIONS: Record<string, { summary: string; options?: KeyDescriptions }> = {
  "annotation-preserver": {
    summary:
      "Keeps the annotations of content blocks that other middleware rebuilds, or that SDK clients would strip.",
  },
  budget: {
    summary:
      "Cuts a long result, saves all of it, and adds the tool read_result, with which the model reads the rest.",
    options: {
      maxTokens:
        "The most tokens of text and structured content in a result, at three bytes a token. Default: 25,000, or no token limit if maxBytes or maxMessageBytes is given.",
      maxBytes: "The most bytes of a whole result as JSON, media included.",
      maxMessageBytes:
        "The most bytes that the client accepts in one result or error. Beyond it, the longest strings are shortened and their originals linked.",
      links: LINKS,
      images:
        "Set it to false for a client that can't take images, so that no note offers one. Default: true.",
      readsResources:
        "Set it to true if the model can read resources, so that the note on a cut result also names its resource URI.",
      outputSchemas:
        "\"keep\" leaves each tool's outputSchema in the listing, for a client that doesn't validate results against it.",
      queryTimeoutMs:
        "How long a jq or grep query may run, in milliseconds. Default: 10,000, and more for a very large result.",
      toolName: "Another name for the tool read_result.",
    },
  },
  documents: {
    summary: "Converts the PDF and Office files in a result to text, and links to the originals.",
    options: {
      links: LINKS,
      timeoutMs: "How long converting the files of one result may take, in milliseconds. Default: 10,000.",
      maxBytes: "The most bytes of a file, and of the XML that an Office file unpacks to. Default: 64 MiB.",
    },
  },
  envelope: {
    summary:
      "Unwraps a result that an upstream gateway's call_tool has serialised as JSON text. To make the proxy itself such a gateway, use metaTools.",
  },
  "media-gate": {
    summary:
      "Replaces images, audio and files that are over a limit with a description and a link. With no options, maxBytes is 1,000,000; otherwise only the given limits apply.",
    options: {
      mode: '"pass" (the default) sends media that is within the limits. "summary" replaces all media with descriptions.',
      maxBytes: "The most bytes of one image, audio clip or file, as base64.",
      maxTotalBytes:
        "The most bytes of all the media in one result, as base64. Earlier blocks are kept first.",
      maxResultBytes:
        "The most bytes of a whole result as JSON. Media gets the room that the rest of the result leaves, but at least about three quarters of this limit. Text is never shortened.",
      maxDimension: "The longest side of an image, in pixels.",
      maxPatches: "The most patches of 32 by 32 pixels that it may take to cover an image.",
      maxImages: "The most images in one result.",
      manyImages: "The number of images in one result above which maxDimensionOfMany applies.",
      maxDimensionOfMany:
        "The longest side of an image, in pixels, in a result with more than manyImages images.",
      maxPdfPages: "The most pages of all the PDFs in one result.",
      animatedGifs: "Whether a GIF may have several frames. Default: true.",
      encryptedPdfs: "Whether a PDF may have a password. Default: true.",
      mimeTypes: "Globs for the MIME types that may pass. Default: all.",
      argument:
        "The name of a boolean argument to add to every tool, with which a call chooses between media and descriptions.",
      extract:
        'Moves images that are base64 inside text into image blocks. "large" leaves small ones, such as icons in source code. Default: false.',
      maxExtracted: "The most images that extract moves out of one result. Default: all.",
    },
  },
  "meta-forwarder": {
    summary: "Carries _meta from a request to the calls that are made for it, and back from their results.",
    options: {
      request: "Globs for the keys to forward with calls. Default: traceparent, tracestate and baggage.",
      result: "Globs for the keys to bring back from results. Default: all.",
      deny: "Globs for the keys to remove from every call and result.",
    },
  },
  references: {
    summary:
      "Lets the model pass a saved result or a file to a tool, as an argument such as toolpipe://store/ID. Take care: a host that asks its user to approve the call shows only the URI, and not the content that the tool gets.",
    options: {
      folders:
        "The folders whose files the model may pass to a tool. Paths are relative to the file that has this setting. Default: none.",
      tools: "Globs for the tools that accept references. Default: all.",
      maxBytes: "The most bytes of JSON that the references in one call may expand to. Default: 10,000,000.",
    },
  },
  repair: {
    summary: "Fixes results, tool listings and arguments that an SDK would reject.",
    options: {
      outputSchemas:
        '"drop" removes every outputSchema from the listing, for a server whose results don\'t fit them.',
      misfitsAsErrors:
        "Marks a result that can't be made to fit its outputSchema as an error, with a note that the tool ran, so that the client doesn't discard it.",
      errorData:
        'What to do with an error\'s structured content that doesn\'t fit the outputSchema. "fit" (the default) moves it into the text, and "keep" leaves it.',
      nulls:
        '"drop" removes an optional argument that is null where its schema doesn\'t allow null. Default: "keep".',
    },
  },
  "structured-merger": {
    summary: "Adds a result's structured content to its text, for hosts that read only the text.",
    options: {
      mode: '"merge" (the default) appends the JSON unless the text has it. "fallback" does so only if there is no text. "dedupe" removes text that only repeats it. "derive" fills missing structured content from a lone JSON text. "text-only" merges, and then removes the structured content.',
      maxBytes: "The most bytes of JSON to append. Beyond it, a note is added instead. Default: 1 MiB.",
      widgets:
        "true (the default) leaves the results of a tool with a widget (an MCP Apps UI) unchanged. false treats them like any others.",
    },
  },
  redact: {
    summary: "Removes secrets from results, saved results, logs and recordings.",
    options: {
      patterns: "Regular expressions, bare or as /source/flags, whose matches are removed.",
      keys: "Globs for the names whose values are removed. Case, _, - and spaces are ignored.",
      secrets:
        "Whether to remove values that are named as a password, key or token, or that have a well-known format of one. Default: true.",
    },
  },
  "tool-filter": {
    summary: "Hides, renames or redescribes tools. With no options, it offers only the read-only tools.",
    options: {
      allow: "Globs for the only tools to offer.",
      deny: "Globs for tools to hide, even if allow matches them. With several servers, tools are named SERVER__NAME, and a glob may match NAME alone.",
      readOnly: "Hides every tool that the server doesn't mark with readOnlyHint: true.",
      rename: "Maps tools' names to new names.",
      describe: "Maps tools' names to new descriptions.",
    },
  },
  timeout: {
    summary: "Ends a call that takes too long with an error.",
    options: { ms: "How long a call may take, in milliseconds. Default: 50,000." },
  },
  resilience: { summary: "retry and timeout together, with their defaults." },
  "keep-alive": {
    summary: "Keeps a host from giving up on a slow call.",
    options: {
      giveUpAfterMs:
        "How long a tool may send neither a result nor progress before its call is cancelled, in milliseconds. Default: one hour.",
      progressEveryMs:
        "How often to send progress to a client that has asked for it, in milliseconds. Default: 10,000.",
      noteAfterMs:
        "For a client that is sent no progress: after this many milliseconds, a slow call returns a note that tells the model to collect the result later with read_result. The tool keeps running. Default: never.",
    },
  },
  retry: {
    summary:
      "Tries a call again after a transient failure, if the tool did not run, or is marked read-only or idempotent.",
    options: {
      attempts: "The most attempts, including the first. Default: 3.",
      delayMs: "The first pause, in milliseconds. It doubles each time, up to ten seconds. Default: 200.",
    },
  },
  "rate-limit": {
    summary: "Limits how often each caller may call tools.",
    options: {
      calls: "How many calls one caller may make in perMs. Default: 60.",
      perMs: "The period, in milliseconds. Default: 60,000.",
      giveUpAfterMs:
        "How long to wait for an external limiter, which only code can supply, in milliseconds. Default: 2,000.",
    },
  },
  telemetry: {
    summary:
      "Emits OpenTelemetry spans and metrics. Start an SDK in a config module, or with NODE_OPTIONS=--import=FILE.",
    options: {
      arguments: "Adds each call's arguments to its span. Default: false.",
      results: "Adds each call's result to its span. Default: false.",
    },
  },
  "call-log": {
    summary: "Writes a line of JSON for each call to stderr.",
    options: {
      arguments: "Includes the call's arguments. Default: false.",
      results: "Includes the result or the error. Default: false.",
      originals: "Includes the server's own result or error, if middleware has changed it. Default: false.",
    },
  },
};

export const META_TOOLS_DESCRIPTIONS: KeyDescriptions = {
  media:
    'How call_tool returns images, audio and files: "attach" (the default) as blocks after its JSON text, "inline" inside that JSON, or "summary" as sizes only.',
  hideMeta:
    "Whether to keep _meta, and blocks for the user alone, out of the JSON text that a model may read. Default: true.",
};

/** Describes a trait that says how the host treats one kind of content block. */
const describeTreatment = (blocks: string): string =>
  `What the host does with ${blocks}: the model "reads" it, gets it "bare" (without its URI) or gets its "json", or the host "drops" it or "fails" the call.`;

/** The traits of a profile, followed by the keys inside its `listing` and `toolAliases`. */
export const TRAIT_DESCRIPTIONS: KeyDescriptions = {
  title: "The host's name, for display.",
  clients: "Case-insensitive globs for the clientInfo.name that the host sends. Default: the profile's name.",
  reader:
    'Who reads the results: the "model", or a "script" (code that the model writes, which calls tools). "either" is for a host that has both, and marks the calls that come from a script. A script gets results as the server sent them.',
  shows:
    'What the model is shown of a result that has both content blocks and structured content: only the blocks ("content"), only the "structured" content, or "both".',
  errorShows:
    'The same as shows, for an error result, if that differs. "json" is the whole result as JSON text.',
  keepsMedia: "Images and audio still reach the model when structured content replaces the text.",
  showsJson:
    'The model gets raw JSON, with base64 and _meta: that of the whole "result", or of its "content".',
  showsLoneData:
    "The host shows structured content if a successful result has no blocks, although it otherwise hides it.",
  skipsExactCopy: "The host leaves out a text that is exactly the structured content's compact JSON.",
  textOnly:
    "Always moves structured content into the text, for a host of which it is not known what it shows.",
  image: describeTreatment("an image block"),
  audio: describeTreatment("an audio block"),
  link: describeTreatment("a resource link"),
  embeddedText: describeTreatment("an embedded text resource"),
  embeddedImage: describeTreatment("an embedded image resource"),
  embeddedFile: describeTreatment("any other embedded file"),
  imageTypes: "Globs for the MIME types of the images that reach the model.",
  fileTypes: "Globs for the MIME types of the embedded files that reach the model.",
  errorBlocks:
    "The kinds of block, besides text, that the host also passes on in an error result. Default: all, unless errors are shown as JSON.",
  maxBytes: "The most bytes of a whole result, as JSON.",
  maxMessageBytes:
    "The size of a message, in bytes, above which the host closes the connection. Default: 10 MiB.",
  maxTextBytes: "The most bytes of text that the model is shown.",
  maxTextChars: "The most characters of text that the model is shown.",
  maxBlockChars: "The most characters of each single text block.",
  maxErrorChars: "The most characters of an error's text, if that limit is lower.",
  maxToolChars:
    'The highest limit that a tool may set for itself with _meta["anthropic/maxResultSizeChars"].',
  maxLines: "The most lines of text that the model is shown.",
  maxTokens: "The most tokens of text that the model is shown, at three bytes a token.",
  maxDimension: "The longest side of an image, in pixels.",
  blockOverhead: "The bytes that the host adds to each block's text, which count toward its limit.",
  labelOverhead:
    "The bytes of the line that the host writes about media or an embedded resource, apart from its URI.",
  blockSeparator: "The string with which the host joins text blocks.",
  callTimeoutMs: "How long the host waits for a call that sends no progress, in milliseconds.",
  ignoresProgress: "Progress notifications don't make the host wait longer.",
  heedsAudience: "The host hides from its model the blocks that are annotated for the user alone.",
  parsesFirstText:
    "If a result has no structured content and its first text block is JSON, the host uses that JSON as the structured content, and fails the call unless it is an object.",
  dropsErrorFlag: "The host doesn't tell the model that a result is an error.",
  passesEmpty:
    "The host passes an empty result on without telling the model that it is empty, so the proxy adds a line that says so.",
  checksOutputSchema: "The host fails a call whose result doesn't fit the tool's outputSchema.",
  rendersWidgets:
    "Whether the host renders widgets (MCP Apps UIs). Used only if the client's capabilities are not known.",
  rejectsDraft07: "The host can't call a tool whose outputSchema has a draft-07 $schema.",
  fetchesImageLinks: "The host reads a link to an image, and gives the model that image.",
  readsResources:
    "The model can read resources even if the user has denied it the tool read_result, so the note on a cut result also names a resource URI.",
  listing:
    "What the host, or its model provider, requires of tool definitions. The proxy rewrites them to fit. This replaces a built-in profile's listing as a whole.",
  toolAliases:
    "The rules that the host's model provider has for tool names. If the top-level key aliases is true, a tool whose name breaks them is listed under an alias.",

  flatRoot: "No anyOf, oneOf, allOf, not, if or enum at the root of an inputSchema.",
  inlineRefs: "No local $ref.",
  items: "Every array has one schema as its items.",
  properties: "The root of an inputSchema has properties.",
  plainPatterns: "No \\p{…}, \\u{…} or named group in a pattern.",
  singleTypes: "Each type is one name, and not a list.",
  stringEnums: "No number, boolean, array or object in an enum or a const.",
  argumentNames: "Arguments' names have at most 64 letters, digits, _, . and -.",
  toolNames:
    '"plain": tool names have only letters, digits, _ and -. "distinct": they still differ when every other character is replaced by _.',
  maxToolName: "The most characters in a tool's name.",
};
