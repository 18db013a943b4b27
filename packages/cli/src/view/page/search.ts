// The search through all recorded calls on the page of `toolpipe view`. It works in short slices, so that the
// page stays responsive.
import type { CallDetails, CallSummary } from "./data.js";
import { dataIn } from "./dom.js";
import { searchedSidesOf } from "./find.js";
import { textsOf } from "./matches.js";

/** For the index of each call that has a match, a snippet that starts a little before the first match. */
export type SearchSnippets = Map<number, string>;

/** How long the search runs before it yields to the browser. */
const SLICE_MS = 12;
const SNIPPET = { before: 14, length: 200 };

/** Gives `undefined` if the search was aborted. */
export async function searchCalls(
  calls: CallSummary[],
  pattern: RegExp,
  signal: AbortSignal,
): Promise<SearchSnippets | undefined> {
  const hits: SearchSnippets = new Map();
  let pauseAt = performance.now() + SLICE_MS;
  for (const [index, call] of calls.entries()) {
    if (performance.now() > pauseAt) {
      await nextTask();
      if (signal.aborted) return undefined;
      pauseAt = performance.now() + SLICE_MS;
    }
    const details = dataIn<CallDetails>(`call-${index}`);
    const texts = searchedSidesOf(details).flatMap(({ parts }) =>
      parts.flatMap((part) => textsOf(part, details.bodies)),
    );
    for (const text of new Set([...texts, headOf(call)])) {
      const start = text.search(pattern);
      if (start < 0) continue;
      const from = Math.max(start - SNIPPET.before, 0);
      // The snippet is copied by joining its characters, since a slice would keep the whole text in memory.
      hits.set(index, [from > 0 ? "…" : "", ...text.slice(from, from + SNIPPET.length)].join(""));
      break;
    }
  }
  return hits;
}

function headOf({ tool, through, server, caller, outcome }: CallSummary): string {
  return [tool, through, server, caller, outcome].filter(Boolean).join(" · ");
}

/** Yields to the event loop. It uses a message because browsers throttle timers in a background tab. */
function nextTask(): Promise<unknown> {
  const { port1, port2 } = new MessageChannel();
  return new Promise((resolve) => {
    port1.onmessage = resolve;
    port2.postMessage(undefined);
  }).finally(() => port1.close());
}
