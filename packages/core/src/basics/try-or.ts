/**
 * Returns the value of `work`, or `fallback` if it throws. Use it only where the cause of the failure doesn't
 * matter.
 */
export function tryOr<T>(work: () => T, fallback: T): T {
  try {
    return work();
  } catch {
    return fallback;
  }
}
