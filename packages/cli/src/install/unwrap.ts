// Takes the proxy from before one server.

import { READ_RESULT } from "@toolpipe/budget/reader";
import { isRecord } from "@toolpipe/core/kit";
import { type OwnCommand, valuesOf } from "../host-files/own-command.js";
import { type Entry, envKeyOf, headersKeyOf, ownCommandOf, typeKeyOf } from "../host-files/servers.js";
import { ALLOW_LIST_KEYS } from "../host-files/switches.js";
import { type EntryEditor, LeftAlone, type Word } from "./editor.js";
import type { Undo } from "./history.js";
import { isLauncher } from "./launcher.js";
import { takeBackNetwork } from "./network.js";
import { addressOf, type Step } from "./wrap.js";

/** Gives `undefined` for a server that is not behind the proxy. `undo` is what `install` has noted of it. */
export function unwrap(
  entry: Entry,
  editor: EntryEditor,
  undo: Undo | undefined,
  isNamed: boolean,
): Step | undefined {
  const own = ownCommandOf(entry);
  if (own?.name !== "proxy") return undefined;
  const step =
    undo?.urlKey && own.options.includes("--url")
      ? unwrapRemote(entry, editor, own, undo)
      : unwrapStdio(entry, editor, own, undo, isNamed);
  // With nothing noted, the reader is taken for the work of `install` where it stands first in its list.
  const key = undo
    ? undo.readerIn
    : ALLOW_LIST_KEYS.find((each) => [entry.fields[each]].flat()[0] === READ_RESULT);
  const index = key ? [entry.fields[key]].flat().indexOf(READ_RESULT) : -1;
  if (!key || index < 0) return step;
  editor.removeItem(key, index);
  return { told: `${step.told}; "${key}" loses ${READ_RESULT}` };
}

/** Whether the proxy has options beside those that `install` writes. */
export function hasOptionsOfUser({ options }: OwnCommand): boolean {
  return options.some((word) => /^--(?!(?:name|url|header-env|bearer-env)(?:=|$))/.test(word));
}

function unwrapStdio(
  entry: Entry,
  editor: EntryEditor,
  own: OwnCommand,
  undo: Undo | undefined,
  isNamed: boolean,
): Step {
  if (own.server.length === 0 || !isLauncher(own.launcher))
    throw new LeftAlone("its proxy was set up by hand, and has to be taken out by hand");
  // With nothing noted, a plain one is taken for the work of `install` on a teammate's machine.
  if (!isNamed && (undo ? undo.wasThere : hasOptionsOfUser(own)))
    throw new LeftAlone("its proxy was not put there by install; --server NAME takes it out all the same");

  const count = own.launcher.length + own.options.length + 2;
  const shown = `${own.server[0]}${own.server.length > 1 ? " …" : ""}`;
  const told = `toolpipe proxy${namesOf(own.options)} -- ${shown}  →  ${shown}`;
  if (Array.isArray(entry.fields.command)) {
    editor.shift("command", count);
    return { told };
  }
  editor.set("command", asWritten(editor.read("args", count - 1), undo));
  const dropsArgs = own.server.length === 1 && !undo?.hadArgs && editor.isNextTo("command", "args");
  if (dropsArgs) editor.removeAfter("command", "args");
  else editor.shift("args", count);
  return { told };
}

function unwrapRemote(entry: Entry, editor: EntryEditor, own: OwnCommand, undo: Undo): Step {
  const { fields, layout } = entry;
  const hasToken = valuesOf(own, "--bearer-env").length > 0;
  takeBackNetwork(entry, editor, undo, hasToken);
  const [envKey, isList] = [envKeyOf(layout), Array.isArray(fields.command)];
  const env = editor.fields[envKey];
  const areHeaders = Object.keys(isRecord(env) ? env : {}).every((name) =>
    valuesOf(own, "--header-env").includes(name),
  );
  if (!areHeaders || own.options.includes("--header"))
    throw new LeftAlone(
      "it has been given variables or headers since, so its proxy has to be taken out by hand",
    );

  const at = own.launcher.length + own.options.indexOf("--url") + 2;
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
  const shown = addressOf(String(url.value));
  return { told: `toolpipe proxy${namesOf(own.options)}  →  ${shown}` };
}

/** A word without the quotes that it needed in a list, unless it has been changed since. */
function asWritten(item: Word, undo: Undo | undefined): Word {
  return undo?.written === item.value ? { ...item, written: String(item.value) } : item;
}

/** The options that go with the proxy, without their values, which may be secrets. */
function namesOf(options: string[]): string {
  return options
    .flatMap((option) => /^--(?!name\b)[a-z-]+(?==|$)/.exec(option)?.map((name) => ` ${name} …`) ?? [])
    .join("");
}
