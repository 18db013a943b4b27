// The interface to the upstream: the server or servers behind the proxy. The hub, a shared server and the
// supervisor all implement it, so that they can be layered.

import type { Id, Message } from "@toolpipe/core/jsonrpc";
import type { Credentials } from "../auth/credentials.js";
import type { MessageSource } from "../wire/source.js";

/**
 * Receives a message from a server. `relatedId` is the id of the request on whose HTTP response stream it
 * arrived.
 */
export type OnMessage = (message: Message, source?: MessageSource, relatedId?: Id) => void;

/**
 * The servers' side of a connection. Every request that is sent to it gets a response, unless it is
 * cancelled.
 */
export interface Upstream {
  send(message: Message, source?: MessageSource): void;
  /**
   * Stops or resumes reading, for a host that reads slowly. A server that other hosts also use is still read.
   */
  pause(paused: boolean): void;
  /** Resolves when all of its processes and sessions have ended. */
  close(): Promise<void>;
}

export interface UpstreamHandlers {
  onMessage: OnMessage;
  /**
   * The server is gone for good. `statement` is a sentence that says why, and further requests get it as
   * their error.
   */
  onDown(statement: string): void;
  /** A new process or session has taken over, and may have different tools. */
  onRestart?(): void;
  /** A process or session has ended, and the state in its memory is lost. */
  onStateLost?(): void;
}

export type OpenUpstream = (handlers: UpstreamHandlers) => Upstream;

/** One configured server. This object is common to all connections, and each of them calls `open`. */
export interface UpstreamServer {
  name: string;
  isRemote: boolean;
  open: OpenUpstream;
  /** The server's latest state, as seen by any connection. `/readyz` reports it. */
  state: "starting" | "ready" | "restarting" | "down";
  /** Set for a remote server whose requests carry a token from an `authProvider`. */
  credentials?: Credentials;
  /** Stops what outlives the connections, which is the process or session of a shared server. */
  close?(): Promise<unknown>;
}
