import type { Rule } from "@toolpipe/core";
import { RecentMap } from "@toolpipe/core/internal";
import { checkOptions, globMatcher, rules } from "@toolpipe/core/kit";
import { WELL_KNOWN, WELL_KNOWN_KEYS } from "./secrets.js";

export interface RedactOptions {
  /** What to take out wherever it stands. A string is a regular expression, bare or as `/source/flags`. */
  patterns?: RegExp | string | readonly (RegExp | string)[];
  /** Globs for the names whose values are secret. Case, `_`, `-` and spaces don't count. */
  keys?: string | readonly string[];
  /** Whether to take out the well-known formats of keys and tokens. `true`. */
  secrets?: boolean;
}

/** What is secret. */
export interface Rules {
  wellKnown: RegExp | undefined;
  patterns: RegExp[];
  isSecretKey(key: string): boolean;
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
  return {
    wellKnown: secrets ? WELL_KNOWN : undefined,
    patterns: [patterns].flat().map(compile),
    isSecretKey: keyMatcher([keys, secrets ? WELL_KNOWN_KEYS : []].flat()),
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

function keyMatcher(globs: string[]): (key: string) => boolean {
  const plain = (name: string): string => name.toLowerCase().replace(/[\s_]|-(?![^[]*\])/g, "");
  const matches = globMatcher(globs.map(plain));
  const known = new RecentMap<string, boolean>(MAX_REMEMBERED);
  return (key) => {
    if (key.length > MAX_KEY_LENGTH) return false;
    let isSecret = known.get(key);
    if (isSecret === undefined) {
      const name = plain(key);
      // `db.password` and `example.com/password` are passwords.
      isSecret = matches(name) || matches(name.split(/[./]/).at(-1) ?? "");
      known.set(key, isSecret);
    }
    return isSecret;
  };
}
