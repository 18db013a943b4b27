// The interface between the supervisor and a transport to a server. `ChildProcessLink` and `RemoteLink`
// implement it.

import type { Id, Message } from "@toolpipe/core/jsonrpc";
import type { UnreadableMessage } from "../wire/codec.js";
import type { MessageSource } from "../wire/source.js";
import type { UpstreamFailure } from "./failure.js";
import type { Upstream } from "./upstream.js";

/**
 * The connection to one run of a server: one process, or one session with a remote server. It calls no
 * handler before `OpenLink` has returned it.
 */
export type ServerLink = Pick<Upstream, "send" | "pause" | "close"> & {
  /**
   * Tells a link that tracks pending requests that one of them has ended with this response. The link may not
   * have seen a response with that id itself.
   */
  noteResponse?(response: Message): void;
};

export interface LinkHandlers {
  /** `relatedId` is the id of the request on whose HTTP response stream the message arrived. */
  onMessage(source: MessageSource, relatedId?: Id): void;
  onUnreadable(unreadable: UnreadableMessage): void;
  /** One request will get no response. */
  onFailure(id: Id, failure: UpstreamFailure): void;
  /** While the link is congested, further messages should be queued outside it. */
  onCongestion(congested: boolean): void;
  /** Notifications from the server may have been missed, because their stream was interrupted. */
  onGap(): void;
  /**
   * The link accepts no more messages, although some pending requests may still get a response or a failure.
   */
  onSessionEnd(cause: string): void;
  /** The link has ended, and none of its pending requests will get a response. */
  onEnd(failure: UpstreamFailure): void;
}

export type OpenLink = (handlers: LinkHandlers) => ServerLink;
