import type { Target } from "../target.js";
import { Child } from "./child.js";
import type { OpenUpstream } from "./upstream.js";

/** Loads what these servers need, and no more. */
export async function upstreamFor(targets: Target[], maxBytes: number): Promise<OpenUpstream> {
  const [target] = targets;
  if (!target || targets.length > 1) {
    const { Hub } = await import("../hub/hub.js");
    const members = await Promise.all(
      targets.map(async (each) => ({ name: each.name, open: await upstreamFor([each], maxBytes) })),
    );
    return (handlers) => new Hub(members, handlers);
  }
  if ("command" in target) return (handlers) => new Child(target, maxBytes, handlers);
  const { Remote } = await import("./remote.js");
  return (handlers) => new Remote(target, maxBytes, handlers);
}
