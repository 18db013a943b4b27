import type { OpenUpstream, UpstreamHandlers } from "./upstream.js";

type Event = (handlers: UpstreamHandlers) => void;

/**
 * Opens an upstream now, so that a server starts while other work is done. The function that it gives is
 * for one use: it hands that upstream over, and then all that has happened to it meanwhile, in order.
 */
export function openAhead(open: OpenUpstream): OpenUpstream {
  const early: Event[] = [];
  let owner: UpstreamHandlers | undefined;
  const tell = (event: Event): void => void (owner ? event(owner) : early.push(event));
  const upstream = open({
    onMessage: (...received) => tell((to) => to.onMessage(...received)),
    onDown: (statement) => tell((to) => to.onDown(statement)),
  });
  return (handlers) => {
    // No upstream calls a handler before its opener has it.
    queueMicrotask(() => {
      for (const event of early.splice(0)) event(handlers);
      owner = handlers;
    });
    return upstream;
  };
}
