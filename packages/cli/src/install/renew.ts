// Updates a server that is already wrapped in the proxy, when `install` is run again. Node and toolpipe may
// have moved since, or a new rule may mean that the proxy has to be removed.
import { isAbsolute } from "node:path";
import { READ_RESULT } from "@toolpipe/budget/reader";
import { omit } from "@toolpipe/core/kit";
import { commandLineOf, envKeyOf, type HostServerEntry } from "../host-files/servers.js";
import { type ToolpipeCommand, valuesOf } from "../host-files/toolpipe-command.js";
import { type EntryEditor, LeftAloneError, stringValue } from "./editor.js";
import type { UndoInfo } from "./history.js";
import { isLauncher, obstacleToLauncher, usesKeptRuntime } from "./launcher.js";
import { missingFrom } from "./missing.js";
import { addNetworkVariables, namesNetworkVariables } from "./network.js";
import { obstacleTo } from "./obstacles.js";
import { listLackingReadResult, ruleOnCommand } from "./rules.js";
import { hasOptionsOfUser, unwrap } from "./unwrap.js";
import {
  displayedCommand,
  type EntryEditResult,
  nameOption,
  type ServerWrapOptions,
  withReadResult,
} from "./wrap.js";

const WRAPPED = "it is behind the proxy already";

/** Thrown when a server is left alone only because nothing about it has to change. */
export class UpToDateError extends LeftAloneError {}

/**
 * Updates a wrapped entry, or throws `LeftAloneError`. `undo` is what `install` saved about it. If the user
 * set the proxy up by hand, only a launcher that no longer exists is replaced, unless `--server` names the
 * server.
 */
export function renew(
  entry: HostServerEntry,
  toolpipe: ToolpipeCommand,
  editor: EntryEditor,
  undo: UndoInfo | undefined,
  { launcher, isNamed, context }: ServerWrapOptions,
): EntryEditResult {
  const wasWrappedByInstall = !!undo && !undo.wasThere;
  const unwrapped = withoutProxy(entry, toolpipe);
  const ruleOnProxy = ruleOnCommand(entry, commandLineOf(entry), context);
  const ruleOnServer = unwrapped && ruleOnCommand(unwrapped, commandLineOf(unwrapped), context);
  // A rule that matches the wrapped command line, and not the server's own, was written for the proxy, so
  // that line must not change. The same goes for a rule that can't be read.
  if (ruleOnProxy && (!ruleOnServer || context.unreadable.length > 0))
    throw new LeftAloneError(`${WRAPPED}, and ${ruleOnProxy}`);

  // `setLauncher` replaces only paths, so a project's `toolpipe` or `npx` stays.
  const nextLauncher = context.isProjectFile ? toolpipe.launcher : launcher;
  const obstacle =
    unwrapped &&
    (obstacleTo(unwrapped, context) ??
      (wasWrappedByInstall ? obstacleToLauncher(nextLauncher, unwrapped, context) : undefined));
  // A server that `install` would not wrap today is unwrapped, unless the user has added options to its
  // proxy.
  if (obstacle && wasWrappedByInstall && !hasOptionsOfUser(toolpipe))
    return { description: `${unwrap(entry, editor, undo, true)?.description}, as ${obstacle}` };
  const missing = missingFrom(toolpipe.launcher, entry, context)?.name;
  // If a rule matches the server's own command, a missing path is not fixed: that would start a server that
  // the rule denies.
  if (obstacle && (ruleOnServer || !missing))
    throw new LeftAloneError(
      `${WRAPPED}, although ${obstacle}; toolpipe uninstall --server NAME takes the proxy out`,
    );

  const mayChange =
    toolpipe.name === "proxy" && isLauncher(toolpipe.launcher) && (wasWrappedByInstall || isNamed);
  // `undo.urlKey` is set for a server that was remote.
  const networkUndo =
    wasWrappedByInstall && undo.urlKey ? addNetwork(entry, toolpipe, editor, context.hosts) : undefined;
  const description = [
    (mayChange || missing) &&
      setLauncher(entry, toolpipe, editor, launcher) &&
      `${displayedCommand(toolpipe.launcher)}${missing ? ", which is gone" : ""}  →  ${displayedCommand(launcher)}`,
    mayChange && addName(entry, toolpipe, editor, nameOption(entry, context)),
    networkUndo && "it gets the variables for a company's HTTP proxy",
  ];
  const nextUndo = undo ? { ...undo, ...networkUndo } : { wasThere: true };
  const step = { description: description.filter(Boolean).join("; "), undo: nextUndo, warning: obstacle };
  const renewed = mayChange ? withReadResult(step, entry, editor, context) : step;
  if (editor.edits.length > 0) return renewed;

  if (toolpipe.name === "probe") throw new LeftAloneError("it is toolpipe's probe");
  if (missing && !usesKeptRuntime(toolpipe.launcher))
    throw new LeftAloneError(`${WRAPPED}, but can't start without ${missing}`);
  const list = listLackingReadResult(entry, context);
  if (!list) throw new UpToDateError(WRAPPED);
  throw new LeftAloneError(
    `${WRAPPED}, although its "${list}" lacks ${READ_RESULT}; --server NAME adds that`,
  );
}

/**
 * Returns the key of the list that holds an entry's arguments, and how many words of the command line come
 * before that list.
 */
const listOf = ({ fields }: HostServerEntry): [string, number] =>
  Array.isArray(fields.command) ? ["command", 0] : ["args", 1];

/** Replaces the paths of Node and of toolpipe. Returns whether it changed them. */
function setLauncher(
  entry: HostServerEntry,
  toolpipe: ToolpipeCommand,
  editor: EntryEditor,
  launcher: string[],
): boolean {
  const arePaths = (words: string[]): boolean =>
    words.length === 2 && (usesKeptRuntime(words) || words.every((each) => isAbsolute(each)));
  if (!arePaths(toolpipe.launcher) || !arePaths(launcher) || String(toolpipe.launcher) === String(launcher))
    return false;
  const [key, before] = listOf(entry);
  for (const [index, each] of launcher.map(stringValue).entries()) {
    if (index < before) editor.set("command", each);
    else editor.setItem(key, index - before, each);
  }
  return true;
}

function addName(
  entry: HostServerEntry,
  toolpipe: ToolpipeCommand,
  editor: EntryEditor,
  option: string[],
): string | undefined {
  if (option.length === 0 || valuesOf(toolpipe, "--name").length > 0) return undefined;
  const [key, before] = listOf(entry);
  editor.insert(key, toolpipe.launcher.length + 1 - before, option.map(stringValue));
  return `it gets ${option.join(" ")}`;
}

/**
 * Adds the network proxy's variables to a wrapped remote server that lacks them. Returns `undefined` if
 * nothing was added.
 */
function addNetwork(
  entry: HostServerEntry,
  toolpipe: ToolpipeCommand,
  editor: EntryEditor,
  hosts: string[],
): UndoInfo | undefined {
  const { args, env_vars: listed = [] } = entry.fields;
  const tokens = valuesOf(toolpipe, "--bearer-env");
  // `env_vars` is left alone if it has anything but the bearer token's variable.
  if (!args || namesNetworkVariables(entry) || String(listed) !== String(tokens)) return undefined;
  const token = tokens.length > 0 ? { key: "env_vars", name: editor.read("env_vars", 0) } : undefined;
  const before = editor.edits.length;
  const undo = addNetworkVariables(entry, editor, hosts, { last: "args", env: "env", token });
  return editor.edits.length > before ? undo : undefined;
}

/**
 * Reconstructs the entry without the proxy, as far as possible. Returns `undefined` if the proxy takes its
 * servers from a config.
 */
function withoutProxy(entry: HostServerEntry, toolpipe: ToolpipeCommand): HostServerEntry | undefined {
  const { fields, layout } = entry;
  const [[url], [command, ...args]] = [valuesOf(toolpipe, "--url"), toolpipe.server];
  const stdioKeys = ["command", "args", "env_vars", envKeyOf(layout)];
  if (url) return { ...entry, fields: { ...stdioKeys.reduce(omit, fields), url } };
  if (command === undefined) return undefined;
  const line = Array.isArray(fields.command) ? { command: toolpipe.server } : { command, args };
  return { ...entry, fields: { ...fields, ...line } };
}
