// What a format finds in a result's text. Each format has a file of its own, and `index.ts` tries them in turn.
import type { DrawMap } from "../map/drawing.js";
import type { Shape } from "../map/shape.js";
import type { Stretch } from "../text/stretch.js";
import type { Structure } from "./structure.js";

/** A result's text, with where each of its blocks stands that may hold data. */
export interface ResultText {
  text: string;
  blocks: Stretch[];
}

/** The text that is looked through, and the number of the line at each of its offsets. */
export interface LinedText {
  text: string;
  lineAt(offset: number): number;
}

/** A sentence on where the data differs from the text, or could mislead. One with a `column` is about that alone. */
export interface Remark {
  text: string;
  column?: string;
}

/** JSON that jq is to be given from the result's own text. `places` has the start and the end of each value. */
export interface JsonInput {
  places: Uint32Array<ArrayBuffer>;
  /** Whether the values are the items of an array. */
  isArray: boolean;
  isMended: boolean;
}

/**
 * A table, without its columns' names in every row. `json` has an array of the number of batches, the names and the
 * shared values, and then the batches of rows. `cells` has a letter for each column: `s` if its cells are indexes of
 * shared values, `n` if they are numbers that a double holds as they are written, and else `v`.
 */
export interface TableInput {
  /** In UTF-8, since a string takes twice the memory if one of its characters is not Latin. */
  json: Uint8Array;
  cells: string;
}

/** The JSON of a part that is written in another notation, in UTF-8. */
export interface ConvertedInput {
  json: Uint8Array;
}

export type PartInput = JsonInput | TableInput | ConvertedInput;

/** A list, a table or another value in a result. */
export interface Part extends Stretch {
  /** What it is as `.`, in words. */
  subject: string;
  /** How much it has, in a few words. */
  summary: string;
  /** How many characters of the text it takes. Words may stand between its values. */
  size: number;
  /** Where its JSON values stand; none for a table, or for another notation. */
  values: Stretch[];
  remarks: Remark[];
  /** Whether a line beside it could be taken for one of its records. */
  isLikeRecord(line: string): boolean;
  /** At most how many objects and arrays it has, each row being one. */
  objects(): number;
  shapes(): Shape[];
  forJq(): PartInput;
  /** The map of the lines that stand between its values. */
  mapOfGaps?: DrawMap;
  /** The one string that is most of its JSON, and the path of that. */
  longString?(): { text: string; path: string } | undefined;
  /** Set if its map is an outline, and not its paths. */
  structure?: Structure;
  /** Set for a notation that people read as well as query. */
  mayBeWantedWhole?: true;
}

export interface Found {
  parts: Part[];
  /** Why something that looks like data is no part. */
  remarks?: string[];
}

/** Finds a format's parts in these stretches of a text, which are in order. */
export type Format = (source: LinedText, sections: Stretch[]) => Found | Promise<Found>;
