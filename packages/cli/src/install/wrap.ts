// Puts the proxy before one server.
import { existsSync } from "node:fs";
import { READ_RESULT } from "@toolpipe/budget/reader";
import { isRecord } from "@toolpipe/core/kit";
import {
  commandLineOf,
  type Entry,
  envKeyOf,
  headersKeyOf,
  typeKeyOf,
  URL_KEYS,
} from "../host-files/servers.js";
import { shortPath } from "../paths.js";
import { type EntryEditor, LeftAlone, list, type Word, word } from "./editor.js";
import type { Undo } from "./history.js";
import { doubtAbout, isSplit, obstacleToLauncher } from "./launcher.js";
import { handOnNetwork } from "./network.js";
import { obstacleTo } from "./obstacles.js";
import type { Place } from "./place.js";
import { listLackingReader, ruleOnCommand } from "./rules.js";

export interface Wrapping {
  /** The words that start toolpipe. */
  launcher: string[];
  /** Whether the user has asked for this very server. */
  isNamed: boolean;
  place: Place;
}

/** What was done to a server: the line that the user is shown, and what it takes to undo it. */
export interface Step {
  told: string;
  /** Absent once the server is no longer behind the proxy. */
  undo?: Undo;
  /** What the user has chosen to risk by naming the server. */
  warning?: string;
}

/** Gives `undefined` for an entry that is no server of its own, such as one that only switches another off. */
export function wrap(
  entry: Entry,
  editor: EntryEditor,
  { launcher, isNamed, place }: Wrapping,
): Step | undefined {
  const line = commandLineOf(entry);
  const urlKeys = URL_KEYS.filter((key) => Object.hasOwn(entry.fields, key));
  if (urlKeys.length + (line ? 1 : 0) > 1) throw new LeftAlone("it has more than one command or address");
  const [urlKey] = urlKeys;
  if (urlKey && !isNamed)
    throw new LeftAlone(
      "it is remote, and would lose the host's own login; --server NAME takes it all the same",
    );
  if (!urlKey && !line) return undefined;
  if (line) checkCommand(entry);
  const obstacle = obstacleTo(entry, place) ?? obstacleToLauncher(launcher, entry, place);
  if (obstacle) throw new LeftAlone(obstacle);
  const doubt = doubtAbout(launcher, place);
  if (doubt && !isNamed) throw new LeftAlone(`${doubt}; --server NAME takes it all the same`);

  const own = [...launcher, "proxy", ...nameOption(entry, place)];
  const step = urlKey ? wrapRemote(entry, editor, urlKey, own, place) : wrapStdio(entry, editor, own);
  const rule = ruleOnCommand(entry, commandLineOf({ ...entry, fields: editor.fields }), place);
  if (rule) throw new LeftAlone(rule);
  return withReader({ ...step, ...(doubt && { warning: doubt }) }, entry, editor, place);
}

/** `--name` with the server's name, unless a host or a shell would make something else of that. */
export function nameOption({ name }: Entry, { hosts }: Place): string[] {
  if (!/^[^$%{"\p{Cc}]+$/u.test(name) || isSplit(["proxy", name], hosts)) return [];
  return name.startsWith("-") ? [`--name=${name}`] : ["--name", name];
}

/** Adds the reader to the entry's list of allowed tools, if it has one. */
export function withReader(step: Step, entry: Entry, editor: EntryEditor, place: Place): Step {
  const key = listLackingReader(entry, place);
  if (!key) return step;
  editor.insert(key, 0, [word(READ_RESULT)]);
  const told = [step.told, `"${key}" gets ${READ_RESULT}, with which a model reads a long result`];
  return { ...step, told: told.filter(Boolean).join("; "), undo: { ...step.undo, readerIn: key } };
}

function checkCommand(entry: Entry): void {
  const [command] = commandLineOf(entry) ?? [];
  const { args } = entry.fields;
  if (typeof command !== "string" || !command.trim()) throw new LeftAlone('its "command" names no program');
  if (args !== undefined && !Array.isArray(args)) throw new LeftAlone('its "args" is not a list');
  if (hasArgumentsIn(command))
    throw new LeftAlone(
      'its "command" has arguments in it, which the proxy doesn\'t split; move them to "args"',
    );
}

/** `own` is toolpipe's part of the line, up to its options. */
function wrapStdio(entry: Entry, editor: EntryEditor, own: string[]): Step {
  const { fields } = entry;
  const [command, ...args] = commandLineOf(entry) ?? [];
  const words = [...own, "--"].map(word);
  const shown = `${command}${args.length > 0 ? " …" : ""}`;
  const told = `${shown}  →  ${inShort(own)} -- ${shown}`;
  if (Array.isArray(fields.command)) {
    editor.insert("command", 0, words);
    return { told, undo: {} };
  }
  const [first, ...rest] = words as [Word, ...Word[]];
  const { item, undo } = asItem(editor.read("command"));
  editor.set("command", first);
  if (fields.args) editor.insert("args", 0, [...rest, item]);
  else editor.addAfter("command", "args", list([...rest, item]));
  return { told, undo: { ...undo, hadArgs: !!fields.args } };
}

/** Some hosts split such a command, or give it to a shell. A path with a space in it is none. */
export function hasArgumentsIn(command: string): boolean {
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
  entry: Entry,
  editor: EntryEditor,
  urlKey: string,
  own: string[],
  { hosts }: Place,
): Step {
  const { fields, layout } = entry;
  const url = String(fields[urlKey]);
  if (/^(?!https?:)\w+:\/\//i.test(url)) throw new LeftAlone("its address is not one of HTTP");
  const [headersKey, token] = [headersKeyOf(layout), fields.bearer_token_env_var];
  const headers = fields[headersKey];
  const { item, undo } = asItem(editor.read(urlKey));
  const options = [
    ...Object.keys(isRecord(headers) ? headers : {}).flatMap((name) => [word("--header-env"), word(name)]),
    ...(token ? [word("--bearer-env"), editor.read("bearer_token_env_var")] : []),
  ];
  const words = [...[...own, "--url"].map(word), item, ...options];
  if (layout === "opencode") editor.set(urlKey, list(words));
  else {
    editor.set(urlKey, words[0] as Word);
    editor.addAfter(urlKey, "args", list(words.slice(1)));
  }
  const ofNetwork = handOnNetwork(entry, editor, hosts, {
    last: urlKey,
    env: headers ? headersKey : "env",
    token: token ? { key: "bearer_token_env_var", name: editor.read("bearer_token_env_var") } : undefined,
  });
  editor.rename(urlKey, "command");
  if (headers) editor.rename(headersKey, envKeyOf(layout));
  if (token) editor.rename("bearer_token_env_var", "env_vars");
  const typeKey = typeKeyOf(fields);
  if (typeKey) editor.setWord(typeKey, layout === "opencode" ? "local" : "stdio");
  const shown = addressOf(url);
  return {
    told: `${shown}  →  ${inShort(own)} --url ${shown}`,
    undo: { ...undo, ...ofNetwork, urlKey, type: typeKey && String(fields[typeKey]) },
  };
}

/** toolpipe's part of a command line, for people to read. */
export const inShort = (words: string[]): string => words.map(shortPath).join(" ");

/** A path, a query or a password may be a secret. */
export function addressOf(url: string): string {
  return URL.canParse(url) ? `${new URL(url).origin}/…` : "its address";
}
