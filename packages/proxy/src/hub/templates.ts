/**
 * Whether a URI could be an expansion of an RFC 6570 template. It takes time in line with the URI's length, where
 * a regular expression, as in the SDK, may take a power of it.
 */
export function matchesTemplate(template: string, uri: string): boolean {
  /** Where in the URI the parts so far can end. */
  let ends = [0];
  for (const [index, part] of template.split(/\{([^{}]*)\}/).entries()) {
    if (index % 2 === 0) ends = ends.filter((at) => uri.startsWith(part, at)).map((at) => at + part.length);
    else ends = endsOfExpression(part[0] ?? "", uri, ends);
  }
  return ends.at(-1) === uri.length;
}

/** A plain `{name}` stays within one segment. The other operators may give anything after their own first character. */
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

/** Of two templates that match, the one with more fixed text is the closer. */
export function fixedLength(template: string): number {
  return template.replace(/\{[^{}]*\}/g, "").length;
}
