// Recognises `toolpipe proxy` and `toolpipe probe` in the command line of a server in a host's config.

/** A command line that runs toolpipe, split as `LAUNCHER… NAME OPTIONS… -- SERVER…`. */
export interface ToolpipeCommand {
  /** The words that start toolpipe, including its own name or path, such as `npx toolpipe`. */
  launcher: string[];
  /** The subcommand: `proxy` or `probe`. */
  name: string;
  options: string[];
  /** The upstream server's command line, which follows `--`. */
  server: string[];
}

const TOOLPIPE_PROGRAM = /(?:^|[\\/])toolpipe(?:\.(?:js|cmd|exe)|@[^\\/]*)?$/;

/** Returns every value of an option, whether it is written as `--name VALUE` or as `--name=VALUE`. */
export function valuesOf({ options }: ToolpipeCommand, option: string): string[] {
  return options.flatMap((word, index) => {
    if (word === option) return options[index + 1] ?? [];
    return word.startsWith(`${option}=`) ? word.slice(option.length + 1) : [];
  });
}

/**
 * Parses a command line that runs `toolpipe proxy` or `toolpipe probe`. Returns `undefined` for any other.
 */
export function toolpipeCommandIn(line: readonly unknown[]): ToolpipeCommand | undefined {
  const words = line.map(String);
  const at = words.findIndex(
    (word, index) => TOOLPIPE_PROGRAM.test(word) && /^pro(?:xy|be)$/.test(words[index + 1] ?? ""),
  );
  if (at < 0) return undefined;
  const [name = "", ...rest] = words.slice(at + 1);
  const end = rest.includes("--") ? rest.indexOf("--") : rest.length;
  return { launcher: words.slice(0, at + 1), name, options: rest.slice(0, end), server: rest.slice(end + 1) };
}
