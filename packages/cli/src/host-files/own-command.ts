/** `toolpipe proxy` or `toolpipe probe`, as it stands in a server's command line. */
export interface OwnCommand {
  /** The words up to toolpipe's own name, such as `npx toolpipe`. */
  launcher: string[];
  name: string;
  options: string[];
  /** The words after `--`. */
  server: string[];
}

const OWN_NAME = /(?:^|[\\/])toolpipe(?:\.(?:js|cmd|exe)|@[^\\/]*)?$/;

/** The values that an option is given, as `--name VALUE` or as `--name=VALUE`. */
export function valuesOf({ options }: OwnCommand, option: string): string[] {
  return options.flatMap((word, index) => {
    if (word === option) return options[index + 1] ?? [];
    return word.startsWith(`${option}=`) ? word.slice(option.length + 1) : [];
  });
}

/** The toolpipe command that a command line starts, if it starts one. */
export function ownCommandIn(line: readonly unknown[]): OwnCommand | undefined {
  const words = line.map(String);
  const at = words.findIndex(
    (word, index) => OWN_NAME.test(word) && /^pro(?:xy|be)$/.test(words[index + 1] ?? ""),
  );
  if (at < 0) return undefined;
  const [name = "", ...rest] = words.slice(at + 1);
  const end = rest.includes("--") ? rest.indexOf("--") : rest.length;
  return { launcher: words.slice(0, at + 1), name, options: rest.slice(0, end), server: rest.slice(end + 1) };
}
