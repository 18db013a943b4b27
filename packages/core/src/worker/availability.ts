// Detects whether worker threads can be used here, which depends on the runtime, its permissions and
// bundling.

import { tryOr } from "../basics/try-or.js";

interface RuntimeGlobals {
  process?: {
    versions?: { deno?: string; bun?: string };
    getBuiltinModule?(name: "node:fs"): { existsSync(path: URL): boolean };
    /** Node has this under `--permission`. */
    permission?: { has(scope: "worker"): boolean };
  };
  navigator?: { userAgent?: string };
  Deno?: {
    build: { standalone?: boolean };
    permissions: { querySync(permission: { name: string }): { state: string } };
  };
}

const runtime = globalThis as RuntimeGlobals;

/**
 * Whether each worker thread needs its own process. That is so on Deno and Bun, which can't terminate a busy
 * thread.
 */
export function needsOwnProcess(): boolean {
  const { deno, bun } = runtime.process?.versions ?? {};
  return (deno ?? bun) !== undefined;
}

/**
 * Why no worker thread can run `module`, as a clause that can follow "because"; `undefined` if one can.
 * `base` is the caller's `import.meta.url`. It doesn't load `node:worker_threads`, so it is cheap enough to
 * call at start-up.
 */
export function whyNoWorkers(module: string, base: string): string | undefined {
  const { process, navigator, Deno } = runtime;
  // With `nodejs_compat`, Cloudflare Workers have a `node:worker_threads` whose `Worker` only throws.
  if (!process?.getBuiltinModule || navigator?.userAgent === "Cloudflare-Workers")
    return "this runtime has no worker threads";
  if (Deno) {
    if (Deno.build.standalone) return "a compiled Deno program can't start a worker's process";
    const lacking = ["read", "env", "run"].filter(
      (name) => Deno.permissions.querySync({ name }).state !== "granted",
    );
    if (lacking.length > 0)
      return `Deno was started without ${lacking.map((name) => `--allow-${name}`).join(" ")}`;
  } else if (process.permission?.has("worker") === false) return "Node was started without --allow-worker";

  // A bundle lacks the files that were beside its sources, and may have no `import.meta.url`.
  const url = URL.canParse(module, base) && new URL(module, base);
  // A module that is not a file is assumed to exist, but a child process can be started only from a file.
  const isThere =
    url &&
    (url.protocol === "file:"
      ? tryOr(() => process.getBuiltinModule?.("node:fs").existsSync(url), false)
      : !needsOwnProcess());
  return isThere ? undefined : "its worker's module is not in this bundle";
}
