import { parseArgs } from "node:util";
import { UsageError } from "./usage-error.js";

const COMMON = { url: "value", header: "values", help: "switch" } as const;
const OPTIONS = {
  proxy: {
    ...COMMON,
    config: "value",
    use: "values",
    host: "value",
    "meta-tools": "switch",
    port: "value",
    listen: "value",
    "max-message-bytes": "value",
    verbose: "switch",
  },
  check: {
    ...COMMON,
    tool: "values",
    args: "values",
    "read-only": "switch",
    through: "value",
    timeout: "value",
    json: "switch",
  },
  probe: { help: "switch" },
} as const;

type Kinds = typeof OPTIONS.proxy & typeof OPTIONS.check;
type Values = { value: string; values: string[]; switch: true };

export type Flags = { -readonly [Name in keyof Kinds]?: Values[Kinds[Name]] } & {
  /** The server's command and its arguments. */
  command: string[];
  /** The options in the order that they were given. */
  order: { name: string; value?: string }[];
};

export async function readArguments(command: keyof typeof OPTIONS, args: string[]): Promise<Flags> {
  const kinds = new Map<string, keyof Values>(Object.entries(OPTIONS[command]));
  const options = Object.fromEntries(
    [...kinds].map(([name, kind]) => [name, { type: kind === "switch" ? "boolean" : "string" } as const]),
  );
  const flags: Flags & Record<string, unknown> = { command: [], order: [] };
  for (const token of parseArgs({ args, options, strict: false, tokens: true }).tokens) {
    // npx and PowerShell may swallow the `--`, so the first word that is no option starts the command too.
    if (token.kind !== "option") {
      flags.command = args.slice(token.index + (token.kind === "positional" ? 0 : 1));
      break;
    }
    const { value, rawName, inlineValue } = token;
    const name = token.name === "h" ? "help" : token.name;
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
  name: "port" | "max-message-bytes" | "timeout",
  [least, most]: readonly [number, number],
): number | undefined {
  const text = flags[name];
  if (text === undefined) return undefined;
  if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
  throw new UsageError(`--${name} takes a whole number from ${least} to ${most}, but got "${text}"`);
}
