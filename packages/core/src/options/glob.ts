/** One token of a glob: `null` for `*`, a literal character, or a test for one character. */
type GlobToken = null | string | ((character: string) => boolean);

/**
 * Returns a function that tests whether a text matches any of these globs. `*` matches any text, including
 * `/`. `?` matches one character, `[a-c]` and `[^a-c]` one character in or outside a set, and `{a,b}` either
 * alternative. `\` escapes the next character. Throws a `SyntaxError` for a malformed glob, or one with over
 * 1,000 alternatives.
 */
export function globMatcher(globs: string | readonly string[]): (text: string) => boolean {
  const patterns = [globs].flat().flatMap(alternativesOf).map(parse);
  return (text) => patterns.some((steps) => matches(steps, text));
}

const MAX_ALTERNATIVES = 1000;
/**
 * Matches a brace or a comma. It also matches an escaped character or a whole set, so that braces and commas
 * in those are skipped.
 */
const BRACE_TOKEN = /\\.|\[(?:\\.|[^\]\\])+\]|[{,}]/gs;

/**
 * Expands a glob's braces into all of its alternatives. The glob itself is included, to match a name that has
 * literal braces.
 */
function alternativesOf(glob: string): string[] {
  const found = new Set([glob]);
  for (const each of found) {
    for (const alternative of expandFirst(each)) found.add(alternative);
    if (found.size > MAX_ALTERNATIVES)
      throw new SyntaxError(`The glob ${JSON.stringify(glob)} has too many alternatives`);
  }
  return [...found];
}

/** Expands one pair of braces: the first to close among those that contain a comma. */
function expandFirst(glob: string): string[] {
  const open: number[][] = []; // For each open brace, its index and those of its commas.
  for (const { 0: token, index } of glob.matchAll(BRACE_TOKEN)) {
    if (token === "{") open.push([index]);
    else if (token === ",") open.at(-1)?.push(index);
    else if (token === "}") {
      const starts = open.pop() ?? [];
      if (starts.length < 2) continue;
      const [before, after] = [glob.slice(0, starts[0]), glob.slice(index + 1)];
      return starts.map((start, at) => before + glob.slice(start + 1, starts[at + 1] ?? index) + after);
    }
  }
  return [];
}

function parse(glob: string): GlobToken[] {
  return Array.from(
    glob.matchAll(/\[(\^?)((?:\\.|[^\]\\])+)\]|\\(.)|./gs),
    ([token, negated, set, escaped]) => {
      if (set !== undefined) return inSet(set, negated === "^");
      if (token === "[" || token === "\\")
        throw new SyntaxError(`The glob ${JSON.stringify(glob)} has a stray ${token}`);
      return token === "*" ? null : token === "?" ? () => true : (escaped ?? token);
    },
  );
}

function inSet(set: string, negated: boolean): GlobToken {
  const ranges = Array.from(set.matchAll(/\\?(.)(?:-\\?(.))?/gs), ([, low = "", high = low]) => ({
    low,
    high,
  }));
  return (character) => ranges.some(({ low, high }) => low <= character && character <= high) !== negated;
}

/**
 * Backtracks only to the latest `*`, so it takes at most glob length × text length steps. A RegExp could take
 * far longer.
 */
function matches(steps: GlobToken[], text: string): boolean {
  let at = 0;
  let star = -1;
  let starEnd = 0;
  for (let index = 0; index < text.length; ) {
    const step = steps[at];
    if (step === null) {
      star = at++;
      starEnd = index;
      if (at === steps.length) return true;
    } else if (typeof step === "function" ? step(text.charAt(index)) : step === text[index]) {
      at++;
      index++;
    } else if (star >= 0) {
      at = star + 1;
      index = ++starEnd;
    } else return false;
  }
  while (steps[at] === null) at++;
  return at === steps.length;
}
