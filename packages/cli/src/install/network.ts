// A host reaches a remote server with its own settings for a company's proxy and certificates. Two hosts keep those
// variables from a server that they start, so an entry that has become one has to ask for them.
import { isRecord } from "@toolpipe/core/kit";
import type { Entry } from "../host-files/servers.js";
import { type EntryEditor, LeftAlone, list, object, type Word, word } from "./editor.js";
import type { Undo } from "./history.js";

const PROXIES = ["HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"];

/** Codex CLI hands on only a few variables, `NODE_EXTRA_CA_CERTS` among them, and those that `env_vars` lists. */
const FOR_CODEX = [...PROXIES, "NO_PROXY", "no_proxy"];

/** Gemini CLI withholds the certificates, and a proxy whose address has a password. It fills these in from its own variables. */
const FOR_GEMINI = Object.fromEntries(
  ["NODE_EXTRA_CA_CERTS", ...PROXIES].map((name) => [name, `\${${name}:-}`]),
);

/** The keys of the entry as it is written, before any is renamed. */
interface Keys {
  /** The key that a new one is put after. */
  last: string;
  /** The key that has or is to have the entry's variables. */
  env: string;
  /** The key that names the variable with its token, and that name as it is written. */
  token?: { key: string; name: Word };
}

/** Asks for the variables that the entry's host would withhold. Gives what `uninstall` has to know of that. */
export function handOnNetwork(
  { fields, layout }: Entry,
  editor: EntryEditor,
  hosts: string[],
  { last, env, token }: Keys,
): Undo {
  if (layout === "codex" || token) {
    const names = FOR_CODEX.map(word);
    if (token) editor.set(token.key, list([token.name, ...names]));
    else editor.addAfter(last, "env_vars", list(names));
  } else if (hosts.includes("gemini-cli")) {
    const given = fields[env];
    if (given === undefined) {
      editor.addAfter(last, "env", object(FOR_GEMINI));
      return { addedEnv: true };
    }
    if (isRecord(given)) editor.insertMembers(env, FOR_GEMINI);
  }
  return {};
}

/** Whether the entry has any of those variables, from `install` or from its user. */
export function namesNetwork({ fields: { env, env_vars: listed } }: Entry): boolean {
  const names = [...Object.keys(isRecord(env) ? env : {}), ...[listed].flat()];
  return names.some((name) => FOR_CODEX.includes(String(name)) || name === "NODE_EXTRA_CA_CERTS");
}

/** Takes out what `handOnNetwork` has added. With `hasToken`, the first of `env_vars` is that token's, which the caller sees to. */
export function takeBackNetwork({ fields }: Entry, editor: EntryEditor, undo: Undo, hasToken: boolean): void {
  const { env, env_vars: listed } = fields;
  if (Array.isArray(listed)) {
    if (!listed.slice(hasToken ? 1 : 0).every((name) => FOR_CODEX.includes(name)))
      throw new LeftAlone("it has been given variables since, so its proxy has to be taken out by hand");
    if (!hasToken) editor.removeAfter("args", "env_vars");
  }
  if (!isRecord(env)) return;
  const added = Object.keys(env).filter((name) => env[name] === FOR_GEMINI[name]);
  if (undo.addedEnv && added.length === Object.keys(env).length) editor.removeAfter("args", "env");
  else if (added.length > 0) editor.shiftMembers("env", added);
}
