import {
  type Context,
  isComplete,
  type Meta,
  type Middleware,
  type Outcome,
  type ToolCall,
  type ToolResult,
} from "@toolpipe/core";
import { concealed, explain, isRecord } from "@toolpipe/core/kit";
import { createAsyncContext } from "#async-context";
import { type MetaForwarderOptions, readPolicy } from "./policy.js";

/** Joins a call that is being served to the calls made for it. */
interface Link {
  /** Cleared when the call ends: timers and sockets made during it keep its async context for ever. */
  open: boolean;
  request: Meta | undefined;
  results?: Meta;
}

/** Shared by all instances, since a server and its clients seldom have the same one. */
const serving = createAsyncContext<Link | undefined>();

const REASON = "_meta is carried across the hop, less the keys that are denied";

/**
 * Carries `_meta` across hops. Attach it to a server and to the clients that its handlers use: the request's
 * trace keys go onto the calls made for it, and their results' `_meta` onto its result. Nearer values win.
 *
 * @example
 * const pipe = pipeline([metaForwarder({ request: ["traceparent", "com.example/*"] })]);
 * pipe.attach(server);
 * pipe.attach(backendClient);
 */
export function metaForwarder(options: MetaForwarderOptions = {}): Middleware {
  const policy = readPolicy("metaForwarder", options);

  /** Puts `farther` beneath a message's own `_meta`, and strips what is denied. */
  function withMeta<T extends { _meta?: Meta }>(message: T, farther?: Meta): T {
    const near = message._meta;
    if (near !== undefined && !isRecord(near)) return message;
    const adds = farther && Object.keys(farther).some((key) => !near || !Object.hasOwn(near, key));
    const merged = adds ? { ...farther, ...near } : near;
    const _meta = merged && policy.strip(merged);
    return _meta === near ? message : { ...message, _meta };
  }

  /** A result with no `_meta` at all was rebuilt by a stage that didn't think of it. */
  function restore(result: ToolResult, context: Context): ToolResult {
    if (!isRecord(result)) return result;
    const lost = result._meta === undefined ? context.original?._meta : undefined;
    const restored = withMeta(result, isRecord(lost) ? lost : undefined);
    if (restored !== result) explain(context, REASON);
    return restored;
  }

  return {
    name: "metaForwarder",
    phase: "restore",
    result: restore,
    async callTool(received, next, context): Promise<Outcome> {
      // With no transport there is no side, and a call may be both made for another and served here.
      const outer = context.side === "server" ? undefined : serving.getStore();
      const call: ToolCall = withMeta(received, outer?.open ? policy.request(outer.request) : undefined);
      const link: Link | undefined =
        context.side === "client" ? undefined : { open: true, request: policy.request(call._meta) };
      let outcome: Outcome;
      try {
        outcome = await (link || outer ? serving.run(link, () => next(call)) : next(call));
      } finally {
        if (link) link.open = false;
      }
      if (!isRecord(outcome)) return outcome;
      if (!isComplete(outcome)) return withMeta(outcome);

      const result = withMeta(
        restore(outcome, context),
        policy.result(link?.results && concealed(context, link.results)),
      );
      if (result !== outcome) explain(context, REASON);
      const crossing = outer?.open ? policy.result(result._meta) : undefined;
      if (outer && crossing) outer.results = { ...outer.results, ...crossing };
      return result;
    },
  };
}
