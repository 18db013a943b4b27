// Formatting that changes what a text means: without it, a struck-out 40 before 35 would read as 4035.

const MARKS = {
  inserted: ["<ins>", "</ins>"],
  deleted: ["<del>", "</del>"],
  hidden: ["<hidden>", "</hidden>"],
  struck: ["~~", "~~"],
  superscript: ["<sup>", "</sup>"],
  subscript: ["<sub>", "</sub>"],
} as const;

export type Marks = Partial<Record<keyof typeof MARKS, boolean>>;

// Until a text is written, each mark is a pair of noncharacters, which Unicode keeps for a program's own use. A file
// splits a word into runs at will, and the marks of neighbours can then be joined with no risk to the file's own text.
const OPENING = 0xfdd0;
const CLOSING = 0xfde0;
const CLUSTER = /[\ufdd0-\ufdd5\ufde0-\ufde5][\ufdd0-\ufdd5\ufde0-\ufde5]*/g;
const NAMES = Object.keys(MARKS) as (keyof typeof MARKS)[];

/** A run of text with these marks, for `writeMarks`. */
export function marked(text: string, marks: Marks): string {
  return NAMES.reduceRight(
    (inner, name, index) =>
      marks[name] && text !== ""
        ? String.fromCharCode(OPENING + index) + inner + String.fromCharCode(CLOSING + index)
        : inner,
    text,
  );
}

export const withoutMarks = (text: string): string => text.replace(CLUSTER, "");

/** Writes the marks in a text as Markdown has them. */
export function writeMarks(text: string): string {
  return text.replace(CLUSTER, (cluster) => {
    const kept: number[] = [];
    for (const character of cluster) {
      const code = character.charCodeAt(0);
      if (kept.at(-1) === code + CLOSING - OPENING) kept.pop();
      else kept.push(code);
    }
    return kept
      .map((code) => MARKS[NAMES[code & 15] as keyof typeof MARKS][Number(code >= CLOSING)])
      .join("");
  });
}
