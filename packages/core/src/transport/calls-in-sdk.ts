// A pipeline in `wrapHandler` sees a result before a pipeline that is attached to the server, so it could
// store secrets that the attached one would remove. To prevent that, it has to find the attached pipeline's
// redacting stages. The SDK between them passes on only the request id and session id, so attached pipelines
// register their running calls here under those.

import type { Tool, ToolCall } from "../contract/mcp.js";
import type { Stage } from "../engine/stage.js";

/** A call that an attached pipeline has handed to its server's SDK. */
export interface CallInSdk {
  call: ToolCall;
  /** The redacting stages that the call's result will pass. */
  concealing: readonly Stage[];
  tool(): Promise<Tool | undefined>;
}

/**
 * The running calls, by session id and request id. It is `undefined` until `wrapHandler` is used with a stage
 * that stores, so that other programs pay nothing.
 */
let calls: Map<string, Set<CallInSdk>> | undefined;

const callKeyOf = (sessionId: unknown, requestId: unknown): string => `${sessionId} ${requestId}`;

export function watchCallsInSdk(): void {
  calls ??= new Map();
}

export const areCallsInSdkWatched = (): boolean => !!calls;

/** Registers a running call. Returns the function that unregisters it. */
export function registerCallInSdk(sessionId: unknown, requestId: unknown, call: CallInSdk): () => void {
  const key = callKeyOf(sessionId, requestId);
  const same = calls?.get(key) ?? new Set();
  calls?.set(key, same.add(call));
  return () => {
    if (same.delete(call) && same.size === 0) calls?.delete(key);
  };
}

/**
 * The running calls with these ids. There are several if connections without a session use the same id at
 * once, or if several pipelines are attached.
 */
export function callsInSdk(sessionId: unknown, requestId: unknown): CallInSdk[] {
  return [...(calls?.get(callKeyOf(sessionId, requestId)) ?? [])];
}

/**
 * For a framework whose tool context has no request id: the running calls of the named tool, or all running
 * calls if none has that name.
 */
export function callsInSdkOf(name: string): CallInSdk[] {
  const all = [...(calls?.values() ?? [])].flatMap((same) => [...same]);
  const named = all.filter(({ call }) => call.name === name);
  return named.length > 0 ? named : all;
}
