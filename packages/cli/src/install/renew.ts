// Brings a server that is behind the proxy up to date: Node and toolpipe move, and rules come that it has to keep.
import { isAbsolute } from "node:path";
import { READ_RESULT } from "@toolpipe/budget/reader";
import { omit } from "@toolpipe/core/kit";
import { type OwnCommand, valuesOf } from "../host-files/own-command.js";
import { commandLineOf, type Entry, envKeyOf } from "../host-files/servers.js";
import { type EntryEditor, LeftAlone, word } from "./editor.js";
import type { Undo } from "./history.js";
import { isLauncher, obstacleToLauncher, usesRuntime } from "./launcher.js";
import { missingFrom } from "./missing.js";
import { handOnNetwork, namesNetwork } from "./network.js";
import { obstacleTo } from "./obstacles.js";
import { listLackingReader, ruleOnCommand } from "./rules.js";
import { hasOptionsOfUser, unwrap } from "./unwrap.js";
import { inShort, nameOption, type Step, type Wrapping, withReader } from "./wrap.js";

const WRAPPED = "it is behind the proxy already";

/** The server is left alone only because nothing about it has to change. */
export class UpToDate extends LeftAlone {}

/** `undo` is what `install` has noted of the server. One that a user set up by hand is only mended, unless it is named. */
export function renew(
  entry: Entry,
  own: OwnCommand,
  editor: EntryEditor,
  undo: Undo | undefined,
  { launcher, isNamed, place }: Wrapping,
): Step {
  const isInstalled = !!undo && !undo.wasThere;
  const bare = withoutProxy(entry, own);
  const onLine = ruleOnCommand(entry, commandLineOf(entry), place);
  const onServer = bare && ruleOnCommand(bare, commandLineOf(bare), place);
  // A rule that matches the line as it stands was written for that line.
  if (onLine && (!onServer || place.unreadable.length > 0)) throw new LeftAlone(`${WRAPPED}, and ${onLine}`);

  const starting = place.isShared ? own.launcher : launcher;
  const obstacle =
    bare &&
    (obstacleTo(bare, place) ?? (isInstalled ? obstacleToLauncher(starting, bare, place) : undefined));
  if (obstacle && isInstalled && !hasOptionsOfUser(own))
    return { told: `${unwrap(entry, editor, undo, true)?.told}, as ${obstacle}` };
  const gone = missingFrom(own.launcher, entry, place)?.name;
  // Mending the path of a server that a rule denies would let it start.
  if (obstacle && (onServer || !gone))
    throw new LeftAlone(
      `${WRAPPED}, although ${obstacle}; toolpipe uninstall --server NAME takes the proxy out`,
    );

  const mayChange = own.name === "proxy" && isLauncher(own.launcher) && (isInstalled || isNamed);
  const ofNetwork = isInstalled && undo.urlKey ? addNetwork(entry, own, editor, place.hosts) : undefined;
  const told = [
    (mayChange || gone) &&
      setLauncher(entry, own, editor, launcher) &&
      `${inShort(own.launcher)}${gone ? ", which is gone" : ""}  →  ${inShort(launcher)}`,
    mayChange && addName(entry, own, editor, nameOption(entry, place)),
    ofNetwork && "it is handed the variables for a company's proxy",
  ];
  const noted = undo ? { ...undo, ...ofNetwork } : { wasThere: true };
  const step = { told: told.filter(Boolean).join("; "), undo: noted, warning: obstacle };
  const renewed = mayChange ? withReader(step, entry, editor, place) : step;
  if (editor.edits.length > 0) return renewed;

  if (own.name === "probe") throw new LeftAlone("it is toolpipe's probe");
  if (gone && !usesRuntime(own.launcher)) throw new LeftAlone(`${WRAPPED}, but can't start without ${gone}`);
  const list = listLackingReader(entry, place);
  if (!list) throw new UpToDate(WRAPPED);
  throw new LeftAlone(`${WRAPPED}, although its "${list}" lacks ${READ_RESULT}; --server NAME adds that`);
}

/** The key of the list with an entry's arguments, and how many words of its command line come before that. */
const listOf = ({ fields }: Entry): [string, number] =>
  Array.isArray(fields.command) ? ["command", 0] : ["args", 1];

/** Replaces the paths of Node and of toolpipe. Gives whether there were any to replace. */
function setLauncher(entry: Entry, own: OwnCommand, editor: EntryEditor, launcher: string[]): boolean {
  const arePaths = (words: string[]): boolean =>
    words.length === 2 && (usesRuntime(words) || words.every((each) => isAbsolute(each)));
  if (!arePaths(own.launcher) || !arePaths(launcher) || String(own.launcher) === String(launcher))
    return false;
  const [key, before] = listOf(entry);
  for (const [index, each] of launcher.map(word).entries()) {
    if (index < before) editor.set("command", each);
    else editor.setItem(key, index - before, each);
  }
  return true;
}

function addName(entry: Entry, own: OwnCommand, editor: EntryEditor, option: string[]): string | undefined {
  if (option.length === 0 || valuesOf(own, "--name").length > 0) return undefined;
  const [key, before] = listOf(entry);
  editor.insert(key, own.launcher.length + 1 - before, option.map(word));
  return `it gets ${option.join(" ")}`;
}

/** For a remote server that was put behind the proxy without the network's variables; `undefined` if it needs none. */
function addNetwork(entry: Entry, own: OwnCommand, editor: EntryEditor, hosts: string[]): Undo | undefined {
  const { args, env_vars: listed = [] } = entry.fields;
  const tokens = valuesOf(own, "--bearer-env");
  if (!args || namesNetwork(entry) || String(listed) !== String(tokens)) return undefined;
  const token = tokens.length > 0 ? { key: "env_vars", name: editor.read("env_vars", 0) } : undefined;
  const before = editor.edits.length;
  const undo = handOnNetwork(entry, editor, hosts, { last: "args", env: "env", token });
  return editor.edits.length > before ? undo : undefined;
}

/** The entry as it would be without the proxy, as far as it tells; `undefined` if the proxy has its servers from a config. */
function withoutProxy(entry: Entry, own: OwnCommand): Entry | undefined {
  const { fields, layout } = entry;
  const [[url], [command, ...args]] = [valuesOf(own, "--url"), own.server];
  const ofStdio = ["command", "args", "env_vars", envKeyOf(layout)];
  if (url) return { ...entry, fields: { ...ofStdio.reduce(omit, fields), url } };
  if (command === undefined) return undefined;
  const line = Array.isArray(fields.command) ? { command: own.server } : { command, args };
  return { ...entry, fields: { ...fields, ...line } };
}
