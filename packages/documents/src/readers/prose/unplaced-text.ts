// Recovers text that the library anydoc has dropped from a docx or pptx. anydoc silently skips elements that
// it doesn't know, so its output is checked against the runs of text that it was given.

const WORD = /[\p{L}\p{N}][\p{L}\p{N}]*/gu;
/**
 * The search for a word starts this many characters before the previous match, since a title or a text box
 * may be output a little before its place in the file.
 */
const LOOK_BACK = 200;

export const UNPLACED_REMARK = "some text could not be put in its place, and stands under [Unplaced text]";

/**
 * Returns a section to append to `text`, with each run that has a word which `text` lacks. Returns "" if
 * nothing is missing.
 */
export function unplacedText(text: string, runs: string[]): string {
  let at = 0;
  // The search goes forward from the previous match, since the runs are mostly in order, and then backward.
  const isMissing = (words: string): boolean => {
    const next = text.indexOf(words, at - LOOK_BACK);
    const found = next < 0 ? text.lastIndexOf(words, at) : next;
    if (found >= 0) at = found;
    return found < 0;
  };
  const skipped = runs.filter((run) => run.match(WORD)?.some(isMissing));
  return skipped.length > 0 ? `\n\n[Unplaced text]\n${skipped.join("\n")}` : "";
}
