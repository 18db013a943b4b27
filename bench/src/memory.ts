// Measures the memory of this process and of others.

import { readFileSync, writeFileSync } from "node:fs";
import { GCProfiler, getHeapStatistics } from "node:v8";

// Linux records a process's peak resident memory, and can reset that peak. On other systems the current size
// is used.

/** Resets the peak, and returns the current resident memory in bytes. */
export function resetPeak(): number {
  globalThis.gc?.();
  globalThis.gc?.();
  if (process.platform === "linux") writeFileSync("/proc/self/clear_refs", "5");
  return process.memoryUsage.rss();
}

function statusOf(pid: number | undefined, field: string): number {
  return Number(
    new RegExp(`${field}:\\s*(\\d+)`).exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1] ?? 0,
  );
}

/** The resident memory of a process on Linux. */
export function residentKiB(pid: number | undefined): number {
  return statusOf(pid, "VmRSS");
}

/** The most resident memory that a process on Linux has had. */
export function peakKiB(pid: number | undefined): number {
  return statusOf(pid, "VmHWM");
}

export function peakMemory(): number {
  return process.platform === "linux" ? peakKiB(process.pid) * 1024 : process.memoryUsage.rss();
}

/**
 * Returns a function that reports the largest growth of the heap and its buffers since this call, in bytes.
 * Unlike resident memory, this shows a growth of a few megabytes in a process that has memory to spare.
 */
export function watchHeap(): () => number {
  globalThis.gc?.();
  globalThis.gc?.();
  const inUse = (): number => getHeapStatistics().used_heap_size + getHeapStatistics().external_memory;
  const before = inUse();
  const profiler = new GCProfiler();
  profiler.start();
  return () => {
    const peaks = profiler
      .stop()
      .statistics.map(
        ({ beforeGC: { heapStatistics } }) => heapStatistics.usedHeapSize + heapStatistics.externalMemory,
      );
    return Math.max(inUse(), ...peaks) - before;
  };
}
