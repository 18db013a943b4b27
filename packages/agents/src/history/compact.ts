// Compacts the messages of one request to a model, by replacing older tool results with notes.
// `compaction.ts` decides which results to replace, and `notes.ts` stores them.

import { storeFor } from "../reading/registry.js";
import { Compaction } from "./compaction.js";
import { type HistoryMessageFormat, textInFields } from "./format.js";
import { type CompactionContext, HistoryNotes } from "./notes.js";
import { originalMessages, recordOrigin } from "./origins.js";
import { ResultState } from "./result-state.js";

/**
 * Brings a request within its limits. It replays the history from the start, and repeats the compaction that
 * each earlier request needed. So a request begins with the same messages as the one before, which keeps the
 * provider's prompt cache valid, and no state has to be kept between requests.
 *
 * `isOver` says that the request still exceeds `maxTokens`.
 */
export async function compact<Message extends object>(
  given: Message[],
  format: HistoryMessageFormat<Message>,
  { settings, hasReadResult, warn }: CompactionContext,
): Promise<{ compacted: Message[]; isChanged: boolean; isOver: boolean }> {
  const messages = originalMessages(given);
  const notes = new HistoryNotes(await storeFor("history", settings.store), {
    settings,
    hasReadResult,
    warn,
  });
  const compaction = new Compaction(settings, notes, { ...format.limits, ...settings.limits });
  const states = new Map<number, ResultState[]>();
  let previous: string | undefined;
  for (const [index, message] of messages.entries()) {
    const author = format.authorOf(message);
    // The messages before a model's turn were one earlier request.
    if (author === "model" && previous !== "model") await compaction.endRequest();
    previous = author;
    if (author !== "tool") {
      const media = format.mediaOf(message).map((item, at) => notes.loadOf(message, at, item));
      compaction.addMessage(textInFields(format.textFieldsOf(message)), media);
    } else {
      const results = format.resultsIn(message).map((result) => new ResultState(result, notes, settings));
      states.set(index, results);
      for (const result of results) compaction.addResult(result);
    }
  }
  await compaction.endRequest();

  let isChanged = false;
  const compacted: Message[] = [];
  for (const [index, message] of messages.entries()) {
    const shown = await Promise.all(states.get(index)?.map((result) => result.shown()) ?? []);
    const isUnchanged = shown.every((each) => each === undefined);
    compacted.push(isUnchanged ? message : recordOrigin(format.withResults(message, shown), message));
    isChanged ||= !isUnchanged;
  }
  // If `mediaInUserMessages` has run before this, `originalMessages` has undone it, so it is applied again.
  const hadMovedMedia = messages.length < given.length;
  return {
    compacted: hadMovedMedia ? format.moveMedia(compacted) : compacted,
    isChanged,
    isOver: compaction.isOver,
  };
}
