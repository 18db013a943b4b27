/** Escapes a key as one step of a JSON Pointer: https://www.rfc-editor.org/rfc/rfc6901 */
export function pointerStep(key: string): string {
  return key.replaceAll("~", "~0").replaceAll("/", "~1");
}

/** Unescapes one step of a JSON Pointer into its key. */
export function keyOfStep(step: string): string {
  return step.replaceAll("~1", "/").replaceAll("~0", "~");
}
