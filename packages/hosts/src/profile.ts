import type { Rule } from "@toolpipe/core";
import { check } from "@toolpipe/core/internal";
import { atLeast, checkOptions, isRecord, oneOf, rules } from "@toolpipe/core/kit";
import { type ListingNeeds, needsRules } from "@toolpipe/repair";
import { keepAliveDescription } from "@toolpipe/resilience/keep-alive";

/**
 * What a host does with a kind of block: the model `"reads"` it, gets it `"bare"` of its URI, gets its `"json"` as
 * text (base64 and `_meta` included), or never gets it, because the host `"drops"` it or `"fails"` the call.
 */
export type Fate = "reads" | "bare" | "json" | "drops" | "fails";

/** The kinds of block beside text. An embedded file is a blob that is no image. */
export const KINDS = ["image", "audio", "link", "embeddedText", "embeddedImage", "embeddedFile"] as const;

/** How a host treats a result and a listing. A trait that is left out is not known, and nothing is done about it. */
export interface Traits {
  /**
   * Who reads its results. A `"script"` gets them as the server sent them. With `"either"` the host marks a script's
   * calls, and `outputSchema` stays listed for those. `"model"` treats every call as a model's, whatever its marks.
   */
  reader?: "model" | "script" | "either";
  /** Which half the model is shown when a result has both. */
  shows?: "content" | "structured" | "both";
  /** The same for an error, where it differs. `"json"` is the whole result as JSON text. */
  errorShows?: "content" | "structured" | "both" | "json";
  /** Whether images and audio still reach the model when structured content takes the place of the text. */
  keepsMedia?: boolean;
  /** It gives the model the JSON of the whole `"result"`, or of its `"content"`, with base64 and `_meta`. */
  showsJson?: "result" | "content";
  /** It shows the structured content of a success that has no blocks, though otherwise it hides that. */
  showsLoneData?: boolean;
  /** Where it shows both halves, it leaves out a text that is the structured content's compact JSON to the letter. */
  skipsExactCopy?: boolean;
  /** The structured content is always to be moved into the text, as it is not known which half is shown. */
  textOnly?: boolean;

  image?: Fate;
  audio?: Fate;
  link?: Fate;
  embeddedText?: Fate;
  embeddedImage?: Fate;
  /** An embedded blob that is no image. */
  embeddedFile?: Fate;
  /** The image types that reach the model, as globs. */
  imageTypes?: readonly string[];
  /** The types of embedded files that do. */
  fileTypes?: readonly string[];
  /** The kinds of block, beside text, that fare no worse in an error. By default all, unless an error is shown as JSON. */
  errorBlocks?: readonly ("image" | "audio" | "link" | "embeddedText" | "embeddedImage" | "embeddedFile")[];

  /** The most bytes of a whole result, as JSON. */
  maxBytes?: number;
  /** The most bytes of a message, past which the host hangs up. SDK clients do at 10 MiB. */
  maxMessageBytes?: number;
  /** The most bytes of text that the model is shown. */
  maxTextBytes?: number;
  /** The most characters of text. */
  maxTextChars?: number;
  /** The most characters of one text, however many there are. */
  maxBlockChars?: number;
  /** The most characters of an error's text, where that is fewer. */
  maxErrorChars?: number;
  /** It lets a tool set its own limit with `_meta["anthropic/maxResultSizeChars"]`, up to this. */
  maxToolChars?: number;
  /** The most lines of text. */
  maxLines?: number;
  /** The most tokens of text. Three bytes are taken for a token, which is seldom too few. */
  maxTokens?: number;
  /** The longest side of an image, in pixels. */
  maxDimension?: number;
  /** The bytes that the host adds to each block's text, which count toward its limit. */
  blockOverhead?: number;
  /** The same for the line that it writes about a payload or an embedded resource, beside its URI. */
  labelOverhead?: number;
  /** It joins the texts into one, with this between them. */
  blockSeparator?: string;

  /** How long the host waits for a silent call. A host that asks for progress is taken to wait for as long as that comes. */
  callTimeoutMs?: number;
  /** Progress doesn't make it wait longer, even if it has asked for that. */
  ignoresProgress?: boolean;

  /** The host keeps a block that is for the user alone from its model. */
  heedsAudience?: boolean;
  /** It takes a first text block that is JSON for missing structured content, which then has to be an object. */
  parsesFirstText?: boolean;
  /** Nothing tells the model that a result is an error. */
  dropsErrorFlag?: boolean;
  /** Nothing tells the model that a result is empty. */
  passesEmpty?: boolean;
  /** It fails a call whose result doesn't fit the tool's `outputSchema`. */
  checksOutputSchema?: boolean;
  /** Whether it renders widgets. This counts only where the client's own capabilities are not known. */
  rendersWidgets?: boolean;
  /** A draft-07 `$schema` in a tool's `outputSchema` makes the tool uncallable. */
  rejectsDraft07?: boolean;
  /** It reads a link to an image, and gives the model that image. */
  fetchesImageLinks?: boolean;
  /** Whether the model has a way to read resources, whatever tools of the server the user has allowed. */
  readsResources?: boolean;
  /** What it needs of a listing, for itself or for the provider that it hands the tools on to. */
  listing?: ListingNeeds;
  /**
   * The names that it, or its provider, takes without trouble. Other tools get aliases only with the option `aliases`,
   * because a host's rule that allows or denies a tool by name doesn't hold for an alias.
   */
  toolAliases?: Pick<ListingNeeds, "toolNames" | "maxToolName">;
}

/** Where a trait is known from. */
export interface Source {
  basis: "measured" | "reported";
  /** The version that was measured, or the address of the report. */
  from: string;
}

export interface HostProfile extends Traits {
  title?: string;
  /** Globs for the `clientInfo.name` that it sends, in any case. By default, the name of its row. */
  clients?: readonly string[];
  sources?: { [Trait in keyof Traits]?: Source };
}

/** Room for the note on a cut, and for some text. */
export const MIN_TEXT_LIMIT = 1000;

const fate = oneOf("reads", "bare", "json", "drops", "fails");
const list: Rule = {
  takes: "an array of globs",
  test: (value) => Array.isArray(value) && rules.globs.test(value),
  schema: { type: "array", items: rules.name.schema },
};
const object: Rule = { takes: "an object", test: isRecord };

const aliasRules = { toolNames: needsRules.toolNames, maxToolName: needsRules.maxToolName };

const RULES: Record<keyof HostProfile, Rule> = {
  title: rules.name,
  clients: {
    ...list,
    schema: { ...list.schema, description: "Globs for the clientInfo.name that it sends" },
  },
  sources: object,
  reader: oneOf("model", "script", "either"),
  shows: oneOf("content", "structured", "both"),
  errorShows: oneOf("content", "structured", "both", "json"),
  keepsMedia: rules.boolean,
  showsJson: oneOf("result", "content"),
  showsLoneData: rules.boolean,
  skipsExactCopy: rules.boolean,
  textOnly: rules.boolean,
  image: fate,
  audio: fate,
  link: fate,
  embeddedText: fate,
  embeddedImage: fate,
  embeddedFile: fate,
  imageTypes: list,
  fileTypes: list,
  errorBlocks: {
    takes: `an array of ${KINDS.map((kind) => `"${kind}"`).join(", ")}`,
    test: (value) => Array.isArray(value) && value.every((kind) => KINDS.includes(kind)),
    schema: { type: "array", items: oneOf(...KINDS).schema },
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
  listing: { ...object, schema: objectSchema(needsRules) },
  toolAliases: { ...object, schema: objectSchema(aliasRules) },
};

function objectSchema(members: Record<string, Rule>): Record<string, unknown> {
  const properties = Object.entries(members).flatMap(([name, { schema }]) =>
    schema ? [[name, schema]] : [],
  );
  return { type: "object", properties: Object.fromEntries(properties) };
}

/** For the option `profiles`, whose rows `checkProfile` goes through. */
export const profilesRule: Rule = {
  takes: "an object of profiles by name",
  test: isRecord,
  schema: {
    type: "object",
    additionalProperties: objectSchema(RULES),
  },
};

/** Throws an error that names the row and the trait, unless the profile is a valid one. */
export function checkProfile(name: string, profile: HostProfile): void {
  check("forHost", `the profile "${name}"`, profile, object);
  checkOptions(`forHost: profile "${name}"`, profile, RULES);
  checkOptions(`forHost: "listing" of the profile "${name}"`, profile.listing ?? {}, needsRules);
  checkOptions(`forHost: "toolAliases" of the profile "${name}"`, profile.toolAliases ?? {}, aliasRules);
}
