// This folder has each framework's `mediaInUserMessages` and `compactHistory`, which rewrite a request so
// that the provider doesn't drop a tool's media or refuse the request for its size. This file places the user
// messages that carry the media.

import { recordOrigin } from "../history/origins.js";

/**
 * Splits tool results, and puts the messages that were split off after each run of consecutive results:
 * providers allow nothing between the results of parallel calls. `split` returns `undefined` for a message
 * that isn't a tool result.
 */
export function withTrailing<Message extends object>(
  messages: readonly Message[],
  split: (message: Message) => [kept: Message, ...trailing: Message[]] | undefined,
): Message[] {
  const waiting: Message[] = [];
  const placed = messages.flatMap((message) => {
    const pieces = split(message);
    if (!pieces) return [...waiting.splice(0), message];
    const [kept, ...trailing] = pieces;
    if (trailing.length === 0) return [message];
    waiting.push(...trailing.map((added) => recordOrigin(added, undefined)));
    return [recordOrigin(kept, message)];
  });
  return [...placed, ...waiting];
}
