// Removes `toolpipe proxy` from one server's entry in a host's config. This is the inverse of wrap.ts.

import { READ_RESULT } from "@toolpipe/budget/reader";
import { isRecord } from "@toolpipe/core/kit";
import { ALLOW_LIST_KEYS } from "../host-files/restrictions.js";
import {
  envKeyOf,
  type HostServerEntry,
  headersKeyOf,
  toolpipeCommandOf,
  typeKeyOf,
} from "../host-files/servers.js";
import { type ToolpipeCommand, valuesOf } from "../host-files/toolpipe-command.js";
import { type EntryEditor, LeftAloneError, type WrittenValue } from "./editor.js";
import type { UndoInfo } from "./history.js";
import { isLauncher } from "./launcher.js";
import { removeNetworkVariables } from "./network.js";
import { displayedUrl, type EntryEditResult } from "./wrap.js";

/**
 * Edits the entry, or returns `undefined` if it is not wrapped. `undo` is what `install` saved about it, and
 * `isNamed` is whether `--server` names it.
 */
export function unwrap(
  entry: HostServerEntry,
  editor: EntryEditor,
  undo: UndoInfo | undefined,
  isNamed: boolean,
): EntryEditResult | undefined {
  const toolpipe = toolpipeCommandOf(entry);
  if (toolpipe?.name !== "proxy") return undefined;
  const step =
    undo?.urlKey && toolpipe.options.includes("--url")
      ? unwrapRemote(entry, editor, toolpipe, undo)
      : unwrapStdio(entry, editor, toolpipe, undo, isNamed);
  // `undo.readerIn` names the list of allowed tools to which `install` added `read_result`. Without undo
  // information, `install` is assumed to have added it if it is first in its list.
  const key = undo
    ? undo.readerIn
    : ALLOW_LIST_KEYS.find((each) => [entry.fields[each]].flat()[0] === READ_RESULT);
  const index = key ? [entry.fields[key]].flat().indexOf(READ_RESULT) : -1;
  if (!key || index < 0) return step;
  editor.removeItem(key, index);
  return { description: `${step.description}; "${key}" loses ${READ_RESULT}` };
}

/** Whether the proxy has options beside those that `install` writes. */
export function hasOptionsOfUser({ options }: ToolpipeCommand): boolean {
  return options.some((word) => /^--(?!(?:name|url|header-env|bearer-env)(?:=|$))/.test(word));
}

function unwrapStdio(
  entry: HostServerEntry,
  editor: EntryEditor,
  toolpipe: ToolpipeCommand,
  undo: UndoInfo | undefined,
  isNamed: boolean,
): EntryEditResult {
  if (toolpipe.server.length === 0 || !isLauncher(toolpipe.launcher))
    throw new LeftAloneError("its proxy was set up by hand, and has to be taken out by hand");
  // Without undo information, a proxy with no extra options is assumed to come from `install` on a teammate's
  // machine.
  if (!isNamed && (undo ? undo.wasThere : hasOptionsOfUser(toolpipe)))
    throw new LeftAloneError(
      "its proxy was not put there by install; give --server NAME to remove it anyway",
    );

  // The number of words before the server's command. The 2 is for `proxy` and `--`.
  const count = toolpipe.launcher.length + toolpipe.options.length + 2;
  const shown = `${toolpipe.server[0]}${toolpipe.server.length > 1 ? " …" : ""}`;
  const description = `toolpipe proxy${displayedOptions(toolpipe.options)} -- ${shown}  →  ${shown}`;
  if (Array.isArray(entry.fields.command)) {
    editor.shift("command", count);
    return { description };
  }
  editor.set("command", asWritten(editor.read("args", count - 1), undo));
  const dropsArgs = toolpipe.server.length === 1 && !undo?.hadArgs && editor.isNextTo("command", "args");
  if (dropsArgs) editor.removeAfter("command", "args");
  else editor.shift("args", count);
  return { description };
}

function unwrapRemote(
  entry: HostServerEntry,
  editor: EntryEditor,
  toolpipe: ToolpipeCommand,
  undo: UndoInfo,
): EntryEditResult {
  const { fields, layout } = entry;
  const hasToken = valuesOf(toolpipe, "--bearer-env").length > 0;
  removeNetworkVariables(entry, editor, undo, hasToken);
  const [envKey, isList] = [envKeyOf(layout), Array.isArray(fields.command)];
  const env = editor.fields[envKey];
  const areHeaders = Object.keys(isRecord(env) ? env : {}).every((name) =>
    valuesOf(toolpipe, "--header-env").includes(name),
  );
  if (!areHeaders || toolpipe.options.includes("--header"))
    throw new LeftAloneError(
      "variables or headers were added to it after install, so its proxy has to be taken out by hand",
    );

  // The URL's index in the whole command line. The 2 is for `proxy` and `--url`.
  const at = toolpipe.launcher.length + toolpipe.options.indexOf("--url") + 2;
  const url = asWritten(isList ? editor.read("command", at) : editor.read("args", at - 1), undo);
  editor.set("command", url);
  if (!isList) editor.removeAfter("command", "args");
  editor.rename("command", String(undo.urlKey));
  if (env) editor.rename(envKey, headersKeyOf(layout));
  if (hasToken) {
    editor.set("env_vars", editor.read("env_vars", 0));
    editor.rename("env_vars", "bearer_token_env_var");
  }
  const typeKey = typeKeyOf(fields);
  if (typeKey && undo.type) editor.setWord(typeKey, undo.type);
  const shown = displayedUrl(String(url.value));
  return { description: `toolpipe proxy${displayedOptions(toolpipe.options)}  →  ${shown}` };
}

/**
 * Removes the quotes that `install` added to a value to put it in a list, unless the value has changed since.
 */
function asWritten(item: WrittenValue, undo: UndoInfo | undefined): WrittenValue {
  return undo?.written === item.value ? { ...item, written: String(item.value) } : item;
}

/** Formats the proxy's options for display. Their values are left out, since they may be secrets. */
function displayedOptions(options: string[]): string {
  return options
    .flatMap((option) => /^--(?!name\b)[a-z-]+(?==|$)/.exec(option)?.map((name) => ` ${name} …`) ?? [])
    .join("");
}
