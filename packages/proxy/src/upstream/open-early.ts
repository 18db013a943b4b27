import type { OpenUpstream, UpstreamHandlers } from "./upstream.js";

type HandlerCall = (handlers: UpstreamHandlers) => void;

/**
 * Opens an upstream (the proxy's side towards its servers) at once, so that the servers start while the
 * pipeline is still loading. The returned function may be called once. It hands over that upstream, and then
 * delivers in order the events that occurred meanwhile.
 */
export function openEarly(open: OpenUpstream): OpenUpstream {
  const early: HandlerCall[] = [];
  let owner: UpstreamHandlers | undefined;
  const dispatch = (event: HandlerCall): void => void (owner ? event(owner) : early.push(event));
  const upstream = open({
    onMessage: (...received) => dispatch((to) => to.onMessage(...received)),
    onDown: (statement) => dispatch((to) => to.onDown(statement)),
  });
  return (handlers) => {
    // The events are deferred, because an upstream must not call a handler before `open` has returned.
    queueMicrotask(() => {
      for (const event of early.splice(0)) event(handlers);
      owner = handlers;
    });
    return upstream;
  };
}
