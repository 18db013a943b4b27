import { omit } from "@toolpipe/core/kit";
import type { Node, Span, TextDocument } from "../config/document.js";
import type { Entry } from "../host-files/servers.js";

/** A value, and how it is written. */
export interface Word {
  value: unknown;
  written: string;
}

export interface Edit extends Span {
  text: string;
}

/** Why a server is left as it is. */
export class LeftAlone extends Error {}

export const NOT_EDITABLE = "it is written in a way that can't be edited in place";

/** A JSON string is one of TOML and of YAML too. */
export const word = (value: string): Word => ({ value, written: JSON.stringify(value) });

export const list = (items: Word[]): Word => ({
  value: items.map(({ value }) => value),
  written: `[${items.map(({ written }) => written).join(", ")}]`,
});

const membersText = (members: Record<string, string>, separator: string): string =>
  Object.entries(members)
    .map((member) => member.map((text) => JSON.stringify(text)).join(": "))
    .join(separator);

/** An object in JSON, on one line. */
export const object = (members: Record<string, string>): Word => ({
  value: members,
  written: `{ ${membersText(members, ", ")} }`,
});

/**
 * Edits one server's text in JSON, TOML or YAML, in the manner of what stands there. Each method has an inverse that
 * gives the same bytes back, which no library's edit by value could promise. `fields` follows the edits, so that the
 * new text can be checked against it.
 */
export class EntryEditor {
  readonly edits: Edit[] = [];
  readonly fields: Record<string, unknown>;
  readonly #document: TextDocument;
  readonly #entry: Entry;

  constructor(document: TextDocument, entry: Entry) {
    this.#document = document;
    this.#entry = entry;
    this.fields = { ...entry.fields };
  }

  /** The value of a key, or an item of its list. */
  read(key: string, index?: number): Word {
    const value = this.#entry.fields[key];
    return index === undefined
      ? { value, written: this.#textOf(this.#node(key)) }
      : { value: (value as unknown[])[index], written: this.#textOf(this.#node(key, index)) };
  }

  set(key: string, { value, written }: Word): void {
    this.#replace(this.#node(key), written);
    this.fields[key] = value;
  }

  /** Sets a plain word, between the quotes that its old value has. */
  setWord(key: string, value: string): void {
    this.set(key, { value, written: this.read(key).written.replace(String(this.#entry.fields[key]), value) });
  }

  /** Comes after any other edit of the key. */
  rename(key: string, newKey: string): void {
    const span = this.#keyOf(key);
    if (Object.hasOwn(this.fields, newKey)) throw new LeftAlone(`it has both "${key}" and "${newKey}"`);
    this.#replace(span, this.#textOf(span).replace(key, newKey));
    this.fields[newKey] = this.fields[key];
    delete this.fields[key];
  }

  /** Adds a key right after another's value, on a line of its own if that one is. */
  addAfter(key: string, newKey: string, { value, written }: Word): void {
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

  /** Whether nothing but a comma stands between one key's value and another key. */
  isNextTo(key: string, nextKey: string): boolean {
    const [start, end] = [this.#node(key).end, this.#keyOf(nextKey).start];
    const lead = this.#lineAt(this.#keyOf(key).start).before.trim();
    return start <= end && ["", ",", lead].includes(this.#textOf({ start, end }).trim());
  }

  /** Removes a key that is next to another. */
  removeAfter(key: string, removedKey: string): void {
    if (!this.isNextTo(key, removedKey)) throw new LeftAlone(NOT_EDITABLE);
    this.#replace({ start: this.#node(key).end, end: this.#node(removedKey).end }, "");
    delete this.fields[removedKey];
  }

  /** Puts items before one of a list, or into an empty list. Each is on a line of its own if that item is. */
  insert(key: string, index: number, items: Word[]): void {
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

  /** Puts members before the first of an object in JSON, or into an empty one. */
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

  /** Removes the first members of such an object. */
  shiftMembers(key: string, names: string[]): void {
    const keys = this.#keysIn(key);
    const spans = names.map((name) => this.#node(key, name));
    if (spans.some((span, index) => span.key !== keys[index])) throw new LeftAlone(NOT_EDITABLE);
    const end = keys[names.length]?.start ?? (spans.at(-1) as Node).end;
    this.#replace({ start: (keys[0] as Span).start, end }, "");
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
    // YAML's list of dashes has no way to be empty.
    else this.#replace({ start: this.#keyOf(key).end, end: last.end }, ": []");
  }

  /** Removes one item of a list. */
  removeItem(key: string, index: number): void {
    const old = this.#entry.fields[key] as unknown[];
    if (index === 0) this.shift(key, 1);
    else this.#replace({ start: this.#node(key, index - 1).end, end: this.#node(key, index).end }, "");
    this.fields[key] = old.toSpliced(index, 1);
  }

  setItem(key: string, index: number, { value, written }: Word): void {
    this.#replace(this.#node(key, index), written);
    this.fields[key] = (this.fields[key] as unknown[]).with(index, value);
  }

  #node(...path: PropertyKey[]): Node {
    const node = this.#document.nodeAt([...this.#entry.path, ...path]);
    if (!node) throw new LeftAlone(NOT_EDITABLE);
    return node;
  }

  #keysIn(key: string): Span[] {
    return [...(this.#node(key).children?.values() ?? [])].map((member) => member.key as Span);
  }

  #keyOf(key: string): Span {
    return this.#node(key).key as Span;
  }

  #textOf({ start, end }: Span): string {
    return this.#document.text.slice(start, end);
  }

  /** What stands before an offset on its line, and how the line above ends. */
  #lineAt(offset: number): { before: string; lineBreak: string } {
    const { text } = this.#document;
    let start = offset;
    while (start > Math.max(offset - MAX_LEAD, 0) && !/[\r\n]/.test(text.charAt(start - 1))) start--;
    const lineBreak =
      /\r?\n$|\r$/.exec(text.slice(Math.max(start - 2, 0), start)) ??
      /\r\n?|\n/.exec(text.slice(start, start + MAX_LEAD));
    return { before: text.slice(start, offset), lineBreak: lineBreak?.[0] ?? "\n" };
  }

  #replace({ start, end }: Span, text: string): void {
    this.edits.push({ start, end, text });
  }
}

/** More than any indent or dotted key. A file may be one line, which is not to be read again for each server. */
const MAX_LEAD = 1000;

export function applyEdits(text: string, edits: Edit[]): string {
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
