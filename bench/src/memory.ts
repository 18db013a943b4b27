import { readFileSync, writeFileSync } from "node:fs";
import { GCProfiler, getHeapStatistics } from "node:v8";

// Linux keeps a process's peak of resident memory, and can reset it. Elsewhere the present size has to do.

/** Starts a new peak, and gives the present size in bytes. */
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
 * Gives a function for how far the heap and its buffers have risen since, at the most, in bytes. Unlike the resident
 * set, this shows a rise of a few megabytes in a process that has memory to spare.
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
