import { standsFor } from "../history/origins.js";

/**
 * Puts the messages that `split` takes out of tool results after each run of those results, since the answers to
 * parallel calls may have nothing between them. `split` gives `undefined` for what is no tool result.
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
    waiting.push(...trailing.map((added) => standsFor(added, undefined)));
    return [standsFor(kept, message)];
  });
  return [...placed, ...waiting];
}
