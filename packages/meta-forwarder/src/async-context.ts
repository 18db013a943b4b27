// The version of `#async-context` for bundles that are not built for Node, such as Cloudflare Workers. It
// looks for `AsyncLocalStorage` at run time, and still works, with a warning, if the runtime has none.

/**
 * The part of `AsyncLocalStorage` that this package uses: a value that follows the async work started under
 * `run`.
 */
export interface AsyncContext<T> {
  getStore(): T | undefined;
  run<Result>(value: T, work: () => Promise<Result>): Promise<Result>;
}

/** What `node:async_hooks` exports, and what some edge runtimes have as a global. */
interface AsyncHooks {
  AsyncLocalStorage?: new <T>() => AsyncContext<T>;
}

/** Creates an async context that looks for `AsyncLocalStorage` when `run` is first called. */
export function createAsyncContext<T>(): AsyncContext<T> {
  let context: AsyncContext<T> | undefined;
  return {
    getStore: () => context?.getStore(),
    async run(value, work) {
      if (!context) {
        // Concurrent calls each do this lookup and don't share one promise, since Cloudflare Workers tie a
        // promise to the request that created it.
        const Storage = await findAsyncLocalStorage();
        context ??= Storage ? new Storage<T>() : fallbackContext();
      }
      return context.run(value, work);
    },
  };
}

/**
 * Imports `node:async_hooks` dynamically, unless the class is a global. Cloudflare Workers have the module
 * only with a compatibility flag, so a static import would keep a Worker without that flag from loading. The
 * import is in a `try` because bundlers then leave it as it is if they can't resolve it.
 */
async function findAsyncLocalStorage(): Promise<AsyncHooks["AsyncLocalStorage"]> {
  try {
    return (
      (globalThis as AsyncHooks).AsyncLocalStorage ??
      (await import(/* webpackIgnore: true */ "node:async_hooks")).AsyncLocalStorage
    );
  } catch {
    return undefined;
  }
}

const NOT_FORWARDED =
  "toolpipe: metaForwarder can't carry _meta between a call and the calls made for it, as this runtime has no AsyncLocalStorage. " +
  'On Cloudflare Workers, add the compatibility flag "nodejs_als" or "nodejs_compat". ' +
  "Or use a client without metaForwarder, and pass _meta: forwardMeta(inboundMeta) yourself.";

/**
 * The fallback for a runtime without `AsyncLocalStorage`: it carries no value, and logs one warning. The
 * warning waits until `getStore` is called during a `run`, because a client alone, or a server that calls no
 * other server, loses nothing without async context.
 */
function fallbackContext<T>(): AsyncContext<T> {
  let running = 0;
  let hasWarned = false;
  return {
    getStore() {
      if (running > 0 && !hasWarned) {
        hasWarned = true;
        console.error(NOT_FORWARDED);
      }
      return undefined;
    },
    async run(_, work) {
      running++;
      try {
        return await work();
      } finally {
        running--;
      }
    },
  };
}
