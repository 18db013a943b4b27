// Writes "marks" into extracted text: the kinds of formatting that change its meaning. Without them, a
// struck-out 40 before 35 would read as 4035. Bold, italics and colours are left out, so that a search finds
// a word however it is formatted.

const MARKS = {
  inserted: ["<ins>", "</ins>"],
  deleted: ["<del>", "</del>"],
  hidden: ["<hidden>", "</hidden>"],
  struck: ["~~", "~~"],
  superscript: ["<sup>", "</sup>"],
  subscript: ["<sub>", "</sub>"],
} as const;

export type FormatMarks = Partial<Record<keyof typeof MARKS, boolean>>;

// Until `writeMarks` runs, each mark is encoded as an opening and a closing noncharacter, which Unicode
// reserves for a program's internal use. A file may split a word into several runs of text anywhere. With
// this encoding, equal marks on adjacent runs can be merged with no risk of changing the file's own text.
const OPENING = 0xfdd0;
const CLOSING = 0xfde0;
/** Matches consecutive noncharacters of marks. */
const CLUSTER = /[\ufdd0-\ufdd5\ufde0-\ufde5][\ufdd0-\ufdd5\ufde0-\ufde5]*/g;
const NAMES = Object.keys(MARKS) as (keyof typeof MARKS)[];

/** Wraps a run of text in the noncharacters for its marks. `writeMarks` later turns those into tags. */
export function marked(text: string, marks: FormatMarks): string {
  return NAMES.reduceRight(
    (inner, name, index) =>
      marks[name] && text !== ""
        ? String.fromCharCode(OPENING + index) + inner + String.fromCharCode(CLOSING + index)
        : inner,
    text,
  );
}

export const withoutMarks = (text: string): string => text.replace(CLUSTER, "");

/**
 * Replaces the noncharacters from `marked` with Markdown or HTML tags. A mark that closes and at once opens
 * again is merged.
 */
export function writeMarks(text: string): string {
  return text.replace(CLUSTER, (cluster) => {
    const kept: number[] = [];
    for (const character of cluster) {
      const code = character.charCodeAt(0);
      if (kept.at(-1) === code + CLOSING - OPENING) kept.pop();
      else kept.push(code);
    }
    // A noncharacter's last four bits are the index of its mark.
    return kept
      .map((code) => MARKS[NAMES[code & 15] as keyof typeof MARKS][Number(code >= CLOSING)])
      .join("");
  });
}
