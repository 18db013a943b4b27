// Warns when jq may have rounded a large integer. jq keeps the digits of a number that it only passes on or
// compares, but it computes with doubles.

const ARITHMETIC =
  /[-+*%]|(?<!\/)\/(?!\/)|(?<![.$\w])(?:add|floor|ceil|round|trunc|rint|nearbyint|fabs|sqrt|pow|fmod|fmin|fmax|fdim|drem|range)\b/;
const LONG_INTEGER = /(?<![\w.])\d{16}\d*(?![A-Za-z])|\de\+(?:1[6-9]|[2-9]\d|\d{3})/g;

const ROUNDED =
  "jq's arithmetic rounds integers past 2^53, so a number that is worked out from one here may not be exact.";

/**
 * Returns the warning if the program does arithmetic, and it, its input or its output has an integer past
 * 2^53.
 */
export function roundingRemark(program: string, input: string, output: string): string | undefined {
  // String literals are ignored, unless they interpolate code with "\(…)".
  const code = program.replace(/"(?:[^"\\]|\\.)*"/gs, (string) => (string.includes("\\(") ? string : '""'));
  return ARITHMETIC.test(code) && [code, output, input].some(hasLargeInteger) ? ROUNDED : undefined;
}

function hasLargeInteger(text: string): boolean {
  for (const [found] of text.matchAll(LONG_INTEGER)) if (Number(found) > Number.MAX_SAFE_INTEGER) return true;
  return false;
}
