/**
 * Resolves on SIGTERM, SIGINT or SIGHUP. After this call those signals no longer end the process, so the
 * caller has to.
 */
export function terminationSignal(): Promise<void> {
  return new Promise((resolve) => {
    for (const signal of ["SIGTERM", "SIGINT", "SIGHUP"]) process.on(signal, () => resolve());
  });
}
