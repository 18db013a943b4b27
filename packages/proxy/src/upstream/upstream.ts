import type { Id, Message } from "@toolpipe/core/jsonrpc";
import type { Credentials } from "../auth/credentials.js";
import type { Source } from "../wire/source.js";

/** `relatedId` is that of the request on whose HTTP stream the message came. */
export type OnMessage = (message: Message, source?: Source, relatedId?: Id) => void;

/** The servers' side of a connection. Every request that it is sent gets an answer, unless it is cancelled. */
export interface Upstream {
  send(message: Message, source?: Source): void;
  /** Stops or restarts reading, for a host that is slow. A server that others use too is read on. */
  pause(paused: boolean): void;
  /** Resolves when nothing of it is left running. */
  close(): Promise<void>;
}

export interface UpstreamHandlers {
  onMessage: OnMessage;
  /** The server has gone for good, as the statement says. Further requests get errors that say the same. */
  onDown(statement: string): void;
  /** Another process or session has taken over, which may have other tools. */
  onRestart?(): void;
  /** A process or session has ended, and what it had in memory with it. */
  onStateLost?(): void;
}

export type OpenUpstream = (handlers: UpstreamHandlers) => Upstream;

/** One of the proxy's servers, for all its connections. */
export interface Server {
  name: string;
  isRemote: boolean;
  open: OpenUpstream;
  /** What was last seen of it, by any connection. */
  state: "starting" | "ready" | "restarting" | "down";
  /** Set if its requests carry a token. */
  credentials?: Credentials;
  /** Ends what outlives the connections. */
  close?(): Promise<unknown>;
}
