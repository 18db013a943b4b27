// Puts the proxy before one server.
import { existsSync } from "node:fs";
import { isAbsolute } from "node:path";
import { isRecord } from "@toolpipe/core/kit";
import {
  commandLineOf,
  type Entry,
  envKeyOf,
  headersKeyOf,
  ownCommandOf,
  typeKeyOf,
  URL_KEYS,
} from "../host-files/servers.js";
import { type EntryEditor, LeftAlone, list, type Word, word } from "./editor.js";
import type { Undo } from "./history.js";

export interface Wrapping {
  /** The words that start toolpipe. */
  launcher: string[];
  /** Whether the user has asked for this very server. */
  isNamed: boolean;
}

/** What was done to a server: the line that the user is shown, and what it takes to undo it. */
export interface Step {
  told: string;
  undo?: Undo;
}

/** With one of these, the host gets its credentials by settings that the proxy's command line has no place for. */
const LOGIN_KEYS =
  "oauth auth authProviderType oauth_resource scopes headersHelper env_http_headers requestOptions".split(
    " ",
  );

/** Gives `undefined` for an entry that is no server of its own, such as one that only switches another off. */
export function wrap(entry: Entry, editor: EntryEditor, { launcher, isNamed }: Wrapping): Step | undefined {
  const line = commandLineOf(entry);
  const urlKeys = URL_KEYS.filter((key) => Object.hasOwn(entry.fields, key));
  if (urlKeys.length + (line ? 1 : 0) > 1) throw new LeftAlone("it has more than one command or address");
  const [urlKey] = urlKeys;
  if (urlKey && !isNamed)
    throw new LeftAlone(
      "it is remote, and would lose the host's own login; --server NAME takes it all the same",
    );
  if (urlKey) return wrapRemote(entry, editor, urlKey, launcher);
  if (!line) return undefined;
  if (ownCommandOf(entry)) return renewPaths(entry, editor, launcher);
  return wrapStdio(entry, editor, launcher);
}

function wrapStdio(entry: Entry, editor: EntryEditor, launcher: string[]): Step {
  const { fields, layout } = entry;
  const [command, ...args] = commandLineOf(entry) ?? [];
  const env = fields[envKeyOf(layout)];
  if (typeof command !== "string" || !command.trim()) throw new LeftAlone('its "command" names no program');
  if (fields.args !== undefined && !Array.isArray(fields.args))
    throw new LeftAlone('its "args" is not a list');
  if (hasArgumentsIn(command))
    throw new LeftAlone(
      'its "command" has arguments in it, which the proxy doesn\'t split; move them to "args"',
    );
  if (
    !isAbsolute(launcher[0] ?? "") &&
    isRecord(env) &&
    Object.keys(env).some((name) => /^path$/i.test(name))
  )
    throw new LeftAlone("it sets a PATH of its own, on which toolpipe may not be found");

  const own = [...launcher, "proxy", "--"].map(word);
  const shown = `${command}${args.length > 0 ? " …" : ""}`;
  const told = `${shown}  →  ${launcher.join(" ")} proxy -- ${shown}`;
  if (Array.isArray(fields.command)) {
    editor.prepend("command", own);
    return { told, undo: {} };
  }
  const [first, ...rest] = own as [Word, ...Word[]];
  const { item, undo } = asItem(editor.read("command"));
  editor.set("command", first);
  if (fields.args) editor.prepend("args", [...rest, item]);
  else editor.addAfter("command", "args", list([...rest, item]));
  return { told, undo: { ...undo, hadArgs: !!fields.args } };
}

/** Some hosts split such a command, or give it to a shell. A path with a space in it is none. */
function hasArgumentsIn(command: string): boolean {
  const plain = command.replace(/\$?\{+[^}]*\}+/g, "/");
  return /^[^\s\\/]+\s|\s--?\w|^["']/.test(plain) && !existsSync(command);
}

/** YAML takes words with no quotes on a line that it doesn't take in a list. */
function asItem(original: Word): { item: Word; undo: Undo } {
  const isSafe = /^["']|^[A-Za-z/.][\w/.-]*$/.test(original.written);
  return isSafe
    ? { item: original, undo: {} }
    : { item: word(String(original.value)), undo: { written: original.written } };
}

/** Headers become variables, so that their values stay out of the command line and are still filled in by the host. */
function wrapRemote(
  { fields, layout }: Entry,
  editor: EntryEditor,
  urlKey: string,
  launcher: string[],
): Step {
  const loginKey = LOGIN_KEYS.find((key) => Object.hasOwn(fields, key));
  if (loginKey)
    throw new LeftAlone(
      `its "${loginKey}" is for the host to apply; give the proxy --url and --header by hand`,
    );
  const url = String(fields[urlKey]);
  if (/^(?!https?:)\w+:\/\//i.test(url)) throw new LeftAlone("its address is not one of HTTP");
  const [headersKey, token] = [headersKeyOf(layout), fields.bearer_token_env_var];
  const headers = fields[headersKey];
  const { item, undo } = asItem(editor.read(urlKey));
  const options = [
    ...Object.keys(isRecord(headers) ? headers : {}).flatMap((name) => [word("--header-env"), word(name)]),
    ...(token ? [word("--bearer-env"), editor.read("bearer_token_env_var")] : []),
  ];
  const words = [...[...launcher, "proxy", "--url"].map(word), item, ...options];
  if (layout === "opencode") editor.set(urlKey, list(words));
  else {
    editor.set(urlKey, words[0] as Word);
    editor.addAfter(urlKey, "args", list(words.slice(1)));
  }
  editor.rename(urlKey, "command");
  if (headers) editor.rename(headersKey, envKeyOf(layout));
  if (token) {
    // Codex CLI hands on only the variables that are listed.
    editor.set("bearer_token_env_var", list([editor.read("bearer_token_env_var")]));
    editor.rename("bearer_token_env_var", "env_vars");
  }
  const typeKey = typeKeyOf(fields);
  if (typeKey) editor.setWord(typeKey, layout === "opencode" ? "local" : "stdio");
  const shown = addressOf(url);
  return {
    told: `${shown}  →  ${launcher.join(" ")} proxy --url ${shown}`,
    undo: { ...undo, urlKey, type: typeKey && String(fields[typeKey]) },
  };
}

/** A path, a query or a password may be a secret. */
export function addressOf(url: string): string {
  return URL.canParse(url) ? `${new URL(url).origin}/…` : "its address";
}

/** Node and toolpipe move when they are upgraded, and `install` is then run again. */
function renewPaths(entry: Entry, editor: EntryEditor, launcher: string[]): Step {
  const { name, launcher: old = [] } = ownCommandOf(entry) ?? {};
  const arePaths = [old, launcher].every(
    (words) => words.length === 2 && words.every((each) => isAbsolute(each)),
  );
  if (!arePaths || old.every((path) => existsSync(path)))
    throw new LeftAlone(name === "probe" ? "it is toolpipe's probe" : "it is behind the proxy already");
  const [node, script] = launcher.map(word) as [Word, Word];
  const isList = Array.isArray(entry.fields.command);
  if (isList) editor.setItem("command", 0, node);
  else editor.set("command", node);
  editor.setItem(isList ? "command" : "args", isList ? 1 : 0, script);
  return { told: `${old.join(" ")}, which is gone  →  ${launcher.join(" ")}` };
}
