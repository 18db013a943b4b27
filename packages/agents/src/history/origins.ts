// A hook may be given what toolpipe has made of a history: by the hook before it, or by version 7 of the AI SDK, which
// carries one step's messages over to the next. Compacting starts from the history itself.

const origins = new WeakMap<object, object | undefined>();

/** Another hook may have copied a message, to mark it for a provider's cache. Its content is then still the same array. */
function keyOf(message: object): object {
  return "content" in message && Array.isArray(message.content) ? message.content : message;
}

/** Notes that a message was made of another, or with `undefined` that it was added to carry media. */
export function standsFor<Message extends object>(made: Message, source: Message | undefined): Message {
  origins.set(keyOf(made), source && (origins.get(keyOf(source)) ?? source));
  return made;
}

/** The messages as they were before toolpipe's hooks. It is a shorter list if media had been moved. */
export function asStored<Message extends object>(messages: readonly Message[]): Message[] {
  return messages.flatMap((message) =>
    origins.has(keyOf(message)) ? ((origins.get(keyOf(message)) as Message | undefined) ?? []) : message,
  );
}
