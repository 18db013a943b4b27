// Plans what `install` or `uninstall` would do to one host's config file, without writing anything. The
// edited text is parsed again, and a change is kept only if the file then has exactly the intended value.

import { isDeepStrictEqual } from "node:util";
import type { ConfigPath, EditableDocument } from "../config/document.js";
import { decode, encodeLike, readerFor } from "../config/read.js";
import { type HostFile, projectFolders } from "../host-files/find.js";
import { relatedSettingsOf } from "../host-files/related-settings.js";
import { entriesIn, type HostServerEntry, isForProject, toolpipeCommandOf } from "../host-files/servers.js";
import { contextOf, type HostFileContext } from "./context.js";
import { applyEdits, EntryEditor, LeftAloneError, NOT_EDITABLE } from "./editor.js";
import type { UndoInfo } from "./history.js";
import { missingFrom } from "./missing.js";
import { renew, UpToDateError } from "./renew.js";
import { unwrap } from "./unwrap.js";
import { type EntryEditResult, wrap } from "./wrap.js";

export interface InstallRequest {
  action: "install" | "uninstall";
  /** The only servers to change, if any are named. */
  servers: string[];
  /** The words that start toolpipe. */
  launcher: string[];
}

/** The plan for one server. If it doesn't change, `description` says why. */
export interface PlannedServer extends Pick<EntryEditResult, "description" | "warning"> {
  entry: HostServerEntry;
  /** The entry as it will be after the change. */
  next: HostServerEntry;
  isChanged: boolean;
  /** Whether the server is already wrapped, with nothing to change and nothing to warn of. */
  isUpToDate?: boolean;
}

/** The plan for one config file. */
export interface HostFilePlan {
  context: HostFileContext;
  before: Buffer;
  /** The file's new content. Absent if nothing changes. */
  after?: Buffer;
  /** All servers of the file, including those that have no row. */
  entries: HostServerEntry[];
  rows: PlannedServer[];
  /** The undo information for `uninstall`, as it will be after the change. */
  undos: Map<string, UndoInfo>;
}

interface EntryChange extends EntryEditResult {
  entry: HostServerEntry;
  editor: EntryEditor;
}

/**
 * Plans the changes to the file `found`. `before` is its content, and `savedUndos` is the undo information of
 * earlier runs.
 */
export async function planFor(
  found: HostFile,
  before: Buffer,
  savedUndos: Map<string, UndoInfo>,
  { action, servers, launcher }: InstallRequest,
): Promise<HostFilePlan> {
  const read = await readerFor(found.file);
  const document = read(decode(found.file, before));
  // `uninstall` doesn't read the other settings, so that nothing in them can prevent it from removing the
  // proxy.
  const context = contextOf(
    found,
    action === "install" ? await relatedSettingsOf(found, document.value) : undefined,
  );
  const undos = new Map(savedUndos);
  const folders = projectFolders();
  const entries = entriesIn(document.value);
  const isNamed = servers.length > 0;
  // The user's file may have servers for other projects. Those are not newly wrapped, but are updated or
  // unwrapped if they are wrapped already.
  const wanted = entries.filter(
    (entry) =>
      (!isNamed || servers.includes(entry.name)) &&
      (toolpipeCommandOf(entry) || isForProject(entry, folders)),
  );

  function stepFor(entry: HostServerEntry, editor: EntryEditor): EntryEditResult | undefined {
    const [toolpipe, undo] = [toolpipeCommandOf(entry), undos.get(undoKeyOf(entry))];
    if (action === "uninstall") return unwrap(entry, editor, undo, isNamed);
    const wrapping = { launcher, isNamed, context };
    return toolpipe ? renew(entry, toolpipe, editor, undo, wrapping) : wrap(entry, editor, wrapping);
  }
  const rows = new Map<HostServerEntry, PlannedServer>();
  const leaveAlone = (entry: HostServerEntry, description: string, isUpToDate = false) =>
    rows.set(entry, { entry, next: entry, description, isChanged: false, isUpToDate });
  const tried: EntryChange[] = [];
  for (const entry of wanted) {
    const editor = new EntryEditor(document, entry);
    try {
      const step = stepFor(entry, editor);
      if (!step) continue;
      tried.push({ ...step, entry, editor });
      // This row is replaced below if the change passes verification.
      leaveAlone(entry, NOT_EDITABLE);
    } catch (error) {
      if (!(error instanceof LeftAloneError)) throw error;
      leaveAlone(entry, error.message, error instanceof UpToDateError);
    }
  }
  const changes = verifiedChanges(tried, document, read);

  // A proxy with no undo information was not added by `install`. `wasThere` tells `uninstall` to leave it.
  for (const entry of action === "install" ? entries : []) {
    if (toolpipeCommandOf(entry) && !undos.has(undoKeyOf(entry)))
      undos.set(undoKeyOf(entry), { wasThere: true });
  }
  for (const { entry, editor, undo, description, warning } of changes) {
    rows.set(entry, {
      entry,
      next: { ...entry, fields: editor.fields },
      description,
      warning,
      isChanged: true,
    });
    if (undo) undos.set(undoKeyOf(entry), undo);
    else undos.delete(undoKeyOf(entry));
  }
  // When `install --server` rewrites a file, it also reports the file's other wrapped servers that can no
  // longer start.
  for (const entry of action === "install" && isNamed && changes.length > 0 ? entries : []) {
    const toolpipe = !servers.includes(entry.name) && toolpipeCommandOf(entry);
    const gone = toolpipe && missingFrom(toolpipe.launcher, entry, context)?.name;
    if (gone)
      leaveAlone(
        entry,
        `it was not named, but can't start without ${gone}; run install without --server to fix that`,
      );
  }
  const after = changes.length > 0 ? encodeLike(before, edited(document, changes)) : undefined;
  return { context, before, after, entries, rows: [...rows.values()], undos };
}

/**
 * Returns a server's key in undo.json. A server in a list is identified by its name, since its index may
 * change.
 */
function undoKeyOf({ path, name }: HostServerEntry): string {
  return JSON.stringify(path.map((step) => (typeof step === "number" ? name : step)));
}

function edited({ text }: EditableDocument, changes: EntryChange[]): string {
  return applyEdits(
    text,
    changes.flatMap(({ editor }) => editor.edits),
  );
}

/**
 * Returns the changes after which the file parses to exactly the intended value, and finds the others by
 * bisection. For example, an edit under a YAML anchor would also change the servers that share it.
 */
function verifiedChanges(
  changes: EntryChange[],
  document: EditableDocument,
  read: (text: string) => EditableDocument,
): EntryChange[] {
  if (changes.length === 0 || yieldsIntendedValue(changes, document, read)) return changes;
  const half = changes.length >> 1;
  return half === 0
    ? []
    : [changes.slice(0, half), changes.slice(half)].flatMap((part) => verifiedChanges(part, document, read));
}

function yieldsIntendedValue(
  changes: EntryChange[],
  document: EditableDocument,
  read: (text: string) => EditableDocument,
): boolean {
  const expected = withValues(
    document.value,
    changes.map(({ entry, editor }) => [entry.path, editor.fields]),
  );
  try {
    return isDeepStrictEqual(read(edited(document, changes)).value, expected);
  } catch {
    return false;
  }
}

/**
 * Returns a copy of `value` with the values at some paths replaced. An object that appears at two paths is
 * replaced only at the given one.
 */
function withValues(value: unknown, replacements: [ConfigPath, unknown][]): unknown {
  const [first] = replacements;
  if (!first || first[0].length === 0) return first ? first[1] : value;
  const byStep = new Map<string, [ConfigPath, unknown][]>();
  for (const [[step, ...rest], other] of replacements) {
    if (!byStep.has(String(step))) byStep.set(String(step), []);
    byStep.get(String(step))?.push([rest, other]);
  }
  const entries = Object.entries(value as object).map(([key, each]) => [
    key,
    withValues(each, byStep.get(key) ?? []),
  ]);
  return Array.isArray(value) ? entries.map(([, each]) => each) : Object.fromEntries(entries);
}
