import type { Rule, Tool } from "@toolpipe/core";
import { ALIAS_KEY, isReader } from "@toolpipe/core/internal";
import { checkOptions, globMatcher, isRecord, rules } from "@toolpipe/core/kit";

/** Tools are named as their server names them. */
export interface ToolFilterOptions {
  /** Globs for the only tools to offer. */
  allow?: string | readonly string[];
  /** Globs for tools to hide, even if `allow` has them. They also match what follows `SERVER__`. */
  deny?: string | readonly string[];
  /** Hides every tool that doesn't say `readOnlyHint: true`. */
  readOnly?: boolean;
  /** New names, by the old ones. */
  rename?: Readonly<Record<string, string>>;
  /** New descriptions, by the tools' names. */
  describe?: Readonly<Record<string, string>>;
}

const TOOL_NAME = /^[\w.-]{1,128}$/;

function byToolName(takes: string, schema: object, test: (value: string) => boolean): Rule {
  return {
    takes: `an object that gives tools' names ${takes}`,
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
    "new ones, of up to 128 letters, digits, _, - and .",
    { pattern: TOOL_NAME.source },
    (name) => TOOL_NAME.test(name),
  ),
  describe: byToolName("their descriptions", {}, () => true),
};

/** The options without the new names of some tools. What the options say of a new name then holds for the old one. */
export function withNamesKept(options: ToolFilterOptions, names: string[]): ToolFilterOptions {
  const { allow = "*", describe = {} } = options;
  const renames = Object.entries(options.rename ?? {});
  const kept = new Set(names);
  // A tool that was to take over a name which is now kept has to keep its own too. The loop sees what it adds.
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

/** Which tools are offered, and as what. */
export class Policy {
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
      const rival = this.#oldNames.get(name);
      if (rival !== undefined)
        throw new TypeError(
          `toolFilter: option "rename" gives both "${rival}" and "${old}" the name "${name}"`,
        );
      this.#oldNames.set(name, old);
    }
  }

  listedName(own: string): string {
    return this.#newNames.get(own) ?? own;
  }

  /** The server's name for a name that is called; `undefined` for one that has been replaced. */
  ownName(called: string): string | undefined {
    return this.#oldNames.get(called) ?? (this.#newNames.has(called) ? undefined : called);
  }

  /** Whether another tool has been given this one's name. */
  #isDisplaced(own: string): boolean {
    return this.ownName(this.listedName(own)) !== own;
  }

  isDenied(own: string): boolean {
    return this.#isDenied(own);
  }

  /** `tool` is the definition, if there is one. A hop further in may have listed it under an alias, before or behind a prefix. */
  offers(own: string, tool: Tool | undefined): boolean {
    const alias = tool?._meta?.[ALIAS_KEY];
    const names = typeof alias === "string" ? [own, (/^.*?__/.exec(own)?.[0] ?? "") + alias, alias] : [own];
    if (names.some(this.#isDenied) || this.#isDisplaced(own)) return false;
    if (this.readOnly && tool?.annotations?.readOnlyHint !== true) return false;
    // The note of a cut result names the tool that reads on, which gives only what the caller was to have anyway.
    return names.some(this.#isAllowed) || this.#isAllowed(this.listedName(own)) || (!!tool && isReader(tool));
  }

  /** A tool as it is offered. `prefix` is what its name lacks of the one that the options use. */
  present(tool: Tool, prefix = ""): Tool {
    const own = prefix + tool.name;
    const listed = this.listedName(own);
    const name = listed.startsWith(prefix) ? listed.slice(prefix.length) : listed;
    const description = this.#descriptions.get(own) ?? this.#descriptions.get(listed);
    if (description !== undefined) return { ...tool, name, description };
    return name === tool.name ? tool : { ...tool, name };
  }
}
