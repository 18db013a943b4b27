// Loads one middleware that `use` (the list in a config, the settings or `--use`) names, with its options.

import { type Middleware, type Pipeline, pipeline, type Store } from "@toolpipe/core";
import { BUILT_IN_MIDDLEWARE } from "./built-in-middleware.js";
import { loadResize } from "./resize.js";

/** A middleware that `use` names, loaded and ready to be instantiated. */
export interface LoadedMiddleware {
  /**
   * Whether it may remove content from a result, as `redact` and any plugin may. The proxy must then not
   * serve results that another proxy has stored with that content in them.
   */
  mayHideContent: boolean;
  /**
   * Returns the middleware for a connection: a new instance if it takes the store, and otherwise a shared
   * one.
   */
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
  // For a built-in, `resize: true` becomes the proxy's resizer. A plugin gets its `resize` option unchanged.
  const resizeOption = resize !== undefined && {
    resize: builtIn ? (resize ? await loadResize() : undefined) : resize,
  };

  function make(store?: Store): Middleware | Pipeline {
    const stage = factory.make({
      ...factory.defaultsFor?.(given),
      ...given,
      ...resizeOption,
      ...(store && { store }),
    });
    // Stages are later sorted by their phase. A pipeline has the default phase, so wrapping each built-in in
    // one keeps the order of `use`. Logging ("observe") has to be outermost and `redact` ("conceal") far
    // inside, so those keep their phase.
    return builtIn && stage.phase !== "observe" && stage.phase !== "conceal" ? pipeline([stage]) : stage;
  }
  // A middleware that takes no store is shared by all sessions, so that a rate limit counts a user's calls
  // across them.
  let shared: Middleware | Pipeline | undefined;
  return {
    mayHideContent: !builtIn || name === "redact",
    make: factory.options.store ? make : () => (shared ??= make()),
  };
}
