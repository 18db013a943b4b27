/**
 * Whether a URI could be an expansion of a URI template: https://www.rfc-editor.org/rfc/rfc6570
 * It takes time linear in the URI's length, whereas a regular expression, as in the SDK, can take polynomial
 * time.
 */
export function matchesTemplate(template: string, uri: string): boolean {
  /** The indexes in the URI at which the template's parts so far can end. */
  let ends = [0];
  // The parts alternate between literal text and the insides of `{…}` expressions.
  for (const [index, part] of template.split(/\{([^{}]*)\}/).entries()) {
    if (index % 2 === 0) ends = ends.filter((at) => uri.startsWith(part, at)).map((at) => at + part.length);
    else ends = endsOfExpression(part[0] ?? "", uri, ends);
  }
  return ends.at(-1) === uri.length;
}

/**
 * Returns the indexes at which an expression can end, given those at which it can start. A plain `{name}`
 * stays within one path segment. An expression with an operator matches any text that starts with the
 * operator's character, and `{+name}` matches any text at all.
 */
function endsOfExpression(operator: string, uri: string, starts: number[]): number[] {
  const hasOperator = /[+#./;?&]/.test(operator);
  const isStart = new Set(starts);
  const ends: number[] = [];
  let isInside = false;
  for (let at = starts[0] ?? Infinity; at <= uri.length; at++) {
    if (isInside || isStart.has(at)) ends.push(at);
    isInside ||= isStart.has(at) && (!hasOperator || operator === "+" || uri[at] === operator);
    if (!hasOperator && /[/?#]/.test(uri[at] ?? "")) isInside = false;
  }
  return ends;
}

/**
 * Returns the length of a template's literal text. Of two templates that match, the one with more is the
 * better match.
 */
export function literalLength(template: string): number {
  return template.replace(/\{[^{}]*\}/g, "").length;
}
