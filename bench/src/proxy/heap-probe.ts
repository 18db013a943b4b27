// Loaded into a proxy with `--import`: tells the parent how much memory is in use when it asks.
process.on("message", () => {
  globalThis.gc?.();
  const { heapUsed, external } = process.memoryUsage();
  process.send?.(heapUsed + external);
});
