import { type Middleware, type Pipeline, pipeline, type Store } from "@toolpipe/core";
import { BUILT_IN_MIDDLEWARE } from "./built-in-middleware.js";
import { loadResize } from "./resize.js";

/** A middleware that `use` names, loaded and ready to be instantiated. */
export interface LoadedMiddleware {
  /**
   * Whether it may hide something from the model, as `redact` and any plugin may. Stored results must not
   * reveal that either.
   */
  mayFilter: boolean;
  /** Returns the middleware for one connection. */
  make(store: Store): Middleware | Pipeline;
}

/**
 * Loads the built-in middleware of this name, or else a plugin from one of `folders`. A file can't hold a
 * store or an image resizer, so those two options are supplied here.
 */
export async function loadMiddleware(
  name: string,
  options: object,
  folders: string[],
): Promise<LoadedMiddleware> {
  const builtIn = Object.hasOwn(BUILT_IN_MIDDLEWARE, name) ? await BUILT_IN_MIDDLEWARE[name]?.() : undefined;
  const factory = builtIn ?? (await (await import("./plugins.js")).loadPlugin(name, folders));
  const { resize, ...given } = options as Record<string, unknown>;
  const resizing = resize !== undefined && {
    resize: builtIn ? (resize ? await loadResize() : undefined) : resize,
  };

  function make(store?: Store): Middleware | Pipeline {
    const stage = factory.make({
      ...factory.defaultsFor?.(given),
      ...given,
      ...resizing,
      ...(store && { store }),
    });
    // Wrapping a built-in in a pipeline gives it the default phase, so that sorting by phase keeps the order
    // of `use`. Those of the phases `observe` and `conceal` work in only one position, and keep their phase.
    return builtIn && stage.phase !== "observe" && stage.phase !== "conceal" ? pipeline([stage]) : stage;
  }
  // A middleware that takes no store is shared by all sessions, so that a rate limit counts a user's calls
  // across them.
  let shared: Middleware | Pipeline | undefined;
  return {
    mayFilter: !builtIn || name === "redact",
    make: factory.options.store ? make : () => (shared ??= make()),
  };
}
