/** Makes a test for "matches any of these globs". `*` stands for any text, `/` included; `?` for one character. */
export function globMatcher(globs: string | readonly string[]): (text: string) => boolean {
  const patterns = [globs].flat();
  return (text) => patterns.some((pattern) => matches(pattern, text));
}

/** Backs up to the latest `*` only, so no pattern takes more than pattern × text steps. */
function matches(pattern: string, text: string): boolean {
  let at = 0;
  let star = -1;
  let starEnd = 0;
  for (let index = 0; index < text.length; ) {
    if (pattern[at] === "*") {
      star = at++;
      starEnd = index;
      if (at === pattern.length) return true;
    } else if (pattern[at] === "?" || pattern[at] === text[index]) {
      at++;
      index++;
    } else if (star >= 0) {
      at = star + 1;
      index = ++starEnd;
    } else return false;
  }
  while (pattern[at] === "*") at++;
  return at === pattern.length;
}
