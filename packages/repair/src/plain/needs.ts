import type { Rule } from "@toolpipe/core";
import { atLeast, oneOf, rules } from "@toolpipe/core/kit";

/**
 * What a host or a model provider's API requires of a tool listing, beyond its being valid. Each need that is
 * set turns on one rewrite, and all are off by default.
 */
export interface ListingNeeds {
  /**
   * Lists one object schema in place of `anyOf`, `oneOf`, `allOf`, `not`, `if`, `enum` or `const` at the root
   * of an `inputSchema`. The removed rule is stated in the tool's description, and the tool's references are
   * inlined. If one alternative gives an argument a type and another allows any value for it, the argument is
   * listed as either.
   */
  flatRoot?: boolean;
  /**
   * Replaces each local `$ref` with a copy of its target. A recursive reference is copied up to three deep;
   * below that any value of its type fits, and a description says so. The copies may add 64 KiB plus twice
   * the schema's own size. Past that, fewer levels are copied.
   */
  inlineRefs?: boolean;
  /**
   * Gives every array a single schema as `items`. A tuple has `prefixItems` beside it. If a tuple's items all
   * have the same schema and it says nothing of further items, that schema becomes its `items`. This is the
   * only rewrite that can make a schema stricter.
   */
  items?: boolean;
  /** Adds `properties: {}` to a root that has no `properties`. */
  properties?: boolean;
  /**
   * Removes each `pattern`, and each key of `patternProperties`, that has `\p{…}`, `\u{…}` or a named group.
   * OpenAI and Vertex can't compile those. The rule is stated in the description.
   */
  plainPatterns?: boolean;
  /** Replaces each list of types, such as `["array", "null"]`, with an `anyOf`. Gemini refuses such lists. */
  singleTypes?: boolean;
  /**
   * Removes each `enum` or `const` that has a number, boolean, array or object, which Gemini refuses. The
   * allowed values are stated in the description.
   */
  stringEnums?: boolean;
  /**
   * Gives an alias to each argument whose name is not 1 to 64 letters, digits, `_`, `.` and `-`, and inlines
   * that tool's references. The keys of objects inside an argument don't change.
   */
  argumentNames?: boolean;
  /**
   * Which tools get an alias because their names have characters other than letters, digits, `_` and `-`.
   * - `"plain"`: all such tools.
   * - `"distinct"`: only those whose names would collide once the host has replaced those characters with
   * `_`, such as `a.b` and `a_b`. If the listing has several pages, any such name may collide, so all get an
   * alias.
   *
   * Hosts allow and deny tools by name, so their rules then have to use the alias.
   */
  toolNames?: "plain" | "distinct";
  /**
   * The most characters in a tool's name, at least 16. A tool with a longer name gets an alias. Leave room
   * for the prefix that the host adds, which usually includes its own name for the server.
   */
  maxToolName?: number;
}

/** The validation rule for each of the `ListingNeeds`, for code that accepts them among its own options. */
export const needsRules: Record<keyof ListingNeeds, Rule> = {
  flatRoot: rules.boolean,
  inlineRefs: rules.boolean,
  items: rules.boolean,
  properties: rules.boolean,
  plainPatterns: rules.boolean,
  singleTypes: rules.boolean,
  stringEnums: rules.boolean,
  argumentNames: rules.boolean,
  toolNames: oneOf("plain", "distinct"),
  // An alias needs room for its hash and for some of the name.
  maxToolName: atLeast(16),
};
