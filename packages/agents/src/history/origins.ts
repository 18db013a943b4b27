// Remembers which original message each of toolpipe's rewritten messages came from. Compaction has to start
// from the original history, but it may be given rewritten messages: by `mediaInUserMessages` running before
// it, or by version 7 of the AI SDK, which carries one step's messages over to the next.

const origins = new WeakMap<object, object | undefined>();

/**
 * The object that identifies a message. Another hook may have copied the message to mark it for a provider's
 * cache, but the copy still has the same content array.
 */
function keyOf(message: object): object {
  return "content" in message && Array.isArray(message.content) ? message.content : message;
}

/**
 * Records that `made` was derived from `source`, and returns `made`. With no `source`, it was added to carry
 * media.
 */
export function recordOrigin<Message extends object>(made: Message, source: Message | undefined): Message {
  origins.set(keyOf(made), source && (origins.get(keyOf(source)) ?? source));
  return made;
}

/**
 * The messages as they were before toolpipe's hooks. Messages that were added to carry media are left out.
 */
export function originalMessages<Message extends object>(messages: readonly Message[]): Message[] {
  return messages.flatMap((message) =>
    origins.has(keyOf(message)) ? ((origins.get(keyOf(message)) as Message | undefined) ?? []) : message,
  );
}
