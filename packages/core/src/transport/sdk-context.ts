// What the SDKs hand a tool's callback beside its arguments, and the way back to the caller through that.

import { ignore, MAX_DELAY_MS, orElse } from "../basics/async.js";
import type { AuthInfo, Meta, Notification } from "../contract/mcp.js";
import { CallProgress } from "../engine/call-progress.js";
import type { CallerChannel } from "../engine/channel.js";
import type { Fields } from "../protocol/jsonrpc.js";
import type { HttpRequest } from "./extra.js";

/** What version 2 has under `mcpReq`. Version 1 has its signal and `_meta` at the top. */
export interface SdkRequest {
  id?: string | number;
  signal?: AbortSignal;
  _meta?: Meta;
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
  requestInfo?: HttpRequest;
  sendNotification?(notification: Notification): Promise<void>;
  sendRequest?(request: Fields, resultSchema: unknown, options: Fields): Promise<Fields>;
  mcpReq?: SdkRequest;
  http?: { authInfo?: AuthInfo; req?: HttpRequest };
}

export function isSdkContext(value: unknown): boolean {
  const context = value as SdkContext | undefined;
  return (context?.mcpReq ?? context)?.signal instanceof AbortSignal;
}

export function withRequest(context: SdkContext | undefined, fields: SdkRequest): SdkContext {
  return context?.mcpReq
    ? { ...context, mcpReq: { ...context.mcpReq, ...fields } }
    : { ...context, ...fields };
}

/** Version 1 wants a Zod schema for a request's result. The engine checks the answer itself, and core has no Zod. */
const ANY_RESULT = { safeParse: (data: unknown) => ({ success: true, data }) };

type Send = (notification: Notification) => Promise<void>;

const senderOf = (context: SdkContext | undefined): Send | undefined =>
  context?.mcpReq?.notify ?? context?.sendNotification;

/** `undefined` for a framework's own context, which has no way back. */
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
        progress.isShared = true;
        const notification = await make();
        if (notification) await send(progress.increasing(notification));
      }, ignore),
  };
}

/** The context for a tool whose own progress has to keep in step with that of the stages. */
export function withSharedProgress(context: SdkContext | undefined, { progress }: CallerChannel): SdkContext {
  const send = senderOf(context) as Send;
  const notify: Send = (notification) => {
    if (notification.method !== "notifications/progress") return send(notification);
    progress.noteTool(notification.params);
    return send(progress.increasing(notification));
  };
  return context?.mcpReq ? withRequest(context, { notify }) : { ...context, sendNotification: notify };
}
