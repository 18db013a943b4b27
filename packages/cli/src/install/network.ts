// A host reaches a remote server with its own variables for a company's HTTP proxy and certificates. Once the
// server is wrapped, toolpipe makes those requests and needs the same variables. Codex CLI and Gemini CLI
// withhold them from stdio servers, so the entry has to ask for them, by name and never by value.
import { isRecord } from "@toolpipe/core/kit";
import type { HostServerEntry } from "../host-files/servers.js";
import {
  type EntryEditor,
  LeftAloneError,
  listValue,
  objectValue,
  stringValue,
  type WrittenValue,
} from "./editor.js";
import type { UndoInfo } from "./history.js";

const PROXIES = ["HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"];

/**
 * Codex CLI passes on only a few variables, which include `NODE_EXTRA_CA_CERTS`, and those that `env_vars`
 * lists.
 */
const FOR_CODEX = [...PROXIES, "NO_PROXY", "no_proxy"];

/**
 * Gemini CLI withholds the certificates, and any proxy URL with a password. It expands these values from its
 * own environment.
 */
const FOR_GEMINI = Object.fromEntries(
  ["NODE_EXTRA_CA_CERTS", ...PROXIES].map((name) => [name, `\${${name}:-}`]),
);

/** The keys of the entry as it is written, before any is renamed. */
interface RemoteEntryKeys {
  /** The key after which a new key is added. */
  last: string;
  /** The key that holds the entry's variables, or that will be renamed to hold them. */
  env: string;
  /** The key that names the variable with the bearer token, and that variable's name as it is written. */
  token?: { key: string; name: WrittenValue };
}

/**
 * Edits the entry to ask for the network variables that its host would withhold. Returns what `uninstall` has
 * to know.
 */
export function addNetworkVariables(
  { fields, layout }: HostServerEntry,
  editor: EntryEditor,
  hosts: string[],
  { last, env, token }: RemoteEntryKeys,
): UndoInfo {
  if (layout === "codex" || token) {
    const names = FOR_CODEX.map(stringValue);
    if (token) editor.set(token.key, listValue([token.name, ...names]));
    else editor.addAfter(last, "env_vars", listValue(names));
  } else if (hosts.includes("gemini-cli")) {
    const given = fields[env];
    if (given === undefined) {
      editor.addAfter(last, "env", objectValue(FOR_GEMINI));
      return { addedEnv: true };
    }
    if (isRecord(given)) editor.insertMembers(env, FOR_GEMINI);
  }
  return {};
}

/** Whether the entry already names a network variable, whether `install` or the user added it. */
export function namesNetworkVariables({ fields: { env, env_vars: listed } }: HostServerEntry): boolean {
  const names = [...Object.keys(isRecord(env) ? env : {}), ...[listed].flat()];
  return names.some((name) => FOR_CODEX.includes(String(name)) || name === "NODE_EXTRA_CA_CERTS");
}

/**
 * Removes what `addNetworkVariables` added. With `hasToken`, the first item of `env_vars` names the bearer
 * token, and the caller restores that key.
 */
export function removeNetworkVariables(
  { fields }: HostServerEntry,
  editor: EntryEditor,
  undo: UndoInfo,
  hasToken: boolean,
): void {
  const { env, env_vars: listed } = fields;
  if (Array.isArray(listed)) {
    if (!listed.slice(hasToken ? 1 : 0).every((name) => FOR_CODEX.includes(name)))
      throw new LeftAloneError(
        "variables were added to it after install, so its proxy has to be taken out by hand",
      );
    if (!hasToken) editor.removeAfter("args", "env_vars");
  }
  if (!isRecord(env)) return;
  const added = Object.keys(env).filter((name) => env[name] === FOR_GEMINI[name]);
  if (undo.addedEnv && added.length === Object.keys(env).length) editor.removeAfter("args", "env");
  else if (added.length > 0) editor.shiftMembers("env", added);
}
