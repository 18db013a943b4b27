import { type DataContents, sizeOfParts } from "../formats/index.js";
import type { PartInput, PartRemark } from "../formats/part.js";
import { type OffsetRange, sizeOf } from "../text/range.js";
import { MAX_OBJECTS } from "./jobs.js";

/**
 * What jq queries need to know about a text's parts (its lists, tables and other data). It is cached between
 * queries, so it holds none of the parsed values.
 */
export interface PartsLayout {
  parts: {
    /** `undefined` if the part has too many objects for jq. */
    input: PartInput | undefined;
    /** An upper bound on the part's objects, arrays and rows. */
    objects: number;
    remarks: PartRemark[];
  }[];
  /** The index of the part that is `.` in a jq program, or -1 if `.` is the array of lines. */
  main: number;
  /** Whether `.` is JSON that only wraps one long string. That string is then the last of `$parts`. */
  wrapsText: boolean;
  /** How many characters of the text are in no part. */
  outside: number;
  /** Explanations of why text that looks like data was not read as a part. */
  remarks: string[];
}

/**
 * Whether the layout would be cheap to keep: it would hold only offsets into the text, and no table cells or
 * converted JSON. That is so if each part is JSON (has `values`), or is too large to be given to jq.
 */
export function hasLightLayout({ parts }: DataContents): boolean {
  return parts.every((part) => part.values.length > 0 || part.objects() > MAX_OBJECTS);
}

export function layoutOf(
  text: string,
  { parts, main, remarks }: DataContents,
  within?: OffsetRange,
): PartsLayout {
  const length = within ? sizeOf(within) : text.length;
  // Allow for a line break or a comma after each value, so that those don't count as text outside the parts.
  const separators = parts.reduce((sum, { values }) => sum + values.length * 4, 0);
  return {
    parts: parts.map((part) => {
      const objects = part.objects();
      return { input: objects > MAX_OBJECTS ? undefined : part.forJq(), objects, remarks: part.remarks };
    }),
    main: main ? parts.indexOf(main) : -1,
    wrapsText: main?.longString?.() !== undefined,
    outside: Math.max(length - sizeOfParts(parts) - separators, 0),
    remarks,
  };
}
