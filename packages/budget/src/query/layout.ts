import { type Contents, sizeOfParts } from "../formats/index.js";
import type { PartInput, Remark } from "../formats/part.js";
import { type Stretch, sizeOf } from "../text/stretch.js";
import { MAX_OBJECTS } from "./jobs.js";

/** What queries need of a text's contents. It is kept between them, so it has none of the parsed values. */
export interface Layout {
  parts: {
    /** `undefined` if the part has too many objects for jq. */
    input: PartInput | undefined;
    objects: number;
    remarks: Remark[];
  }[];
  /** The index of the part that is `.`; -1 if the lines are. */
  main: number;
  /** Whether `.` is JSON round one long string, which is then the last part. */
  wrapsText: boolean;
  /** How many characters of the text are in no part. */
  outside: number;
  /** Why something that looks like data is no part. */
  remarks: string[];
}

/** Whether the layout has only places in the text, and no table's cells. */
export function hasLightLayout({ parts }: Contents): boolean {
  return parts.every((part) => part.values.length > 0 || part.objects() > MAX_OBJECTS);
}

export function layoutOf(text: string, { parts, main, remarks }: Contents, within?: Stretch): Layout {
  const length = within ? sizeOf(within) : text.length;
  // A line break or a comma may stand after each value.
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
