// The types that the data formats share. A format finds parts in a result's text: lists, tables and other
// values that a jq query can read, and that the result's map (its overview for the model) describes. Each
// format has its own file, and `index.ts` tries them in turn.

// The types that the data formats share. A format finds parts in a result's text: lists, tables and other
// values that a jq query can read. Each format has its own file, and `index.ts` tries them in turn.
import type { RenderMap } from "../map/render.js";
import type { PathShape } from "../map/shape.js";
import type { OffsetRange } from "../text/range.js";
import type { TextStructure } from "./structure.js";

/** A result's text, with the ranges of those of its blocks that may hold data. */
export interface ResultText {
  text: string;
  blocks: OffsetRange[];
}

/** A text, with a function that gives the line number at an offset. */
export interface LineIndexedText {
  text: string;
  lineAt(offset: number): number;
}

/**
 * A sentence that warns the model where the data differs from the text, or could mislead. With `column`, it
 * concerns only that column.
 */
export interface PartRemark {
  text: string;
  column?: string;
}

/**
 * jq input that is sliced from the result's own text. `places` has the start and end offsets of each value.
 */
export interface JsonInput {
  places: Uint32Array<ArrayBuffer>;
  /** Whether the values are to be wrapped in an array. */
  isArray: boolean;
  /** Whether the text needs `toStrictJson` before jq can parse it. */
  isNonStandard: boolean;
}

/**
 * jq input for a table, encoded so that rows repeat neither the column names nor frequent values.
 *
 * `json` is a series of JSON texts. The first is an array of the number of batches, the column names, and a
 * list of the values that cells share. Each further text is one batch of rows. `cells` gives the encoding of
 * each column as a letter: `s` for indexes into the shared values, `n` for numbers that a double holds
 * exactly as written, and `v` for any other values.
 */
export interface TableInput {
  /** Encoded as UTF-8, since a string takes twice the memory if any of its characters is outside Latin-1. */
  json: Uint8Array;
  cells: string;
}

/** jq input for a part in another notation, such as YAML: its conversion to JSON, in UTF-8. */
export interface ConvertedInput {
  json: Uint8Array;
}

export type PartInput = JsonInput | TableInput | ConvertedInput;

/** A list, a table or another value in a result. */
export interface DataPart extends OffsetRange {
  /**
   * Tells the model what jq's input `.` is, by completing ". is …". An example is "the array of its JSON
   * lines".
   */
  subject: string;
  /** A few words on its size and fields, such as "an array of 40". */
  summary: string;
  /**
   * How many characters of the text it takes. This may be less than its range, as other text may lie between
   * its values.
   */
  size: number;
  /** The ranges of its JSON values. Empty for a table, or for another notation. */
  values: OffsetRange[];
  remarks: PartRemark[];
  /** Whether a line outside the part looks like one of its records. */
  isLikeRecord(line: string): boolean;
  /** An upper bound on its objects and arrays. Each row of a table counts as one. */
  objects(): number;
  /** The type and the values found at each jq path, from which the map is written. */
  shapes(): PathShape[];
  forJq(): PartInput;
  /** Renders the map of the non-JSON lines between its values. */
  mapOfGaps?: RenderMap;
  /** Returns the one string that makes up most of its JSON, with that string's jq path. */
  longString?(): { text: string; path: string } | undefined;
  /** Set if its map should be an outline, as for a diff, in place of a list of paths. */
  structure?: TextStructure;
  /**
   * Set for a notation that a model may want to read from top to bottom, such as a YAML file. If such a text
   * is only a little too long, its start is made long enough for the rest to fit in one more call.
   */
  mayBeReadWhole?: true;
}

export interface FoundParts {
  parts: DataPart[];
  /** Explanations of why text that looks like data was not read as a part. */
  remarks?: string[];
}

/** Finds one format's parts in these ranges of a text, which are sorted. */
export type DataFormat = (
  source: LineIndexedText,
  sections: OffsetRange[],
) => FoundParts | Promise<FoundParts>;
