// Adapts the context that SDK v1 or v2 passes to a tool's callback, for `wrapHandler`. Through it, stages
// send the caller progress and questions without access to the transport.

import { ignore, MAX_DELAY_MS, orElse } from "../basics/async.js";
import type { AuthInfo, Meta, Notification } from "../contract/mcp.js";
import { CallProgress } from "../engine/call-progress.js";
import type { CallerChannel } from "../engine/channel.js";
import type { Fields } from "../protocol/jsonrpc.js";
import type { SdkHttpRequest } from "./extra.js";

/** The `mcpReq` member of SDK v2's context. SDK v1 has `signal` and `_meta` on the context itself. */
export interface SdkRequest {
  id?: string | number;
  signal?: AbortSignal;
  _meta?: Meta;
  /** SDK v2's name for the protocol's own `_meta` keys, which describe the sender. */
  envelope?: Meta;
  inputResponses?: unknown;
  requestState?(): unknown;
  notify?(notification: Notification): Promise<void>;
}

/** The last argument of a tool callback: `extra` in SDK v1, `ctx` in v2. */
export interface SdkContext extends Pick<SdkRequest, "signal" | "_meta"> {
  authInfo?: AuthInfo;
  sessionId?: string;
  requestId?: string | number;
  requestInfo?: SdkHttpRequest;
  sendNotification?(notification: Notification): Promise<void>;
  sendRequest?(request: Fields, resultSchema: unknown, options: Fields): Promise<Fields>;
  mcpReq?: SdkRequest;
  http?: { authInfo?: AuthInfo; req?: SdkHttpRequest };
}

export function isSdkContext(value: unknown): boolean {
  const context = value as SdkContext | undefined;
  return (context?.mcpReq ?? context)?.signal instanceof AbortSignal;
}

/**
 * Copies a context with some fields of the request replaced, in the place where its SDK version keeps them.
 */
export function withRequest(context: SdkContext | undefined, fields: SdkRequest): SdkContext {
  return context?.mcpReq
    ? { ...context, mcpReq: { ...context.mcpReq, ...fields } }
    : { ...context, ...fields };
}

/**
 * SDK v1 requires a Zod schema for a request's result. Core has no Zod and validates the result itself, so
 * this fake schema accepts anything.
 */
const ANY_RESULT = { safeParse: (data: unknown) => ({ success: true, data }) };

type Send = (notification: Notification) => Promise<void>;

const senderOf = (context: SdkContext | undefined): Send | undefined =>
  context?.mcpReq?.notify ?? context?.sendNotification;

/** The channel to the caller; `undefined` for a framework's own context, which can't send notifications. */
export function channelOf(context: SdkContext | undefined): CallerChannel | undefined {
  const { mcpReq, sendRequest, requestInfo } = context ?? {};
  const send = senderOf(context);
  if (!send) return undefined;
  const progress = new CallProgress();
  return {
    sdk: mcpReq ? "v2" : "v1",
    progressToken: (mcpReq ?? context)?._meta?.progressToken,
    progress,
    mayDropRequests: !!requestInfo,
    request: async (method, params, signal) =>
      (await sendRequest?.({ method, params }, ANY_RESULT, { signal, timeout: MAX_DELAY_MS })) ?? {},
    notify: (make) =>
      void orElse(async () => {
        progress.hasStageReported = true;
        const notification = await make();
        if (notification) await send(progress.increasing(notification));
      }, ignore),
  };
}

/**
 * Copies a context so that the tool's own progress shares a counter with that of the stages, and the values
 * keep increasing.
 */
export function withSharedProgress(context: SdkContext | undefined, { progress }: CallerChannel): SdkContext {
  const send = senderOf(context) as Send;
  const notify: Send = (notification) => {
    if (notification.method !== "notifications/progress") return send(notification);
    progress.recordFromTool(notification.params);
    return send(progress.increasing(notification));
  };
  return context?.mcpReq ? withRequest(context, { notify }) : { ...context, sendNotification: notify };
}
