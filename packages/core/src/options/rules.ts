// This folder validates and interprets the options of middleware. Options are checked when a middleware is
// made, so that a mistake fails at start-up, with a message that names the option, and not during a call.

import { isRecord } from "../json/values.js";

/** The valid values of one option. */
export interface Rule {
  /** The valid values in words, to follow "takes" in the error message. */
  takes: string;
  test(value: unknown): boolean;
  /** The same rule as JSON Schema, for an option that a config file can hold. */
  schema?: Record<string, unknown>;
}

/**
 * What the `toolpipe` command needs to know of a middleware, to offer it and to validate its configuration.
 */
export interface MiddlewareDescription {
  /** For `--use`, and for `use` in a config file. */
  name: string;
  /** The rules that the middleware checks its options with. */
  options: Record<string, Rule>;
}

const isName = (value: unknown): boolean => typeof value === "string" && value !== "";
const NAME_SCHEMA = { type: "string", minLength: 1 };

/**
 * Common rules for `checkOptions`. `name` is a string that is not empty, and `limit` is a whole number from
 * 0, or `Infinity`.
 */
export const rules = {
  boolean: {
    takes: "true or false",
    test: (value) => typeof value === "boolean",
    schema: { type: "boolean" },
  },
  name: { takes: "a string that is not empty", test: isName, schema: NAME_SCHEMA },
  function: { takes: "a function", test: (value) => typeof value === "function" },
  limit: atLeast(0),
  globs: {
    takes: "a glob or an array of globs",
    test: (value) => (Array.isArray(value) ? value.every(isName) : isName(value)),
    schema: { anyOf: [NAME_SCHEMA, { type: "array", items: NAME_SCHEMA }] },
  },
} satisfies Record<string, Rule>;

/** The rule for a whole number that is at least `least`, or `Infinity`. */
export function atLeast(least: number): Rule {
  return {
    takes: `a whole number from ${least} up, or Infinity`,
    test: (value) => value === Infinity || (Number.isInteger(value) && (value as number) >= least),
    schema: { type: "integer", minimum: least },
  };
}

/** The rule for one of these strings. */
export function oneOf(...values: string[]): Rule {
  return {
    takes: `one of ${values.map((value) => `"${value}"`).join(", ")}`,
    test: (value) => values.includes(value as string),
    schema: { type: "string", enum: values },
  };
}

/**
 * Throws a `TypeError` unless `value` passes the rule. `owner` is the function, and `what` the option or
 * argument, to name in the message.
 */
export function check(owner: string, what: string, value: unknown, rule: Rule): void {
  if (!rule.test(value)) throw new TypeError(`${owner}: ${what} takes ${rule.takes}, but got ${show(value)}`);
}

/**
 * Validates options against the rules in `known`, and throws a `TypeError` that names `owner` for an invalid
 * or unknown option. Returns the options that are not `undefined`, ready to be spread over the defaults.
 */
export function checkOptions<Options extends object>(
  owner: string,
  options: Options,
  known: Record<keyof Options, Rule>,
): Options {
  check(owner, "the options argument", options, { takes: "an object", test: isRecord });
  const given = Object.entries(options).filter(([, value]) => value !== undefined);
  for (const [name, value] of given) {
    if (!Object.hasOwn(known, name)) {
      throw new TypeError(
        `${owner}: unknown option "${name}"; the options are ${Object.keys(known).join(", ")}`,
      );
    }
    check(owner, `option "${name}"`, value, known[name as keyof Options]);
  }
  return Object.fromEntries(given) as Options;
}

function show(value: unknown): string {
  if (typeof value === "string") return JSON.stringify(value.slice(0, 60));
  if (typeof value === "function") return "a function";
  if (Array.isArray(value)) return `[${value.slice(0, 5).map(show).join(", ")}]`;
  return isRecord(value) ? "an object" : String(value);
}
