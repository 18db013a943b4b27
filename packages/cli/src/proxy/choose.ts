import { type Middleware, type Pipeline, pipeline, type Store } from "@toolpipe/core";
import { loadResize } from "./resize.js";
import { USABLE } from "./usable.js";

/** A middleware that has been named. */
export interface Chosen {
  /** Whether it may keep something from the model, which a stored result then must not have either. */
  mayFilter: boolean;
  /** Gives it for one connection. */
  make(store: Store): Middleware | Pipeline;
}

/** Finds a named middleware, or else a plugin in one of `folders`. The proxy supplies the store and the resizer. */
export async function choose(name: string, options: object, folders: string[]): Promise<Chosen> {
  const own = Object.hasOwn(USABLE, name) ? await USABLE[name]?.() : undefined;
  const usable = own ?? (await (await import("./plugins.js")).loadPlugin(name, folders));
  const { resize, ...given } = options as Record<string, unknown>;
  const resizing = resize !== undefined && {
    resize: own ? (resize ? await loadResize() : undefined) : resize,
  };

  function make(store?: Store): Middleware | Pipeline {
    const stage = usable.make({
      ...usable.defaultsFor?.(given),
      ...given,
      ...resizing,
      ...(store && { store }),
    });
    // Among toolpipe's own, the order in `use` counts, so they are all of one phase. Two kinds are right in one place only.
    return own && stage.phase !== "observe" && stage.phase !== "conceal" ? pipeline([stage]) : stage;
  }
  // One with no store serves all sessions, so that a rate limit counts a user's calls in all of them.
  let shared: Middleware | Pipeline | undefined;
  return {
    mayFilter: !own || name === "redact",
    make: usable.options.store ? make : () => (shared ??= make()),
  };
}
