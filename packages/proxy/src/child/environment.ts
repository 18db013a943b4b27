// Decides which of the proxy's environment variables a server's process inherits. A variable belongs to the
// servers whose entries use it, or to the proxy if its own settings do, and is withheld from the other
// servers.
import { mapStrings } from "@toolpipe/core/kit";
import type { CommandTarget } from "../targets.js";
import { IS_WINDOWS } from "./process-tree.js";

/**
 * The variables that a server inherits with `inheritEnv: false`. SDK clients pass on the same ones, except
 * for the language and the temporary folder.
 */
export const BASIC_VARIABLES = (
  IS_WINDOWS
    ? "APPDATA HOMEDRIVE HOMEPATH LOCALAPPDATA PATH PROCESSOR_ARCHITECTURE PROGRAMFILES SYSTEMDRIVE SYSTEMROOT TEMP USERNAME USERPROFILE"
    : "HOME LANG LOGNAME PATH SHELL TERM TMPDIR USER"
).split(" ");

/**
 * The variables that describe the machine, its network and its runtimes. They are never withheld as another
 * server's secret, whichever entry uses them.
 */
const SYSTEM_VARIABLES = new RegExp(
  `^(?:${[
    ...BASIC_VARIABLES,
    "PWD|TZ|TE?MP|LANGUAGE|LC_\\w+|XDG_\\w+|(?:WAYLAND_)?DISPLAY|XAUTHORITY|BROWSER|HOSTNAME|CI|SSH_AUTH_SOCK",
    "PATHEXT|COMSPEC|WINDIR|PROGRAMDATA|(?:HTTPS?|ALL|NO)_PROXY|NODE_EXTRA_CA_CERTS|SSL_CERT_(?:FILE|DIR)|\\w+_CA_BUNDLE",
    "NODE_(?:ENV|PATH|OPTIONS)|PYTHONPATH|VIRTUAL_ENV|LD_LIBRARY_PATH|GOPATH|\\w+_HOME|AWS_(?:DEFAULT_)?REGION",
  ].join("|")})$`,
  "i",
);

const SECRET_NAME = /TOKEN|SECRET|PASS(?:WORD|WD|PHRASE)?(?:_|$)|KEY(?:_|$)|CREDENTIAL|_PAT$|_PWD$/i;
/** A shorter value could appear in a setting by chance. */
const MIN_SECRET_LENGTH = 6;

/** A possible owner of secrets: one server or the proxy itself, with its settings. */
export interface SecretOwner {
  /** The server's name. It is absent for the proxy itself. */
  server?: string;
  /**
   * The server's entry in `servers`, or the proxy's own options, with variables already replaced by their
   * values. Its strings are searched for the values of secrets.
   */
  settings: unknown;
  /** The names of the variables that the settings referred to, such as `KEY` for `${KEY}`, if known. */
  variables?: string[];
}

/** Variable names are case-insensitive on Windows. */
const variableKey = (name: string): string => (IS_WINDOWS ? name.toUpperCase() : name);

/**
 * Returns the names of the variables that belong to an owner. A config written in code has no `${…}`, and
 * reads `process.env` itself. So a variable whose name suggests a secret also counts if the owner's `env`
 * sets it, or if its value appears in the settings.
 */
function variablesOf({ settings, variables = [] }: SecretOwner): string[] {
  const texts: string[] = [];
  mapStrings(settings, (text) => {
    texts.push(text);
    return text;
  });
  const { env } = (settings ?? {}) as Pick<CommandTarget, "env">;
  const secrets = Object.entries(process.env).filter(([name]) => SECRET_NAME.test(name));
  const found = secrets.filter(
    ([name, value = ""]) =>
      env?.[name] !== undefined ||
      (value.length >= MIN_SECRET_LENGTH && texts.some((text) => text.includes(value))),
  );
  return [...variables, ...found.map(([name]) => name)].map(variableKey);
}

/**
 * Returns a function that changes a server's command so that it inherits no variable which belongs only to
 * other owners. A server with `inheritEnv: true` is left unchanged.
 */
export function secretFilterFor(owners: SecretOwner[]): (target: CommandTarget) => CommandTarget {
  const named = owners.map((owner) => ({ server: owner.server, variables: variablesOf(owner) }));
  const all = new Set(named.flatMap(({ variables }) => variables));
  return (target) => {
    if (target.inheritEnv) return target;
    // As in `docker run -e NAME`, an argument may name a variable that the server is to inherit.
    const own = new Set([
      ...named.flatMap(({ server, variables }) => (server === target.name ? variables : [])),
      ...target.args.flatMap((word) => word.split(/\W+/).map(variableKey)),
    ]);
    return withoutInherited(
      target,
      (name) => all.has(variableKey(name)) && !own.has(variableKey(name)) && !SYSTEM_VARIABLES.test(name),
    );
  };
}

/**
 * Returns the command with the inherited variables that `isWithheld` selects unset. Variables in the
 * command's own `env` are kept.
 */
export function withoutInherited(
  target: CommandTarget,
  isWithheld: (name: string, value: string) => boolean,
): CommandTarget {
  const given = new Set(Object.keys(target.env ?? {}).map(variableKey));
  const unset = Object.entries(process.env)
    .filter(([name, value = ""]) => !given.has(variableKey(name)) && isWithheld(name, value))
    .map(([name]) => [name, undefined]);
  return unset.length > 0 ? { ...target, env: { ...Object.fromEntries(unset), ...target.env } } : target;
}

/**
 * Builds a server's environment. `TOOLPIPE_TOKEN`, the proxy's own bearer token, is never inherited. Other
 * secrets are withheld beforehand, by an `undefined` in `env`: see `withoutInherited`.
 */
export function environmentOf({ env, inheritEnv = true }: CommandTarget): NodeJS.ProcessEnv {
  const { TOOLPIPE_TOKEN: _, ...all } = process.env;
  const inherited = inheritEnv
    ? all
    : Object.fromEntries(BASIC_VARIABLES.map((name) => [name, process.env[name]]));
  return { ...inherited, ...env };
}
