import { isPromise, rejectOnThrow } from "../basics/async.js";
import { LAYER } from "../contract/marks.js";
import type { Awaitable } from "../contract/middleware.js";
import { withConcealingOf } from "../engine/conceal.js";
import type { Stage } from "../engine/stage.js";
import { isRequest, type Message } from "../protocol/jsonrpc.js";
import { PipelineConnection, type SharedPipelineState, type UsedTransportMembers } from "./connection.js";
import type { Deliver, SdkMessageExtra } from "./extra.js";
import { Relay } from "./relay.js";
import { captureScopeCheck } from "./scopes.js";

/** A transport of either SDK. */
export interface Transport {
  start(): Promise<void>;
  send(message: never, options?: never): Promise<void>;
  close(): Promise<void>;
}

/**
 * One of the pipelines that wrap a transport. `given` has its stages as the user listed them. `outer` links
 * to the pipeline that sees a result after this one, which depends on whether the transport is a server's or
 * a client's.
 */
interface PipelineLayer {
  given: readonly Stage[];
  outer: { server: PipelineLayer | undefined; client?: PipelineLayer };
}

function stagesOutside(layer: PipelineLayer, side: PipelineConnection["side"]): Stage[] {
  const next = layer.outer[side];
  return next ? [...stagesOutside(next, side), ...next.given] : [];
}

/**
 * Puts the stages between a transport and its SDK. It returns a `Proxy`, because the SDKs inspect a
 * transport's class, and members that are not part of the interface.
 */
export function wrapTransport<T extends Transport>(
  transport: T,
  shared: SharedPipelineState,
  given: readonly Stage[],
): T {
  if (typeof transport?.send !== "function") {
    throw new TypeError("wrapTransport takes an MCP transport; for a server or client, use attach");
  }
  if (shared.stages.length === 0) return transport;
  captureScopeCheck(transport);
  const wire = transport as unknown as UsedTransportMembers;
  const toSdk: Deliver = (message, extra) => overrides.onmessage?.(message, extra);
  const onError = (error: unknown): void => wire.onerror?.(error);
  let relay: Relay | undefined;
  let closedHere = false;
  // A server's results travel towards the wire, and a client's towards the SDK. So the pipeline that wrapped
  // the transport first is the outer one on a server, and the inner one on a client.
  const layer: PipelineLayer = {
    given,
    outer: { server: (transport as { [LAYER]?: PipelineLayer })[LAYER] },
  };
  if (layer.outer.server) layer.outer.server.outer.client = layer;

  function open(side: PipelineConnection["side"]): Relay {
    const outer = stagesOutside(layer, side);
    // An outer pipeline's redacting stages are repeated in this one, so that it stores no secret.
    const repeatsOuter = outer.length > 0 && given.some(({ middleware }) => middleware.stores);
    const stages = repeatsOuter ? withConcealingOf(outer, given) : shared.stages;
    const concealing = [...outer, ...given].filter(({ middleware }) => middleware.conceal);
    return new Relay(new PipelineConnection({ ...shared, stages, concealing }, side, wire, toSdk));
  }

  /**
   * Routes a message. `origin` is `"client"` if it comes from the SDK and `"server"` if it comes from the
   * wire: the side that the pipeline is on if this message is from the caller. The first request other than a
   * ping decides the side.
   */
  function route(
    origin: PipelineConnection["side"],
    message: Message,
    extra: SdkMessageExtra | undefined,
  ): Awaitable<void> {
    if (!relay && isRequest(message) && message.method !== "ping") relay = open(origin);
    // A server may log before any request has come. Only a log message from our own SDK decides the side, or
    // the remote end could choose it.
    else if (origin === "client" && message.method === "notifications/message") relay ??= open("server");
    if (!relay) return origin === "client" ? wire.send(message, extra) : toSdk(message, extra);
    return relay.connection.side === origin
      ? relay.fromCaller(message, extra)
      : relay.fromCallee(message, extra);
  }

  /** The members that the SDK gets in place of the transport's own. */
  const overrides: UsedTransportMembers = {
    onmessage: wire.onmessage,
    onclose: wire.onclose,
    send: (message, options) => Promise.resolve(rejectOnThrow(() => route("client", message, options))),
    close() {
      closedHere = true;
      return wire.close();
    },
  };

  function onmessage(message: Message, extra?: SdkMessageExtra): void {
    // The SDK's listener may return anything, so only a promise gets an error handler.
    const routed = route("server", message, extra);
    if (isPromise(routed)) routed.then(undefined, onError);
  }

  wire.onclose = () => {
    // Results that a server sent before it disconnected still have to reach the client.
    const draining = relay?.close({ drain: relay.connection.side === "client" && !closedHere });
    const finish = (): void => {
      relay = undefined;
      closedHere = false;
      overrides.onclose?.();
    };
    if (draining) draining.then(finish).catch(onError);
    else finish();
  };
  if (wire.onmessage) wire.onmessage = onmessage;

  return new Proxy(transport, {
    get(target, key) {
      if (key === LAYER) return layer;
      if (Object.hasOwn(overrides, key)) return Reflect.get(overrides, key);
      const value = Reflect.get(target, key);
      // Methods are bound for transports with private fields, which a proxy doesn't have. `onerror` is not a
      // method, but the SDK's own listener.
      const isMethod = typeof value === "function" && key !== "constructor" && key !== "onerror";
      return isMethod ? value.bind(target) : value;
    },
    set(target, key, value) {
      // Some transports queue messages until they have a listener, so ours is set only when the SDK sets its
      // own.
      if (key === "onmessage") wire.onmessage = value && onmessage;
      return Reflect.set(Object.hasOwn(overrides, key) ? overrides : target, key, value);
    },
  });
}
