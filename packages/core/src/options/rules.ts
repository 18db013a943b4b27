import { isRecord } from "../json/values.js";

/** What one option takes: in words, for the error, and as a test. */
export interface Rule {
  takes: string;
  test(value: unknown): boolean;
  /** The same as JSON Schema, for an option that a config file can hold. */
  schema?: Record<string, unknown>;
}

/** A middleware as the `toolpipe` command needs to know it. */
export interface MiddlewareDescription {
  /** For `--use`, and for `use` in a config file. */
  name: string;
  /** The rules that the middleware checks its options with. */
  options: Record<string, Rule>;
}

const isName = (value: unknown): boolean => typeof value === "string" && value !== "";
const NAME_SCHEMA = { type: "string", minLength: 1 };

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

export function atLeast(least: number): Rule {
  return {
    takes: `a whole number from ${least} up, or Infinity`,
    test: (value) => value === Infinity || (Number.isInteger(value) && (value as number) >= least),
    schema: { type: "integer", minimum: least },
  };
}

export function oneOf(...values: string[]): Rule {
  return {
    takes: `one of ${values.map((value) => `"${value}"`).join(", ")}`,
    test: (value) => values.includes(value as string),
    schema: { type: "string", enum: values },
  };
}

/** Throws an error that names the value's owner, what it is and what it takes, unless the value fits. */
export function check(owner: string, what: string, value: unknown, rule: Rule): void {
  if (!rule.test(value)) throw new TypeError(`${owner}: ${what} takes ${rule.takes}, but got ${show(value)}`);
}

/** Checks each option, and gives those that are set, ready to be spread over the defaults. */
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
