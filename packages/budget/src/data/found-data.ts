import type { Stretch } from "../text/stretch.js";

/** JSON or a table, in a result's text. */
export interface Data extends Stretch {
  /** What `.` is, in words. */
  subject: string;
  json: string;
  /** What `json` parses to, if that was needed to find it. */
  value?: unknown;
  /** Where the JSON stands in the text; none for a table. Several are the items of `.`. */
  values: Stretch[];
  /** How many characters of the text it takes. Words may stand between its values. */
  size: number;
  remarks: string[];
}
