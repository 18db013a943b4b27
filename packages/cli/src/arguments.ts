// Parses the command line into `Flags`. Each command lists its options here, so that a misspelt option is an
// error and is never silently ignored.

import { parseArgs } from "node:util";
import { UsageError } from "./usage-error.js";

/**
 * The options that `proxy` and `check` share. A "value" option may be given once, a "values" option may be
 * repeated, and a "switch" takes no value.
 */
const SERVER_OPTIONS = {
  url: "value",
  header: "values",
  "header-env": "values",
  "bearer-env": "value",
  config: "value",
  host: "value",
  help: "switch",
} as const;
/** The options that `install` and `uninstall` share. */
const INSTALL_OPTIONS = { server: "values", "dry-run": "switch", yes: "switch", help: "switch" } as const;
const OPTIONS = {
  proxy: {
    ...SERVER_OPTIONS,
    name: "value",
    use: "values",
    "meta-tools": "switch",
    port: "value",
    listen: "value",
    "max-message-bytes": "value",
    verbose: "switch",
    log: "value",
    record: "value",
    "max-file-bytes": "value",
  },
  check: {
    ...SERVER_OPTIONS,
    tool: "values",
    args: "values",
    "read-only": "switch",
    through: "value",
    timeout: "value",
    json: "switch",
    show: "switch",
  },
  probe: { help: "switch" },
  install: { ...INSTALL_OPTIONS, use: "values", log: "switch", record: "switch" },
  uninstall: INSTALL_OPTIONS,
  login: {
    config: "value",
    scope: "values",
    "client-id": "value",
    "client-secret-env": "value",
    "redirect-uri": "value",
    "no-browser": "switch",
    timeout: "value",
    help: "switch",
  },
  status: { help: "switch" },
  logout: { help: "switch" },
  view: { out: "value", help: "switch" },
} as const;
/** The options that have their first letter as a short form, such as `-h`. */
const SHORT_NAMES = new Set(["help", "yes", "out"]);

export type CommandName = keyof typeof OPTIONS;
export const isCommand = (word: string): word is CommandName => Object.hasOwn(OPTIONS, word);

type OptionKinds = typeof OPTIONS.proxy &
  typeof OPTIONS.check &
  typeof INSTALL_OPTIONS &
  typeof OPTIONS.view &
  typeof OPTIONS.login;
type OptionValueTypes = { value: string; values: string[]; switch: true };

export type Flags = { -readonly [Name in keyof OptionKinds]?: OptionValueTypes[OptionKinds[Name]] } & {
  /** The positional arguments: a server's command and its arguments, host names, a file or a URL. */
  positionals: string[];
  /** The options in the order that they were given. */
  order: { name: string; value?: string }[];
};

/**
 * Parses the arguments that follow the command's name. For `proxy` and `check`, the options end where the
 * server's command starts. Throws a `UsageError` for an unknown or malformed option.
 */
export async function readArguments(command: CommandName, args: string[]): Promise<Flags> {
  const kinds = new Map<string, keyof OptionValueTypes>(Object.entries(OPTIONS[command]));
  const options = Object.fromEntries(
    [...kinds].map(([name, kind]) => [
      name,
      {
        type: kind === "switch" ? "boolean" : "string",
        ...(SHORT_NAMES.has(name) && { short: name.charAt(0) }),
      } as const,
    ]),
  );
  const flags: Flags & Record<string, unknown> = { positionals: [], order: [] };
  for (const token of parseArgs({ args, options, strict: false, tokens: true }).tokens) {
    if (token.kind !== "option" && command !== "proxy" && command !== "check") {
      if (token.kind === "positional") flags.positionals.push(token.value);
      continue;
    }
    // npx and PowerShell may swallow the `--`, so the first positional argument also starts the server's
    // command.
    if (token.kind !== "option") {
      flags.positionals = args.slice(token.index + (token.kind === "positional" ? 0 : 1));
      break;
    }
    const { name, value, rawName, inlineValue } = token;
    const kind = kinds.get(name);
    if (!kind) {
      const { didYouMean } = await import("./nearest.js");
      const names = [...kinds.keys()].map((each) => `--${each}`);
      throw new UsageError(`${command} has no option ${rawName}; ${didYouMean(rawName, names)}`);
    }
    if (kind === "switch" && value !== undefined) throw new UsageError(`${rawName} takes no value`);
    // A separate value that starts with `--` is the next option, so the user has left the value out.
    if (kind !== "switch" && (!value || (!inlineValue && value.startsWith("--")))) {
      throw new UsageError(`${rawName} needs a value`);
    }
    if (kind === "value" && name in flags) throw new UsageError(`${rawName} can be given only once`);
    flags[name] = kind === "values" ? [...((flags[name] as string[]) ?? []), value] : (value ?? true);
    flags.order.push({ name, value });
  }
  return flags;
}

/**
 * Parses an option that takes a whole number within an inclusive range. Returns `undefined` if it was not
 * given.
 */
export function wholeNumber(
  flags: Flags,
  name: "port" | "max-message-bytes" | "max-file-bytes" | "timeout",
  [least, most]: readonly [number, number],
): number | undefined {
  const text = flags[name];
  if (text === undefined) return undefined;
  if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
  throw new UsageError(`--${name} takes a whole number from ${least} to ${most}, but got "${text}"`);
}
