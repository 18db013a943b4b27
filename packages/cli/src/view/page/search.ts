// The search through all calls.
import type { CallDetails, CallSummary } from "./data.js";
import { dataIn } from "./dom.js";
import { sidesOf } from "./find.js";
import { textsOf } from "./matches.js";

/** For each call that has a match, the text from a little before the first one. */
export type Hits = Map<number, string>;

/** How long the search works before the page may answer a key. */
const SLICE_MS = 12;
const SNIPPET = { before: 14, length: 200 };

/** Gives `undefined` if the search was aborted. */
export async function searchCalls(
  calls: CallSummary[],
  pattern: RegExp,
  signal: AbortSignal,
): Promise<Hits | undefined> {
  const hits: Hits = new Map();
  let pauseAt = performance.now() + SLICE_MS;
  for (const [index, call] of calls.entries()) {
    if (performance.now() > pauseAt) {
      await nextTask();
      if (signal.aborted) return undefined;
      pauseAt = performance.now() + SLICE_MS;
    }
    const details = dataIn<CallDetails>(`call-${index}`);
    const texts = sidesOf(details).flatMap(({ parts }) =>
      parts.flatMap((part) => textsOf(part, details.bodies)),
    );
    for (const text of new Set([...texts, headOf(call)])) {
      const start = text.search(pattern);
      if (start < 0) continue;
      const from = Math.max(start - SNIPPET.before, 0);
      // A slice would keep the whole text in memory, and a joined list is a copy.
      hits.set(index, [from > 0 ? "…" : "", ...text.slice(from, from + SNIPPET.length)].join(""));
      break;
    }
  }
  return hits;
}

function headOf({ tool, through, server, caller, outcome }: CallSummary): string {
  return [tool, through, server, caller, outcome].filter(Boolean).join(" · ");
}

/** Unlike a timer, a message is not held back in a tab that is out of sight. */
function nextTask(): Promise<unknown> {
  const { port1, port2 } = new MessageChannel();
  return new Promise((resolve) => {
    port1.onmessage = resolve;
    port2.postMessage(undefined);
  }).finally(() => port1.close());
}
