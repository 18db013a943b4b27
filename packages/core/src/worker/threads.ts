// Node's modules are asked for, not imported, so that a bundle for another runtime still builds and loads.

export interface Thread {
  postMessage(message: unknown): void;
  on(event: "message" | "error" | "exit", listener: (value: unknown) => void): void;
  unref(): void;
  terminate(): Promise<number>;
}

/** The part of `node:worker_threads` that is used here. */
interface Threads {
  Worker: new (module: URL, options: object) => Thread;
  parentPort: Pick<Thread, "on" | "postMessage"> | null;
}

interface NodeProcess {
  getBuiltinModule?(name: "node:worker_threads"): Threads | undefined;
  getBuiltinModule?(name: "node:fs"): { existsSync(path: URL): boolean } | undefined;
  memoryUsage: { rss(): number };
}

const { process } = globalThis as { process?: NodeProcess };

/** `undefined` where the runtime has no worker threads. */
export const threads = process?.getBuiltinModule?.("node:worker_threads");

export function residentBytes(): number {
  return process?.memoryUsage.rss() ?? 0;
}

/** Whether a module can be found. A bundle has none of the files that were beside its sources, and may have no address. */
export function isThere(module: string, base: string): boolean {
  const url = URL.canParse(module, base) && new URL(module, base);
  return !!url && (url.protocol !== "file:" || !!process?.getBuiltinModule?.("node:fs")?.existsSync(url));
}
