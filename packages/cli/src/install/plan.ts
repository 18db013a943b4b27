import { isDeepStrictEqual } from "node:util";
import type { Path, TextDocument } from "../config/document.js";
import { decode, encodeLike, readerFor } from "../config/read.js";
import { type HostFile, projectFolders } from "../host-files/find.js";
import { type Entry, entriesIn, isForProject, ownCommandOf } from "../host-files/servers.js";
import { surroundingsOf } from "../host-files/surroundings.js";
import { applyEdits, EntryEditor, LeftAlone, NOT_EDITABLE } from "./editor.js";
import type { Undo } from "./history.js";
import { missingFrom } from "./missing.js";
import { type Place, placeOf } from "./place.js";
import { renew, UpToDate } from "./renew.js";
import { unwrap } from "./unwrap.js";
import { type Step, wrap } from "./wrap.js";

export interface Request {
  action: "install" | "uninstall";
  /** The only servers to change, if any are named. */
  servers: string[];
  launcher: string[];
}

/** What is to become of one server. */
export interface Row extends Pick<Step, "told" | "warning"> {
  entry: Entry;
  /** The entry as it will be. */
  next: Entry;
  isChanged: boolean;
  /** Whether it is behind the proxy already, with nothing to change and nothing to take care of. */
  isUpToDate?: boolean;
}

/** What is to become of one file. */
export interface Plan {
  place: Place;
  before: Buffer;
  /** Absent if nothing changes. */
  after?: Buffer;
  /** All servers of the file, also those that have no row. */
  entries: Entry[];
  rows: Row[];
  /** The notes for `uninstall`, as they are to be afterwards. */
  undos: Map<string, Undo>;
}

interface Change extends Step {
  entry: Entry;
  editor: EntryEditor;
}

/** `before` is what the file holds, and `noted` what `install` has noted of its servers. */
export async function planFor(
  found: HostFile,
  before: Buffer,
  noted: Map<string, Undo>,
  { action, servers, launcher }: Request,
): Promise<Plan> {
  const read = await readerFor(found.file);
  const document = read(decode(found.file, before));
  // Nothing in another file may keep the proxy from being taken out.
  const place = placeOf(
    found,
    action === "install" ? await surroundingsOf(found, document.value) : undefined,
  );
  const undos = new Map(noted);
  const folders = projectFolders();
  const entries = entriesIn(document.value);
  const isNamed = servers.length > 0;
  // Other projects' servers in the user's file are not put behind the proxy, but those that are behind it are seen to.
  const wanted = entries.filter(
    (entry) =>
      (!isNamed || servers.includes(entry.name)) && (ownCommandOf(entry) || isForProject(entry, folders)),
  );

  function stepFor(entry: Entry, editor: EntryEditor): Step | undefined {
    const [own, undo] = [ownCommandOf(entry), undos.get(keyOf(entry))];
    if (action === "uninstall") return unwrap(entry, editor, undo, isNamed);
    const wrapping = { launcher, isNamed, place };
    return own ? renew(entry, own, editor, undo, wrapping) : wrap(entry, editor, wrapping);
  }
  const rows = new Map<Entry, Row>();
  const leave = (entry: Entry, told: string, isUpToDate = false) =>
    rows.set(entry, { entry, next: entry, told, isChanged: false, isUpToDate });
  const tried: Change[] = [];
  for (const entry of wanted) {
    const editor = new EntryEditor(document, entry);
    try {
      const step = stepFor(entry, editor);
      if (!step) continue;
      tried.push({ ...step, entry, editor });
      // This row stays unless the change proves to be sound.
      leave(entry, NOT_EDITABLE);
    } catch (error) {
      if (!(error instanceof LeftAlone)) throw error;
      leave(entry, error.message, error instanceof UpToDate);
    }
  }
  const changes = soundAmong(tried, document, read);

  for (const entry of action === "install" ? entries : []) {
    if (ownCommandOf(entry) && !undos.has(keyOf(entry))) undos.set(keyOf(entry), { wasThere: true });
  }
  for (const { entry, editor, undo, told, warning } of changes) {
    rows.set(entry, { entry, next: { ...entry, fields: editor.fields }, told, warning, isChanged: true });
    if (undo) undos.set(keyOf(entry), undo);
    else undos.delete(keyOf(entry));
  }
  // Of a file that it rewrites for some servers, `install` also names the others that can no longer start.
  for (const entry of action === "install" && isNamed && changes.length > 0 ? entries : []) {
    const own = !servers.includes(entry.name) && ownCommandOf(entry);
    const gone = own && missingFrom(own.launcher, entry, place)?.name;
    if (gone)
      leave(entry, `it was not named, but can't start without ${gone}; install with no --server mends that`);
  }
  const after = changes.length > 0 ? encodeLike(before, edited(document, changes)) : undefined;
  return { place, before, after, entries, rows: [...rows.values()], undos };
}

/** A server in a list is known by its name, since others may come before it. */
function keyOf({ path, name }: Entry): string {
  return JSON.stringify(path.map((step) => (typeof step === "number" ? name : step)));
}

function edited({ text }: TextDocument, changes: Change[]): string {
  return applyEdits(
    text,
    changes.flatMap(({ editor }) => editor.edits),
  );
}

/** The changes after which the file says just what it should. An anchor in YAML, for one, makes an edit reach further. */
function soundAmong(
  changes: Change[],
  document: TextDocument,
  read: (text: string) => TextDocument,
): Change[] {
  if (changes.length === 0 || isSound(changes, document, read)) return changes;
  const half = changes.length >> 1;
  return half === 0
    ? []
    : [changes.slice(0, half), changes.slice(half)].flatMap((part) => soundAmong(part, document, read));
}

function isSound(changes: Change[], document: TextDocument, read: (text: string) => TextDocument): boolean {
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

/** A copy of a value with others at some paths. What stands in two places is changed in one. */
function withValues(value: unknown, replacements: [Path, unknown][]): unknown {
  const [first] = replacements;
  if (!first || first[0].length === 0) return first ? first[1] : value;
  const byStep = new Map<string, [Path, unknown][]>();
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
