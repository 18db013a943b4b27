/** What `work` gives, or `fallback` if it throws. It is for work whose failure says all that there is to know. */
export function tryOr<T>(work: () => T, fallback: T): T {
  try {
    return work();
  } catch {
    return fallback;
  }
}
