import type { Rule } from "@toolpipe/core";
import { RecentMap } from "@toolpipe/core/internal";
import { checkOptions, globMatcher, rules } from "@toolpipe/core/kit";
import { HAS_KEYWORD, kindOfName, type SecretNameKind } from "./names.js";

export interface RedactOptions {
  /**
   * Regular expressions whose every match is redacted. A string is read as a regular expression, either bare
   * or as `/source/flags`. A pattern runs as it is, on text that you don't control, so avoid heavy
   * backtracking. Default: none.
   */
  patterns?: RegExp | string | readonly (RegExp | string)[];
  /**
   * Globs for names under which every string and number is redacted, whatever it looks like. Case, `_`, `-`
   * and spaces are ignored, so `api_key` matches `apiKey`, and `*password` matches `DB_PASSWORD`. Default:
   * none.
   */
  keys?: string | readonly string[];
  /**
   * Whether to apply the built-in rules. They redact well-known credential formats, passwords in URLs and
   * commands, and values whose names suggest a password, key or token. They leave cursors, counts,
   * placeholders, and the types and variables of source code. An example password in a manual looks real, and
   * is redacted. Default: `true`.
   */
  secrets?: boolean;
}

/** The options, validated and compiled: what counts as a secret. */
export interface RedactionRules {
  /** Whether the built-in names and formats apply, which is the option `secrets`. */
  usesBuiltInRules: boolean;
  /**
   * Whether the user has given `keys`. Any word may then be a secret's name, not only one with a built-in
   * keyword.
   */
  hasListedNames: boolean;
  patterns: RegExp[];
  /** How strongly a name suggests a secret, or `undefined` if it doesn't. */
  kindOf(name: string): SecretNameKind | undefined;
}

export const optionRules: Record<keyof RedactOptions, Rule> = {
  patterns: {
    takes: "a regular expression, or an array of them",
    test: (value) => [value].flat().every((each) => each instanceof RegExp || rules.name.test(each)),
    schema: rules.globs.schema,
  },
  keys: rules.globs,
  secrets: rules.boolean,
};

export function readRules(options: RedactOptions): RedactionRules {
  const { patterns = [], keys = [], secrets = true } = checkOptions("redact", options, optionRules);
  const globs = [keys].flat();
  return {
    usesBuiltInRules: secrets,
    hasListedNames: globs.length > 0,
    patterns: [patterns].flat().map(compile),
    kindOf: nameMatcher(globs, secrets),
  };
}

function compile(pattern: RegExp | string, index: number): RegExp {
  const [, source = "", flags = ""] = /^\/(.+)\/([a-z]*)$/s.exec(String(pattern)) ?? [];
  const isLiteral = source !== "" && /^[dgimsuvy]*$/.test(flags);
  try {
    return isLiteral ? new RegExp(source, `${flags.replace(/[gy]/g, "")}g`) : new RegExp(pattern, "g");
  } catch (error) {
    // The engine's message repeats the pattern, which may be the secret itself, so only its last part is
    // kept.
    const cause = String(error).split(": ").at(-1);
    throw new TypeError(
      `redact: option "patterns": item ${index + 1} is not a valid regular expression (${cause})`,
    );
  }
}

/** How many classified names are cached. The same few keys occur in every record of a result. */
const MAX_REMEMBERED = 1000;
const MAX_KEY_LENGTH = 200;

function nameMatcher(globs: string[], usesBuiltInRules: boolean): RedactionRules["kindOf"] {
  // A `-` inside a glob's brackets stays, because it makes a range.
  const plain = (name: string): string => name.toLowerCase().replace(/[\s_]|-(?![^[]*\])/g, "");
  const matches = globMatcher(globs.map(plain));
  // The last segment of a name counts by itself too, so a glob for `password` matches `db.password` and
  // `example.com/password`.
  const isListed = (name: string): boolean => matches(name) || matches(name.split(/[./]/).at(-1) ?? "");
  const known = new RecentMap<string, SecretNameKind | false>(MAX_REMEMBERED);
  return (name) => {
    if (name.length > MAX_KEY_LENGTH || (globs.length === 0 && !HAS_KEYWORD.test(name))) return undefined;
    let kind = known.get(name);
    if (kind === undefined) {
      kind =
        globs.length > 0 && isListed(plain(name))
          ? "listed"
          : (usesBuiltInRules && kindOfName(name)) || false;
      known.set(name, kind);
    }
    return kind || undefined;
  };
}
