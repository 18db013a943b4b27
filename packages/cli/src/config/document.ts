export type Path = readonly PropertyKey[];

/** A config's value, and where each part of it stands. */
export interface Document {
  value: unknown;
  /** `file:line:column` of the key or item at a path. */
  placeOf(path: Path): string;
  /** For a value that was rearranged after it was read: the path as the file has it. */
  pathInFile?(path: Path): Path;
  /** For a host's own file: whether that host keeps a variable from a server. */
  withholds?(server: string, variable: string, value: string): boolean;
}

/** Offsets into a file's text. */
export interface Span {
  start: number;
  end: number;
}

/** Where a value is written. */
export interface Node extends Span {
  /** Its key, or the last part of a dotted one. */
  key?: Span;
  /** Whether its members stand between braces, with commas. */
  hasBraces?: boolean;
  children?: Map<PropertyKey, Node>;
}

/** A document that was read from a text, and so can be edited in place. */
export interface TextDocument extends Document {
  text: string;
  nodeAt(path: Path): Node | undefined;
}

/** What a format's parser gives. `fail` throws an error that names the place of an offset. */
export type Parser = (
  text: string,
  fail: (offset: number, message: string) => never,
) => { value: unknown; root?: Node };

/** The keys under which everything is text, so that `1.10` and `007` stay as they were typed. */
export const TEXTUAL: readonly PropertyKey[] = ["args", "env", "headers", "clientId", "clientSecret"];
export const SPECIAL_SPACE = "there is a special space here; type a plain one";
