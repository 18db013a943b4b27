// anydoc passes over what it doesn't know without a word, so its text is checked against what it was given.

const WORD = /[\p{L}\p{N}][\p{L}\p{N}]*/gu;
/** A title or a text box may come out a little before its place in the file. */
const LOOK_BACK = 200;

export const SKIPPED_REMARK = "some text could not be put in its place, and stands under [Unplaced text]";

/** A passage with each of these runs that a text lacks; empty if it has them all. */
export function skippedIn(text: string, runs: string[]): string {
  let at = 0;
  const isMissing = (words: string): boolean => {
    const next = text.indexOf(words, at - LOOK_BACK);
    const found = next < 0 ? text.lastIndexOf(words, at) : next;
    if (found >= 0) at = found;
    return found < 0;
  };
  const skipped = runs.filter((run) => run.match(WORD)?.some(isMissing));
  return skipped.length > 0 ? `\n\n[Unplaced text]\n${skipped.join("\n")}` : "";
}
