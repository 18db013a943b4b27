// Text edits to one server's entry in a host's config, which keep the file's comments, order and formatting.

import { omit } from "@toolpipe/core/kit";
import type { ConfigNode, ConfigSpan, EditableDocument } from "../config/document.js";
import type { HostServerEntry } from "../host-files/servers.js";

/** A value together with its source text in the file. */
export interface WrittenValue {
  value: unknown;
  written: string;
}

/** Replaces a range of the file with `text`. */
export interface ConfigEdit extends ConfigSpan {
  text: string;
}

/**
 * Thrown when a server must not be changed. The message gives the reason, and completes "left alone, as …".
 */
export class LeftAloneError extends Error {}

export const NOT_EDITABLE = "it is written in a way that can't be edited in place";

/** A string in JSON's syntax, which is valid in TOML and YAML too. */
export const stringValue = (value: string): WrittenValue => ({ value, written: JSON.stringify(value) });

export const listValue = (items: WrittenValue[]): WrittenValue => ({
  value: items.map(({ value }) => value),
  written: `[${items.map(({ written }) => written).join(", ")}]`,
});

const membersText = (members: Record<string, string>, separator: string): string =>
  Object.entries(members)
    .map((member) => member.map((text) => JSON.stringify(text)).join(": "))
    .join(separator);

/** An object in JSON, on one line. */
export const objectValue = (members: Record<string, string>): WrittenValue => ({
  value: members,
  written: `{ ${membersText(members, ", ")} }`,
});

/**
 * Collects edits to one server's text in JSON, TOML or YAML, in the style of the text around them. Each
 * method has an inverse that restores the same bytes, which no library that edits by value could guarantee.
 * `fields` is the entry's value after the edits, so that the new text can be verified against it.
 */
export class EntryEditor {
  readonly edits: ConfigEdit[] = [];
  readonly fields: Record<string, unknown>;
  readonly #document: EditableDocument;
  readonly #entry: HostServerEntry;

  constructor(document: EditableDocument, entry: HostServerEntry) {
    this.#document = document;
    this.#entry = entry;
    this.fields = { ...entry.fields };
  }

  /** Returns the original value of a key, or of the item at `index` in its list. */
  read(key: string, index?: number): WrittenValue {
    const value = this.#entry.fields[key];
    return index === undefined
      ? { value, written: this.#textOf(this.#node(key)) }
      : { value: (value as unknown[])[index], written: this.#textOf(this.#node(key, index)) };
  }

  set(key: string, { value, written }: WrittenValue): void {
    this.#replace(this.#node(key), written);
    this.fields[key] = value;
  }

  /** Replaces a string that needs no escaping, and keeps the quotes of the old value. */
  setWord(key: string, value: string): void {
    this.set(key, { value, written: this.read(key).written.replace(String(this.#entry.fields[key]), value) });
  }

  /** Renames a key. Call this after any other edit of that key. */
  rename(key: string, newKey: string): void {
    const span = this.#keyOf(key);
    if (Object.hasOwn(this.fields, newKey)) throw new LeftAloneError(`it has both "${key}" and "${newKey}"`);
    this.#replace(span, this.#textOf(span).replace(key, newKey));
    this.fields[newKey] = this.fields[key];
    delete this.fields[key];
  }

  /** Adds `newKey` right after the value of `key`, on a line of its own if `key` starts a line. */
  addAfter(key: string, newKey: string, { value, written }: WrittenValue): void {
    const [node, keySpan] = [this.#node(key), this.#keyOf(key)];
    const { before, lineBreak } = this.#lineAt(keySpan.start);
    const onNewLine = lineBreak + before.replace(/^\s*-\s/, (dash) => " ".repeat(dash.length));
    const separator = this.#node().hasBraces ? `,${before.trim() ? " " : onNewLine}` : onNewLine;
    const between = this.#textOf({ start: keySpan.end, end: node.start });
    const sign = /^[ \t]*[:=][ \t]*$/.test(between) ? between : ": ";
    const text = separator + this.#textOf(keySpan).replace(key, newKey) + sign + written;
    this.#replace({ start: node.end, end: node.end }, text);
    this.fields[newKey] = value;
  }

  /** Whether `nextKey` directly follows the value of `key`, with no comment or other member between them. */
  isNextTo(key: string, nextKey: string): boolean {
    const [start, end] = [this.#node(key).end, this.#keyOf(nextKey).start];
    // `lead` is what precedes the key on its line, such as the `server.` of a dotted TOML key, which the next
    // key repeats.
    const lead = this.#lineAt(this.#keyOf(key).start).before.trim();
    return start <= end && ["", ",", lead].includes(this.#textOf({ start, end }).trim());
  }

  /** Removes `removedKey`, which has to follow `key` directly. This is the inverse of `addAfter`. */
  removeAfter(key: string, removedKey: string): void {
    if (!this.isNextTo(key, removedKey)) throw new LeftAloneError(NOT_EDITABLE);
    this.#replace({ start: this.#node(key).end, end: this.#node(removedKey).end }, "");
    delete this.fields[removedKey];
  }

  /**
   * Inserts items before the item at `index`, or into an empty list. Each gets a line of its own if that item
   * has one.
   */
  insert(key: string, index: number, items: WrittenValue[]): void {
    const old = this.fields[key] as unknown[];
    const start = old.length > 0 ? this.#node(key, index).start : this.#node(key).start + 1;
    const { before, lineBreak } = this.#lineAt(start);
    const separator = /^\s*-\s+$/.test(before)
      ? lineBreak + before
      : `,${before.trim() ? " " : lineBreak + before}`;
    const text = items.map(({ written }) => written).join(separator);
    this.#replace({ start, end: start }, old.length > 0 ? text + separator : text);
    this.fields[key] = old.toSpliced(index, 0, ...items.map(({ value }) => value));
  }

  /** Inserts members at the start of a JSON object, which may be empty. */
  insertMembers(key: string, members: Record<string, string>): void {
    const old = this.#entry.fields[key] as Record<string, unknown>;
    const [first] = this.#keysIn(key);
    const start = first?.start ?? this.#node(key).start + 1;
    const { before, lineBreak } = this.#lineAt(start);
    const separator = `,${before.trim() ? " " : lineBreak + before}`;
    const text = membersText(members, separator);
    this.#replace({ start, end: start }, first ? text + separator : text);
    this.fields[key] = { ...members, ...old };
  }

  /** Removes `names`, which have to be the object's first members. This is the inverse of `insertMembers`. */
  shiftMembers(key: string, names: string[]): void {
    const keys = this.#keysIn(key);
    const spans = names.map((name) => this.#node(key, name));
    if (spans.some((span, index) => span.key !== keys[index])) throw new LeftAloneError(NOT_EDITABLE);
    const end = keys[names.length]?.start ?? (spans.at(-1) as ConfigNode).end;
    this.#replace({ start: (keys[0] as ConfigSpan).start, end }, "");
    this.fields[key] = names.reduce(omit, this.#entry.fields[key] as Record<string, unknown>);
  }

  /** Removes the first items of a list. */
  shift(key: string, count: number): void {
    const old = this.#entry.fields[key] as unknown[];
    const [whole, { start }, last] = [this.#node(key), this.#node(key, 0), this.#node(key, count - 1)];
    const comma = /^\s*,/.exec(this.#textOf({ start: last.end, end: whole.end }))?.[0] ?? "";
    this.fields[key] = old.slice(count);
    if (count < old.length) this.#replace({ start, end: this.#node(key, count).start }, "");
    else if (this.#document.text[whole.start] === "[")
      this.#replace({ start, end: last.end + comma.length }, "");
    // A YAML block list can't be empty, so it becomes `[]`.
    else this.#replace({ start: this.#keyOf(key).end, end: last.end }, ": []");
  }

  /** Removes one item of a list. */
  removeItem(key: string, index: number): void {
    const old = this.#entry.fields[key] as unknown[];
    if (index === 0) this.shift(key, 1);
    else this.#replace({ start: this.#node(key, index - 1).end, end: this.#node(key, index).end }, "");
    this.fields[key] = old.toSpliced(index, 1);
  }

  setItem(key: string, index: number, { value, written }: WrittenValue): void {
    this.#replace(this.#node(key, index), written);
    this.fields[key] = (this.fields[key] as unknown[]).with(index, value);
  }

  #node(...path: PropertyKey[]): ConfigNode {
    const node = this.#document.nodeAt([...this.#entry.path, ...path]);
    if (!node) throw new LeftAloneError(NOT_EDITABLE);
    return node;
  }

  #keysIn(key: string): ConfigSpan[] {
    return [...(this.#node(key).children?.values() ?? [])].map((member) => member.key as ConfigSpan);
  }

  #keyOf(key: string): ConfigSpan {
    return this.#node(key).key as ConfigSpan;
  }

  #textOf({ start, end }: ConfigSpan): string {
    return this.#document.text.slice(start, end);
  }

  /**
   * Returns the text from the start of the line up to `offset`, and the style of line break that is used
   * there.
   */
  #lineAt(offset: number): { before: string; lineBreak: string } {
    const { text } = this.#document;
    let start = offset;
    while (start > Math.max(offset - MAX_LEAD, 0) && !/[\r\n]/.test(text.charAt(start - 1))) start--;
    const lineBreak =
      /\r?\n$|\r$/.exec(text.slice(Math.max(start - 2, 0), start)) ??
      /\r\n?|\n/.exec(text.slice(start, start + MAX_LEAD));
    return { before: text.slice(start, offset), lineBreak: lineBreak?.[0] ?? "\n" };
  }

  #replace({ start, end }: ConfigSpan, text: string): void {
    this.edits.push({ start, end, text });
  }
}

/**
 * How far `#lineAt` searches, which is more than any indent or dotted key. A file may be one long line, which
 * should not be scanned again for each server.
 */
const MAX_LEAD = 1000;

export function applyEdits(text: string, edits: ConfigEdit[]): string {
  let at = 0;
  const parts = edits
    .toSorted((a, b) => a.start - b.start || a.end - b.end)
    .map((edit) => {
      const kept = text.slice(at, edit.start);
      at = edit.end;
      return kept + edit.text;
    });
  return parts.join("") + text.slice(at);
}
