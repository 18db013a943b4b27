// The types that the JSON, YAML and TOML parsers share. A parsed config keeps the position of every value, so
// that an error can name its line and `toolpipe install` can edit the text in place.

/** The keys and indexes that lead from the root of a config to a value. */
export type ConfigPath = readonly PropertyKey[];

/** A parsed config, with the means to find where each value is in its file. */
export interface ConfigDocument {
  value: unknown;
  /** `file:line:column` of the key or item at a path. */
  placeOf(path: ConfigPath): string;
  /**
   * For a host's file that was converted to toolpipe's format: maps a path back to the path in the original
   * file.
   */
  pathInFile?(path: ConfigPath): ConfigPath;
  /** For a host's file: whether that host would keep an environment variable from the server. */
  withholds?(server: string, variable: string, value: string): boolean;
}

/** A range of offsets in a file's text. */
export interface ConfigSpan {
  start: number;
  end: number;
}

/** Where a value is in the file's text. */
export interface ConfigNode extends ConfigSpan {
  /** Where the value's key is. For a dotted key of TOML, this is its last segment. */
  key?: ConfigSpan;
  /** Whether the value is an object in braces, whose members are separated by commas. */
  hasBraces?: boolean;
  children?: Map<PropertyKey, ConfigNode>;
}

/** A document that was read from a text, and so can be edited in place. */
export interface EditableDocument extends ConfigDocument {
  text: string;
  nodeAt(path: ConfigPath): ConfigNode | undefined;
}

/**
 * Parses one file format. It calls `fail` for a syntax error, which throws with the line and column of
 * `offset`.
 */
export type ConfigParser = (
  text: string,
  fail: (offset: number, message: string) => never,
) => { value: unknown; root?: ConfigNode };

/** The keys under which values are read as strings, so that `1.10` and `007` stay as they were typed. */
export const STRING_ONLY_KEYS: readonly PropertyKey[] = [
  "args",
  "env",
  "headers",
  "clientId",
  "clientSecret",
];
/** The error for Unicode white space, such as a no-break space, which often comes with pasted text. */
export const SPECIAL_SPACE_ERROR =
  "there is a special space character here, such as a no-break space; replace it with an ordinary space";
