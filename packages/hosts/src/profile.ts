// The type of a profile, which is what is known about how one host treats tool results and tool listings, and
// its validation. Each trait's comment says what the host does, and then what `forHost` does about it.

import type { Rule } from "@toolpipe/core";
import { check } from "@toolpipe/core/internal";
import { atLeast, checkOptions, isRecord, oneOf, rules } from "@toolpipe/core/kit";
import { type ListingNeeds, needsRules } from "@toolpipe/repair";
import { keepAliveDescription } from "@toolpipe/resilience/keep-alive";

/**
 * What a host does with one kind of content block.
 * - `"reads"`: the model gets the block as intended.
 * - `"bare"`: the model gets an embedded resource's content without its URI.
 * - `"json"`: the model gets the block's JSON as text, base64 and `_meta` included.
 * - `"drops"`: the model never gets the block.
 * - `"fails"`: the host fails the whole call.
 */
export type BlockHandling = "reads" | "bare" | "json" | "drops" | "fails";

/** The kinds of block that a profile describes. An embedded file is a blob resource that is not an image. */
export const NON_TEXT_KINDS = [
  "image",
  "audio",
  "link",
  "embeddedText",
  "embeddedImage",
  "embeddedFile",
] as const;

/**
 * How a host treats tool results and tool listings. An omitted trait is unknown, and nothing is done about
 * it.
 */
export interface Traits {
  /**
   * Who reads the host's results: the model, or a script that the model has written to call tools.
   * - `"script"`: every result is passed on as the server sent it. Set this where the host's code mode can't
   * be detected, as over HTTP or with `experimental.code_mode` in Kilo's configuration.
   * - `"either"`: the host marks a script's calls, and `outputSchema` stays listed for the scripts.
   * - `"model"`: every call is treated as the model's, whatever its marks and the environment say.
   */
  reader?: "model" | "script" | "either";
  /**
   * What the model is shown when a result has both content blocks and structured content.
   * - `"content"`: only the blocks. `forHost` adds the structured content as text, unless the text has it.
   * - `"structured"`: only the structured content. Where that would hide something, `forHost` moves the
   * structured content into the text.
   * - `"both"`: `forHost` drops structured content that only repeats the blocks.
   *
   * With the last two a result may end up without structured content, so `outputSchema` is removed from the
   * listing, unless it stays for scripts (see `reader`).
   */
  shows?: "content" | "structured" | "both";
  /** Like `shows`, for an error result, if that differs. `"json"` means the whole result as JSON text. */
  errorShows?: "content" | "structured" | "both" | "json";
  /** Whether images and audio still reach the model when structured content takes the place of the text. */
  keepsMedia?: boolean;
  /**
   * The host gives the model the JSON of the whole `"result"`, or of its `"content"`, with base64 and
   * `_meta`. `forHost` offloads media to the store, and removes `_meta` except for toolpipe's own marks.
   */
  showsJson?: "result" | "content";
  /**
   * The host shows the structured content of a successful result that has no blocks, though it hides it
   * otherwise.
   */
  showsLoneData?: boolean;
  /** A host that shows `"both"` omits a text block that is exactly the structured content's compact JSON. */
  skipsExactCopy?: boolean;
  /** Always move the structured content into the text. This is for a host whose `shows` is unknown. */
  textOnly?: boolean;

  /**
   * What the host does with an image block. If the model can't read it, `forHost` offloads it and leaves a
   * note.
   */
  image?: BlockHandling;
  /**
   * What the host does with an audio block. If the model can't read it, `forHost` offloads it and leaves a
   * note.
   */
  audio?: BlockHandling;
  /** What the host does with a `resource_link`. If the model can't read it, `forHost` turns it into text. */
  link?: BlockHandling;
  /**
   * What the host does with an embedded text resource. If need be, `forHost` turns it into text with its URI.
   */
  embeddedText?: BlockHandling;
  /**
   * What the host does with an embedded blob that is an image. If need be, `forHost` makes it an image block.
   */
  embeddedImage?: BlockHandling;
  /**
   * What the host does with any other embedded blob. If the model can't read it, `forHost` gives a document's
   * text in its place, and offloads other files.
   */
  embeddedFile?: BlockHandling;
  /**
   * The image MIME types that reach the model, as globs. Others are converted with `resize`, or else
   * offloaded.
   */
  imageTypes?: readonly string[];
  /**
   * The MIME types of embedded files that reach the model, as globs. Others become text, or are offloaded.
   */
  fileTypes?: readonly string[];
  /**
   * The kinds of block, other than text, that the host treats in an error result as it does in a successful
   * one. It is assumed to drop the others. By default all kinds, except for media when `errorShows` is
   * `"json"`.
   */
  errorBlocks?: readonly ("image" | "audio" | "link" | "embeddedText" | "embeddedImage" | "embeddedFile")[];

  /**
   * The host's limit on a whole result, in bytes of JSON.
   * With this limit or any limit on text, `forHost` cuts a result before the host would, stores the whole,
   * and lists the tool `read_result` so that the model can read the rest. Limits are the host's defaults: if
   * you have raised one in the host's settings, raise it here too.
   */
  maxBytes?: number;
  /** The size of a message, in bytes, above which the host hangs up. By default 10 MiB, as in SDK clients. */
  maxMessageBytes?: number;
  /** The limit on all the text of a result that the model is shown, in UTF-8 bytes. */
  maxTextBytes?: number;
  /** The limit on all the text of a result that the model is shown, in characters. */
  maxTextChars?: number;
  /**
   * The limit on each text block, in characters. `forHost` cuts a result that has a longer block, or whose
   * blocks together are eight times as long.
   */
  maxBlockChars?: number;
  /**
   * The limit on an error result's text, in characters, if lower. Further pages of the error have the usual
   * size.
   */
  maxErrorChars?: number;
  /**
   * The host lets a tool set its own limit with `_meta["anthropic/maxResultSizeChars"]`, up to this many
   * characters. `forHost` follows the tool's limit, but not below 1,000.
   */
  maxToolChars?: number;
  /** The limit on the text of a result, in lines. */
  maxLines?: number;
  /**
   * The limit on the text of a result, in tokens. A token is estimated as three bytes, which seldom
   * undercounts.
   */
  maxTokens?: number;
  /**
   * The limit on an image's longest side, in pixels. A larger image is shrunk with `resize`, or else
   * offloaded.
   */
  maxDimension?: number;
  /** The bytes that the host adds to each block's text, which count toward its limit. */
  blockOverhead?: number;
  /**
   * The bytes of the label that the host writes for a media block or an embedded resource, not counting its
   * URI.
   */
  labelOverhead?: number;
  /**
   * The host joins all text blocks with this string, which counts toward its limit. If the string is empty,
   * `forHost` puts a line break between the blocks.
   */
  blockSeparator?: string;

  /**
   * How long the host waits for a call that sends nothing, in milliseconds. If the host asks for progress,
   * `forHost` keeps the call alive with progress notifications. Otherwise the model gets a note shortly
   * before the timeout, and collects the result with `read_result`.
   */
  callTimeoutMs?: number;
  /** Progress notifications don't extend the host's timeout, even if the host has asked for them. */
  ignoresProgress?: boolean;

  /**
   * The host hides blocks whose audience is only the user from the model, so they don't count toward its
   * limits.
   */
  heedsAudience?: boolean;
  /**
   * When a result has no structured content, the host parses a first text block that is JSON in its place,
   * and fails the call unless that is an object. `forHost` puts a short line before such a block.
   */
  parsesFirstText?: boolean;
  /** The host doesn't tell the model that a result is an error. `forHost` adds a line that does. */
  dropsErrorFlag?: boolean;
  /** The host doesn't tell the model that a result is empty. `forHost` adds a line that does. */
  passesEmpty?: boolean;
  /**
   * The host fails a call whose result doesn't match the tool's `outputSchema`. If the schema stays listed,
   * `forHost` sends a result that can't be repaired as an error, with a note that the tool ran.
   */
  checksOutputSchema?: boolean;
  /**
   * Whether the host renders widgets (MCP Apps UIs), which read results themselves. Used only when the
   * client's declared capabilities are unknown. By default, the host is assumed to render them.
   */
  rendersWidgets?: boolean;
  /**
   * The host can't call a tool whose `outputSchema` has a draft-07 `$schema`. `forHost` removes that keyword,
   * or the whole schema if it has a tuple.
   */
  rejectsDraft07?: boolean;
  /**
   * The host fetches a link to an image, and gives the model that image. `forHost` turns links to offloaded
   * originals into text, so that the host doesn't fetch them.
   */
  fetchesImageLinks?: boolean;
  /**
   * Whether the model can read resources, whichever of the server's tools the user has allowed. If so, the
   * note of a cut result also names a resource URI, for a model that is denied `read_result`. A model that
   * can't read resources never gets offloaded media, so give `forHost` the option `resize` for it.
   */
  readsResources?: boolean;
  /**
   * What the host, or the model provider behind it, requires of tool schemas and names. `forHost` rewrites
   * the listing to match. In a profile of your own, this replaces the built-in `listing` whole.
   */
  listing?: ListingNeeds;
  /**
   * The tool names that the host and its provider accept without trouble. Other names get aliases only with
   * the option `aliases: true`, because a host's rule that allows or denies a tool by name doesn't apply to
   * an alias.
   */
  toolAliases?: Pick<ListingNeeds, "toolNames" | "maxToolName">;
}

/** The evidence for a trait: a test run against the host, or a public report, which may be out of date. */
export interface TraitSource {
  basis: "measured" | "reported";
  /** The host version that was measured, or the URL of the report. */
  from: string;
}

/** What is known about a host: how to recognise it, and how it treats tool results and listings. */
export interface HostProfile extends Traits {
  /** The host's name for people, such as "Claude Code". */
  title?: string;
  /** Case-insensitive globs for the `clientInfo.name` that the host sends. By default, the profile's name. */
  clients?: readonly string[];
  /** The evidence for each trait. */
  sources?: { [Trait in keyof Traits]?: TraitSource };
}

/**
 * The lowest limit on text that is accepted. It leaves room for the note of a cut result, and for some text.
 */
export const MIN_TEXT_LIMIT = 1000;

const handlingRule = oneOf("reads", "bare", "json", "drops", "fails");
const globListRule: Rule = {
  takes: "an array of globs",
  test: (value) => Array.isArray(value) && rules.globs.test(value),
  schema: { type: "array", items: rules.name.schema },
};
const objectRule: Rule = { takes: "an object", test: isRecord };

const aliasRules = { toolNames: needsRules.toolNames, maxToolName: needsRules.maxToolName };

const PROFILE_RULES: Record<keyof HostProfile, Rule> = {
  title: rules.name,
  clients: {
    ...globListRule,
    schema: { ...globListRule.schema, description: "Globs for the clientInfo.name that it sends" },
  },
  sources: objectRule,
  reader: oneOf("model", "script", "either"),
  shows: oneOf("content", "structured", "both"),
  errorShows: oneOf("content", "structured", "both", "json"),
  keepsMedia: rules.boolean,
  showsJson: oneOf("result", "content"),
  showsLoneData: rules.boolean,
  skipsExactCopy: rules.boolean,
  textOnly: rules.boolean,
  image: handlingRule,
  audio: handlingRule,
  link: handlingRule,
  embeddedText: handlingRule,
  embeddedImage: handlingRule,
  embeddedFile: handlingRule,
  imageTypes: globListRule,
  fileTypes: globListRule,
  errorBlocks: {
    takes: `an array of ${NON_TEXT_KINDS.map((kind) => `"${kind}"`).join(", ")}`,
    test: (value) => Array.isArray(value) && value.every((kind) => NON_TEXT_KINDS.includes(kind)),
    schema: { type: "array", items: oneOf(...NON_TEXT_KINDS).schema },
  },
  maxBytes: atLeast(1000),
  maxMessageBytes: atLeast(2 ** 20),
  maxTextBytes: atLeast(MIN_TEXT_LIMIT),
  maxTextChars: atLeast(MIN_TEXT_LIMIT),
  maxBlockChars: atLeast(MIN_TEXT_LIMIT),
  maxErrorChars: atLeast(MIN_TEXT_LIMIT),
  maxToolChars: atLeast(MIN_TEXT_LIMIT),
  maxLines: atLeast(20),
  maxTokens: atLeast(400),
  maxDimension: atLeast(1),
  blockOverhead: rules.limit,
  labelOverhead: rules.limit,
  blockSeparator: {
    takes: "a string",
    test: (value) => typeof value === "string",
    schema: { type: "string" },
  },
  callTimeoutMs: keepAliveDescription.options.noteAfterMs as Rule,
  ignoresProgress: rules.boolean,
  heedsAudience: rules.boolean,
  parsesFirstText: rules.boolean,
  dropsErrorFlag: rules.boolean,
  passesEmpty: rules.boolean,
  checksOutputSchema: rules.boolean,
  rendersWidgets: rules.boolean,
  rejectsDraft07: rules.boolean,
  fetchesImageLinks: rules.boolean,
  readsResources: rules.boolean,
  listing: { ...objectRule, schema: objectSchema(needsRules) },
  toolAliases: { ...objectRule, schema: objectSchema(aliasRules) },
};

/** Builds the JSON Schema of an object from the validation rules of its members. */
function objectSchema(members: Record<string, Rule>): Record<string, unknown> {
  const properties = Object.entries(members).flatMap(([name, { schema }]) =>
    schema ? [[name, schema]] : [],
  );
  return { type: "object", properties: Object.fromEntries(properties) };
}

/** The validation rule for the option `profiles`. `checkProfile` validates each profile in it. */
export const profilesRule: Rule = {
  takes: "an object of profiles by name",
  test: isRecord,
  schema: {
    type: "object",
    additionalProperties: objectSchema(PROFILE_RULES),
  },
};

/** Validates a profile. The error names the profile and the invalid trait. */
export function checkProfile(name: string, profile: HostProfile): void {
  check("forHost", `the profile "${name}"`, profile, objectRule);
  checkOptions(`forHost: profile "${name}"`, profile, PROFILE_RULES);
  checkOptions(`forHost: "listing" of the profile "${name}"`, profile.listing ?? {}, needsRules);
  checkOptions(`forHost: "toolAliases" of the profile "${name}"`, profile.toolAliases ?? {}, aliasRules);
}
