// A hook of Node's module loader. A config module may lie in a folder with no packages, as it does after a global
// install, and then gets those that the command has.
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
