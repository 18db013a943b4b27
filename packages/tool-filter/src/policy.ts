// The options of `toolFilter`, and the decisions that follow from them: which tools are offered to the
// client, and under which names. A tool's "own" name is the server's, and its "listed" name is the one the
// client sees.

import type { Rule, Tool } from "@toolpipe/core";
import { ALIAS_KEY, isReader } from "@toolpipe/core/internal";
import { checkOptions, globMatcher, isRecord, rules } from "@toolpipe/core/kit";

/**
 * The options name tools as their server does, even where `forHost` lists an alias. Behind a proxy with
 * several servers, that name is `SERVER__NAME`.
 */
export interface ToolFilterOptions {
  /**
   * Globs for the only tools to offer. The default is all tools. `read_result` is offered even if it is not
   * listed here, since the notes of cut results name it. In front of a gateway, list its four meta-tools too.
   */
  allow?: string | readonly string[];
  /**
   * Globs for tools to hide, even if `allow` has them. They also match the name after a `SERVER__` prefix, so
   * `write_file` hides `files__write_file`. The default is none.
   */
  deny?: string | readonly string[];
  /**
   * Hides every tool that doesn't have `readOnlyHint: true`, which is only the server's own claim. No call
   * gets through a gateway's `call_tool`, since a gateway doesn't say which of its tools only read. The
   * default is `false`.
   */
  readOnly?: boolean;
  /**
   * Maps tools' names to new names. The old name stops working, and a tool that already had the new name is
   * hidden. A tool with OAuth scopes on SDK v2 keeps its name, with a warning, since the SDK checks scopes by
   * name.
   */
  rename?: Readonly<Record<string, string>>;
  /** Maps tools' names to new descriptions. */
  describe?: Readonly<Record<string, string>>;
}

/**
 * The tool names that MCP recommends: https://modelcontextprotocol.io/specification/2025-11-25/server/tools
 */
const TOOL_NAME = /^[\w.-]{1,128}$/;

/**
 * The rule for an option that maps tool names to strings. `takes` describes those strings in the error
 * message.
 */
function byToolName(takes: string, schema: object, test: (value: string) => boolean): Rule {
  return {
    takes: `an object that maps tool names to ${takes}`,
    test: (value) =>
      isRecord(value) && Object.values(value).every((each) => typeof each === "string" && test(each)),
    schema: { type: "object", additionalProperties: { type: "string", ...schema } },
  };
}

export const optionRules: Record<keyof ToolFilterOptions, Rule> = {
  allow: rules.globs,
  deny: rules.globs,
  readOnly: rules.boolean,
  rename: byToolName(
    "new names of up to 128 letters, digits, _, - and .",
    { pattern: TOOL_NAME.source },
    (name) => TOOL_NAME.test(name),
  ),
  describe: byToolName("descriptions", {}, () => true),
};

/**
 * Returns the options without the renames of the tools in `names`. Whatever `allow` and `describe` say about
 * a dropped new name is applied to the tool's own name.
 */
export function withNamesKept(options: ToolFilterOptions, names: string[]): ToolFilterOptions {
  const { allow = "*", describe = {} } = options;
  const renames = Object.entries(options.rename ?? {});
  const kept = new Set(names);
  // A tool that was to be renamed to a kept name has to keep its own name too. Iterating a `Set` visits the
  // names that are added on the way, so this follows chains of renames.
  for (const name of kept) for (const [old, given] of renames) if (given === name) kept.add(old);
  const undone = renames.filter(([old]) => kept.has(old));
  const isAllowed = globMatcher(allow);
  const described = undone.flatMap(([old, given]) =>
    Object.hasOwn(describe, given) ? [[old, describe[given]]] : [],
  );
  return {
    ...options,
    allow: [allow, undone.filter(([, given]) => isAllowed(given)).map(([old]) => old)].flat(),
    rename: Object.fromEntries(renames.filter(([old]) => !kept.has(old))),
    describe: { ...Object.fromEntries(described), ...describe },
  };
}

/** Decides which tools are offered to the client, and with which names and descriptions. */
export class ToolFilterPolicy {
  readonly readOnly: boolean;
  readonly #isAllowed: (name: string) => boolean;
  readonly #isDenied: (name: string) => boolean;
  readonly #newNames: Map<string, string>;
  readonly #oldNames = new Map<string, string>();
  readonly #descriptions: Map<string, string>;

  constructor(options: ToolFilterOptions) {
    const {
      allow = "*",
      deny = [],
      readOnly = false,
      rename = {},
      describe = {},
    } = checkOptions("toolFilter", options, optionRules);
    this.readOnly = readOnly;
    this.#isAllowed = globMatcher(allow);
    this.#isDenied = globMatcher([deny].flat().flatMap((glob) => [glob, `*__${glob}`]));
    this.#newNames = new Map(Object.entries(rename));
    this.#descriptions = new Map(Object.entries(describe));
    for (const [old, name] of this.#newNames) {
      const otherOldName = this.#oldNames.get(name);
      if (otherOldName !== undefined)
        throw new TypeError(
          `toolFilter: option "rename" gives both "${otherOldName}" and "${old}" the name "${name}"`,
        );
      this.#oldNames.set(name, old);
    }
  }

  listedName(own: string): string {
    return this.#newNames.get(own) ?? own;
  }

  /**
   * Returns the server's name for the name that a client calls, or `undefined` if that is a renamed tool's
   * old name.
   */
  nameOnServer(called: string): string | undefined {
    return this.#oldNames.get(called) ?? (this.#newNames.has(called) ? undefined : called);
  }

  /** Whether another tool has been renamed to this tool's name, which hides this tool. */
  #isDisplaced(own: string): boolean {
    return this.nameOnServer(this.listedName(own)) !== own;
  }

  isDenied(own: string): boolean {
    return this.#isDenied(own);
  }

  /**
   * Whether a tool may be listed and called. `tool` is its definition, if that is known. An inner toolpipe
   * may have listed the tool under an alias, so the options are also matched against the name that the alias
   * replaced, with and without the `SERVER__` prefix.
   */
  offers(own: string, tool: Tool | undefined): boolean {
    const alias = tool?._meta?.[ALIAS_KEY];
    const names = typeof alias === "string" ? [own, (/^.*?__/.exec(own)?.[0] ?? "") + alias, alias] : [own];
    if (names.some(this.#isDenied) || this.#isDisplaced(own)) return false;
    if (this.readOnly && tool?.annotations?.readOnlyHint !== true) return false;
    // `read_result` is always allowed, since the notes of cut results name it, and it returns only what the
    // caller was to get anyway.
    return names.some(this.#isAllowed) || this.#isAllowed(this.listedName(own)) || (!!tool && isReader(tool));
  }

  /**
   * Returns a tool's definition with its new name and description. `prefix` is the `SERVER__` prefix that the
   * options use for a tool behind a gateway, and that the gateway's own definition lacks.
   */
  asListed(tool: Tool, prefix = ""): Tool {
    const own = prefix + tool.name;
    const listed = this.listedName(own);
    const name = listed.startsWith(prefix) ? listed.slice(prefix.length) : listed;
    const description = this.#descriptions.get(own) ?? this.#descriptions.get(listed);
    if (description !== undefined) return { ...tool, name, description };
    return name === tool.name ? tool : { ...tool, name };
  }
}
