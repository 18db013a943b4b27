/** A cache of the lower-case form of each UTF-16 code unit. 0 means that it has not been computed yet. */
const folded = new Uint16Array(0x10000);

function fold(unit: number): number {
  if (folded[unit] === 0) {
    const lower = String.fromCharCode(unit).toUpperCase().toLowerCase();
    folded[unit] = lower.length === 1 ? lower.charCodeAt(0) : unit;
  }
  return folded[unit] as number;
}

/**
 * Yields the offsets at which `needle` occurs in a text, ignoring case and without overlaps. It uses the
 * Knuth-Morris-Pratt algorithm, because on repetitive text a regular expression and `indexOf` both take time
 * proportional to the text's length times the needle's.
 */
export function* offsetsOf(needle: string, text: string): Generator<number> {
  if (needle.length > text.length) return;
  const units = Uint16Array.from({ length: needle.length }, (_, index) => fold(needle.charCodeAt(index)));
  /** For each prefix of the needle, the length of the longest shorter prefix that is also its suffix. */
  const borders = new Uint32Array(units.length);
  const extend = (length: number, unit: number): number => {
    let matched = length;
    while (matched > 0 && units[matched] !== unit) matched = borders[matched - 1] as number;
    return units[matched] === unit ? matched + 1 : 0;
  };
  for (let index = 1; index < units.length; index++)
    borders[index] = extend(borders[index - 1] as number, units[index] as number);
  for (let index = 0, matched = 0; index < text.length; index++) {
    matched = extend(matched, fold(text.charCodeAt(index)));
    if (matched < units.length) continue;
    yield index + 1 - matched;
    matched = 0;
  }
}
