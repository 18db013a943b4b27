import type { Id, Message } from "@toolpipe/core/jsonrpc";
import type { Unreadable } from "../wire/codec.js";
import type { Source } from "../wire/source.js";
import type { Failure } from "./failure.js";
import type { Upstream } from "./upstream.js";

/** One run of a server: a process, or a session with a remote one. It calls no handler before its opener has it. */
export type Link = Pick<Upstream, "send" | "pause" | "close"> & {
  /** For a link that keeps requests open: one has this answer, although the link may have seen none with its id. */
  noteAnswered?(response: Message): void;
};

export interface LinkHandlers {
  onMessage(source: Source, relatedId?: Id): void;
  onUnreadable(unreadable: Unreadable): void;
  /** One request will get no answer. */
  onFailure(id: Id, failure: Failure): void;
  /** While it is congested, messages had better wait outside it. */
  onCongestion(congested: boolean): void;
  /** Notifications may have been missed. */
  onGap(): void;
  /** It takes no more messages, though some requests have yet to learn how they fared. */
  onSessionEnd(cause: string): void;
  /** No request on it will get an answer any more. */
  onEnd(failure: Failure): void;
}

export type OpenLink = (handlers: LinkHandlers) => Link;
