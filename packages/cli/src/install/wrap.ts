// Wraps one server: edits its entry in a host's config so that the host starts it through `toolpipe proxy`.
import { existsSync } from "node:fs";
import { READ_RESULT } from "@toolpipe/budget/reader";
import { isRecord } from "@toolpipe/core/kit";
import {
  commandLineOf,
  envKeyOf,
  type HostServerEntry,
  headersKeyOf,
  typeKeyOf,
  URL_KEYS,
} from "../host-files/servers.js";
import { shortPath } from "../paths.js";
import type { HostFileContext } from "./context.js";
import { type EntryEditor, LeftAloneError, listValue, stringValue, type WrittenValue } from "./editor.js";
import type { UndoInfo } from "./history.js";
import { obstacleToLauncher, riskOfLauncher, wouldBeSplit } from "./launcher.js";
import { addNetworkVariables } from "./network.js";
import { obstacleTo } from "./obstacles.js";
import { listLackingReadResult, ruleOnCommand } from "./rules.js";

export interface ServerWrapOptions {
  /** The words that start toolpipe. */
  launcher: string[];
  /** Whether the user has named this server with `--server`. */
  isNamed: boolean;
  context: HostFileContext;
}

/** What was done to a server's entry: the line that the user is shown, and the information to undo it. */
export interface EntryEditResult {
  description: string;
  /** Absent once the server is no longer behind the proxy. */
  undo?: UndoInfo;
  /** The risk that the user has accepted by naming the server. */
  warning?: string;
}

/**
 * Edits the entry, or throws `LeftAloneError` with the reason not to. Returns `undefined` for an entry with
 * no command or URL, such as one that only disables a server from another file.
 */
export function wrap(
  entry: HostServerEntry,
  editor: EntryEditor,
  { launcher, isNamed, context }: ServerWrapOptions,
): EntryEditResult | undefined {
  const line = commandLineOf(entry);
  const urlKeys = URL_KEYS.filter((key) => Object.hasOwn(entry.fields, key));
  if (urlKeys.length + (line ? 1 : 0) > 1)
    throw new LeftAloneError("it has more than one command or address");
  const [urlKey] = urlKeys;
  if (urlKey && !isNamed)
    throw new LeftAloneError(
      "it is remote, and would lose the host's own login; give --server NAME to wrap it anyway",
    );
  if (!urlKey && !line) return undefined;
  if (line) checkCommand(entry);
  const obstacle = obstacleTo(entry, context) ?? obstacleToLauncher(launcher, entry, context);
  if (obstacle) throw new LeftAloneError(obstacle);
  const risk = riskOfLauncher(launcher, context);
  if (risk && !isNamed) throw new LeftAloneError(`${risk}; give --server NAME to wrap it anyway`);

  const toolpipeWords = [...launcher, "proxy", ...nameOption(entry, context)];
  const step = urlKey
    ? wrapRemote(entry, editor, urlKey, toolpipeWords, context)
    : wrapStdio(entry, editor, toolpipeWords);
  // A rule may also match the new command line.
  const rule = ruleOnCommand(entry, commandLineOf({ ...entry, fields: editor.fields }), context);
  if (rule) throw new LeftAloneError(rule);
  return withReadResult({ ...step, ...(risk && { warning: risk }) }, entry, editor, context);
}

/**
 * Returns `--name` with the server's name, or nothing if a host or a shell would expand or split that name.
 */
export function nameOption({ name }: HostServerEntry, { hosts }: HostFileContext): string[] {
  if (!/^[^$%{"\p{Cc}]+$/u.test(name) || wouldBeSplit(["proxy", name], hosts)) return [];
  return name.startsWith("-") ? [`--name=${name}`] : ["--name", name];
}

/**
 * Adds `read_result`, with which a model reads a cut result, to the entry's list of allowed tools, if that
 * lacks it.
 */
export function withReadResult(
  step: EntryEditResult,
  entry: HostServerEntry,
  editor: EntryEditor,
  context: HostFileContext,
): EntryEditResult {
  const key = listLackingReadResult(entry, context);
  if (!key) return step;
  editor.insert(key, 0, [stringValue(READ_RESULT)]);
  const description = [
    step.description,
    `"${key}" gets ${READ_RESULT}, with which a model reads a long result`,
  ];
  return {
    ...step,
    description: description.filter(Boolean).join("; "),
    undo: { ...step.undo, readerIn: key },
  };
}

function checkCommand(entry: HostServerEntry): void {
  const [command] = commandLineOf(entry) ?? [];
  const { args } = entry.fields;
  if (typeof command !== "string" || !command.trim())
    throw new LeftAloneError('its "command" names no program');
  if (args !== undefined && !Array.isArray(args)) throw new LeftAloneError('its "args" is not a list');
  if (hasArgumentsIn(command))
    throw new LeftAloneError(
      'its "command" has arguments in it, which the proxy doesn\'t split; move them to "args"',
    );
}

/**
 * Puts `toolpipeWords`, which are the launcher, `proxy` and its options, and then `--` before the server's
 * command.
 */
function wrapStdio(entry: HostServerEntry, editor: EntryEditor, toolpipeWords: string[]): EntryEditResult {
  const { fields } = entry;
  const [command, ...args] = commandLineOf(entry) ?? [];
  const words = [...toolpipeWords, "--"].map(stringValue);
  const shown = `${command}${args.length > 0 ? " …" : ""}`;
  const description = `${shown}  →  ${displayedCommand(toolpipeWords)} -- ${shown}`;
  if (Array.isArray(fields.command)) {
    editor.insert("command", 0, words);
    return { description, undo: {} };
  }
  const [first, ...rest] = words as [WrittenValue, ...WrittenValue[]];
  const { item, undo } = asItem(editor.read("command"));
  editor.set("command", first);
  if (fields.args) editor.insert("args", 0, [...rest, item]);
  else editor.addAfter("command", "args", listValue([...rest, item]));
  return { description, undo: { ...undo, hadArgs: !!fields.args } };
}

/**
 * Whether a `command` has arguments in it, which some hosts split or pass to a shell. A path with a space
 * doesn't count.
 */
export function hasArgumentsIn(command: string): boolean {
  // A host's variable may have spaces in it, so each is treated as part of a path.
  const plain = command.replace(/\$?\{+[^}]*\}+/g, "/");
  return /^[^\s\\/]+\s|\s--?\w|^["']/.test(plain) && !existsSync(command);
}

/**
 * Prepares a value for a list, and quotes it if need be. YAML accepts unquoted text after a key that it
 * rejects in a `[…]` list.
 */
function asItem(original: WrittenValue): { item: WrittenValue; undo: UndoInfo } {
  const isSafe = /^["']|^[A-Za-z/.][\w/.-]*$/.test(original.written);
  return isSafe
    ? { item: original, undo: {} }
    : { item: stringValue(String(original.value)), undo: { written: original.written } };
}

/**
 * Turns a remote server into a stdio entry that runs the proxy with `--url`. Its headers become environment
 * variables, so that their values stay out of the command line and are still expanded by the host.
 */
function wrapRemote(
  entry: HostServerEntry,
  editor: EntryEditor,
  urlKey: string,
  toolpipeWords: string[],
  { hosts }: HostFileContext,
): EntryEditResult {
  const { fields, layout } = entry;
  const url = String(fields[urlKey]);
  if (/^(?!https?:)\w+:\/\//i.test(url)) throw new LeftAloneError("its address is not an HTTP or HTTPS URL");
  const [headersKey, token] = [headersKeyOf(layout), fields.bearer_token_env_var];
  const headers = fields[headersKey];
  const { item, undo } = asItem(editor.read(urlKey));
  const options = [
    ...Object.keys(isRecord(headers) ? headers : {}).flatMap((name) => [
      stringValue("--header-env"),
      stringValue(name),
    ]),
    ...(token ? [stringValue("--bearer-env"), editor.read("bearer_token_env_var")] : []),
  ];
  const words = [...[...toolpipeWords, "--url"].map(stringValue), item, ...options];
  if (layout === "opencode") editor.set(urlKey, listValue(words));
  else {
    editor.set(urlKey, words[0] as WrittenValue);
    editor.addAfter(urlKey, "args", listValue(words.slice(1)));
  }
  const networkUndo = addNetworkVariables(entry, editor, hosts, {
    last: urlKey,
    env: headers ? headersKey : "env",
    token: token ? { key: "bearer_token_env_var", name: editor.read("bearer_token_env_var") } : undefined,
  });
  editor.rename(urlKey, "command");
  if (headers) editor.rename(headersKey, envKeyOf(layout));
  if (token) editor.rename("bearer_token_env_var", "env_vars");
  const typeKey = typeKeyOf(fields);
  if (typeKey) editor.setWord(typeKey, layout === "opencode" ? "local" : "stdio");
  const shown = displayedUrl(url);
  return {
    description: `${shown}  →  ${displayedCommand(toolpipeWords)} --url ${shown}`,
    undo: { ...undo, ...networkUndo, urlKey, type: typeKey && String(fields[typeKey]) },
  };
}

/** Formats toolpipe's part of a command line for display. */
export const displayedCommand = (words: string[]): string => words.map(shortPath).join(" ");

/** Formats a URL for display as its origin alone, since its path, query or password may be a secret. */
export function displayedUrl(url: string): string {
  return URL.canParse(url) ? `${new URL(url).origin}/…` : "its address";
}
