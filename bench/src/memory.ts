import { readFileSync, writeFileSync } from "node:fs";

// Linux keeps a process's peak of resident memory, and can reset it. Elsewhere the present size has to do.

/** Starts a new peak, and gives the present size in bytes. */
export function resetPeak(): number {
  globalThis.gc?.();
  globalThis.gc?.();
  if (process.platform === "linux") writeFileSync("/proc/self/clear_refs", "5");
  return process.memoryUsage.rss();
}

export function peakMemory(): number {
  if (process.platform !== "linux") return process.memoryUsage.rss();
  return Number(/VmHWM:\s*(\d+)/.exec(readFileSync("/proc/self/status", "utf8"))?.[1]) * 1024;
}
