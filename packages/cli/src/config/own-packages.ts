// A resolve hook for Node's module loader, registered before a config module or a plugin file is imported.
// Such a file may be in a folder with no node_modules, as after a global install. If it can't resolve
// `@toolpipe/…` by itself, it gets the copy that the command uses.
import type { ResolveHook } from "node:module";

export const resolve: ResolveHook = async (specifier, context, next) => {
  try {
    return await next(specifier, context);
  } catch (error) {
    if (!specifier.startsWith("@toolpipe/")) throw error;
    return Promise.resolve(next(specifier, { ...context, parentURL: import.meta.url })).catch(() =>
      Promise.reject(error),
    );
  }
};
