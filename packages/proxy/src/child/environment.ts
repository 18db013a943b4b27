// Which of the proxy's variables a server's process inherits.
import { mapStrings } from "@toolpipe/core/kit";
import type { Command } from "../targets.js";
import { IS_WINDOWS } from "./process-tree.js";

/** What a server inherits with `inheritEnv: false`. SDK clients hand on the same, less the language and temporary folder. */
export const BASIC_VARIABLES = (
  IS_WINDOWS
    ? "APPDATA HOMEDRIVE HOMEPATH LOCALAPPDATA PATH PROCESSOR_ARCHITECTURE PROGRAMFILES SYSTEMDRIVE SYSTEMROOT TEMP USERNAME USERPROFILE"
    : "HOME LANG LOGNAME PATH SHELL TERM TMPDIR USER"
).split(" ");

/** The variables that describe the machine, its network and its runtimes. They are no server's own, whichever entry names them. */
const ORDINARY = new RegExp(
  `^(?:${[
    ...BASIC_VARIABLES,
    "PWD|TZ|TE?MP|LANGUAGE|LC_\\w+|XDG_\\w+|(?:WAYLAND_)?DISPLAY|XAUTHORITY|BROWSER|HOSTNAME|CI|SSH_AUTH_SOCK",
    "PATHEXT|COMSPEC|WINDIR|PROGRAMDATA|(?:HTTPS?|ALL|NO)_PROXY|NODE_EXTRA_CA_CERTS|SSL_CERT_(?:FILE|DIR)|\\w+_CA_BUNDLE",
    "NODE_(?:ENV|PATH|OPTIONS)|PYTHONPATH|VIRTUAL_ENV|LD_LIBRARY_PATH|GOPATH|\\w+_HOME|AWS_(?:DEFAULT_)?REGION",
  ].join("|")})$`,
  "i",
);

const SECRET_NAME = /TOKEN|SECRET|PASS(?:WORD|WD|PHRASE)?(?:_|$)|KEY(?:_|$)|CREDENTIAL|_PAT$|_PWD$/i;
/** A shorter value could be part of a setting by chance. */
const MIN_SECRET_LENGTH = 6;

/** One server, or the proxy itself, with the settings that may hold its secrets. */
export interface Holder {
  server?: string;
  /** With their variables filled in. */
  settings: unknown;
  /** The variables that its settings were written with, where that is known. */
  variables?: string[];
}

/** Windows doesn't tell the names of variables apart by their case. */
const keyOf = (name: string): string => (IS_WINDOWS ? name.toUpperCase() : name);

/**
 * The variables that a holder has named. A config in code reads `process.env` itself, so a variable that is called a
 * secret also counts where its value is among the settings.
 */
function variablesOf({ settings, variables = [] }: Holder): string[] {
  const texts: string[] = [];
  mapStrings(settings, (text) => {
    texts.push(text);
    return text;
  });
  const { env } = (settings ?? {}) as Pick<Command, "env">;
  const secrets = Object.entries(process.env).filter(([name]) => SECRET_NAME.test(name));
  const found = secrets.filter(
    ([name, value = ""]) =>
      env?.[name] !== undefined ||
      (value.length >= MIN_SECRET_LENGTH && texts.some((text) => text.includes(value))),
  );
  return [...variables, ...found.map(([name]) => name)].map(keyOf);
}

/** Gives the function that keeps from a server what the other holders have named. `inheritEnv: true` asks for everything. */
export function secretKeeper(holders: Holder[]): (target: Command) => Command {
  const named = holders.map((holder) => ({ server: holder.server, variables: variablesOf(holder) }));
  const all = new Set(named.flatMap(({ variables }) => variables));
  return (target) => {
    if (target.inheritEnv) return target;
    // As in `docker run -e NAME`, an argument may name a variable that the server is to inherit.
    const own = new Set([
      ...named.flatMap(({ server, variables }) => (server === target.name ? variables : [])),
      ...target.args.flatMap((word) => word.split(/\W+/).map(keyOf)),
    ]);
    return withholding(
      target,
      (name) => all.has(keyOf(name)) && !own.has(keyOf(name)) && !ORDINARY.test(name),
    );
  };
}

/** The command without some of the variables that it would inherit. Those of its own `env` stay. */
export function withholding(target: Command, isWithheld: (name: string, value: string) => boolean): Command {
  const given = new Set(Object.keys(target.env ?? {}).map(keyOf));
  const unset = Object.entries(process.env)
    .filter(([name, value = ""]) => !given.has(keyOf(name)) && isWithheld(name, value))
    .map(([name]) => [name, undefined]);
  return unset.length > 0 ? { ...target, env: { ...Object.fromEntries(unset), ...target.env } } : target;
}

export function environmentOf({ env, inheritEnv = true }: Command): NodeJS.ProcessEnv {
  const { TOOLPIPE_TOKEN: _, ...all } = process.env;
  const inherited = inheritEnv
    ? all
    : Object.fromEntries(BASIC_VARIABLES.map((name) => [name, process.env[name]]));
  return { ...inherited, ...env };
}
