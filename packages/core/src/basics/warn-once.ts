/**
 * The warnings printed so far. The set is global, since a stateless server may make a new pipeline for each
 * request.
 */
const warnings = new Set<string>();

/** Prints a warning to stderr, unless this process has printed the same text before. */
export function warnOnce(warning: string): void {
  if (!warnings.has(warning)) console.warn(`toolpipe: ${warning}`);
  warnings.add(warning);
}
