import type { Rule } from "@toolpipe/core";
import { RecentMap } from "@toolpipe/core/internal";
import { checkOptions, globMatcher, rules } from "@toolpipe/core/kit";
import { HAS_KEYWORD, type Kind, kindOfName } from "./names.js";

export interface RedactOptions {
  /** What to take out wherever it stands. A string is a regular expression, bare or as `/source/flags`. */
  patterns?: RegExp | string | readonly (RegExp | string)[];
  /** Globs for the names whose values are secret. Case, `_`, `-` and spaces don't count. */
  keys?: string | readonly string[];
  /** Whether to take out what is named as a password, a key or a token, and the well-known formats of those. `true`. */
  secrets?: boolean;
}

/** What is secret. */
export interface Rules {
  /** Whether toolpipe's own names and formats count. */
  hasDefaults: boolean;
  /** Whether the user has given `keys`, which may be any word. */
  hasListedNames: boolean;
  patterns: RegExp[];
  kindOf(name: string): Kind | undefined;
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

export function readRules(options: RedactOptions): Rules {
  const { patterns = [], keys = [], secrets = true } = checkOptions("redact", options, optionRules);
  const globs = [keys].flat();
  return {
    hasDefaults: secrets,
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
    // The engine's message repeats the pattern, which may be the secret itself.
    const cause = String(error).split(": ").at(-1);
    throw new TypeError(`redact: option "patterns": number ${index + 1} is no regular expression (${cause})`);
  }
}

/** The same few keys come up in every record. */
const MAX_REMEMBERED = 1000;
const MAX_KEY_LENGTH = 200;

function nameMatcher(globs: string[], hasDefaults: boolean): Rules["kindOf"] {
  const plain = (name: string): string => name.toLowerCase().replace(/[\s_]|-(?![^[]*\])/g, "");
  const matches = globMatcher(globs.map(plain));
  // `db.password` and `example.com/password` are passwords.
  const isListed = (name: string): boolean => matches(name) || matches(name.split(/[./]/).at(-1) ?? "");
  const known = new RecentMap<string, Kind | false>(MAX_REMEMBERED);
  return (name) => {
    if (name.length > MAX_KEY_LENGTH || (globs.length === 0 && !HAS_KEYWORD.test(name))) return undefined;
    let kind = known.get(name);
    if (kind === undefined) {
      kind =
        globs.length > 0 && isListed(plain(name)) ? "listed" : (hasDefaults && kindOfName(name)) || false;
      known.set(name, kind);
    }
    return kind || undefined;
  };
}
