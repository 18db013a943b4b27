import { parseArgs } from "node:util";
import { UsageError } from "./usage-error.js";

const COMMON = {
  url: "value",
  header: "values",
  "header-env": "values",
  "bearer-env": "value",
  config: "value",
  host: "value",
  help: "switch",
} as const;
const EDITING = { server: "values", "dry-run": "switch", yes: "switch", help: "switch" } as const;
const OPTIONS = {
  proxy: {
    ...COMMON,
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
    ...COMMON,
    tool: "values",
    args: "values",
    "read-only": "switch",
    through: "value",
    timeout: "value",
    json: "switch",
    show: "switch",
  },
  probe: { help: "switch" },
  install: { ...EDITING, use: "values", log: "switch", record: "switch" },
  uninstall: EDITING,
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
/** The options that go by their first letter too. */
const SHORT_NAMES = new Set(["help", "yes", "out"]);

export type CommandName = keyof typeof OPTIONS;
export const isCommand = (word: string): word is CommandName => Object.hasOwn(OPTIONS, word);

type Kinds = typeof OPTIONS.proxy &
  typeof OPTIONS.check &
  typeof EDITING &
  typeof OPTIONS.view &
  typeof OPTIONS.login;
type Values = { value: string; values: string[]; switch: true };

export type Flags = { -readonly [Name in keyof Kinds]?: Values[Kinds[Name]] } & {
  /** The words that are no options: a server's command and its arguments, hosts, a file or a URL. */
  command: string[];
  /** The options in the order that they were given. */
  order: { name: string; value?: string }[];
};

export async function readArguments(command: CommandName, args: string[]): Promise<Flags> {
  const kinds = new Map<string, keyof Values>(Object.entries(OPTIONS[command]));
  const options = Object.fromEntries(
    [...kinds].map(([name, kind]) => [
      name,
      {
        type: kind === "switch" ? "boolean" : "string",
        ...(SHORT_NAMES.has(name) && { short: name.charAt(0) }),
      } as const,
    ]),
  );
  const flags: Flags & Record<string, unknown> = { command: [], order: [] };
  for (const token of parseArgs({ args, options, strict: false, tokens: true }).tokens) {
    if (token.kind !== "option" && command !== "proxy" && command !== "check") {
      if (token.kind === "positional") flags.command.push(token.value);
      continue;
    }
    // npx and PowerShell may swallow the `--`, so the first word that is no option starts the command too.
    if (token.kind !== "option") {
      flags.command = args.slice(token.index + (token.kind === "positional" ? 0 : 1));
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
    if (kind !== "switch" && (!value || (!inlineValue && value.startsWith("--")))) {
      throw new UsageError(`${rawName} needs a value`);
    }
    if (kind === "value" && name in flags) throw new UsageError(`${rawName} can be given only once`);
    flags[name] = kind === "values" ? [...((flags[name] as string[]) ?? []), value] : (value ?? true);
    flags.order.push({ name, value });
  }
  return flags;
}

/** The value of an option that takes a whole number. */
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
