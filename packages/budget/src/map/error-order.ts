// One message from six services is six kinds of line. A map has room for few, so each message has to come once before any comes twice.
import { addCount } from "../text/counts.js";
import type { Kind } from "./line-kinds.js";

/** Where this many words take turns between the same two others, they are names, and no part of a message. */
const MIN_NAMES = 4;

export interface ErrorOrder {
  kinds: Kind[];
  /** How many of the first kinds each have a message of their own. */
  distinct: number;
}

/** The commonest message is among the first, and otherwise the worst and the rarest are. Each gets its `similar` count. */
export function orderErrors(errors: Kind[]): ErrorOrder {
  const isName = namesIn(errors);
  const messages = new Map<string, { words: string[]; kinds: Kind[]; count: number }>();
  for (const kind of errors) {
    const words = kind.words.filter((_, index) => !isName(kind.words, index));
    const key = kind.severity + words.join(" ");
    const message = messages.get(key) ?? { words, kinds: [], count: 0 };
    messages.set(key, message).get(key)?.kinds.push(kind);
    message.count += kind.count;
  }
  const ranked = [...messages.values()].map(({ words, kinds, count }) => ({
    words,
    others: kinds.slice(1),
    kind: { ...(kinds[0] as Kind), similar: count },
  }));
  const commonest = ranked
    .filter(({ kind }) => kind.severity > 1)
    .sort((a, b) => b.kind.similar - a.kind.similar)[0];
  ranked.sort(
    (a, b) =>
      b.kind.severity - a.kind.severity ||
      Number(b === commonest) - Number(a === commonest) ||
      a.kind.similar - b.kind.similar,
  );

  // A message is new by its words that no line above it has. With one such word, it may be only another name.
  const [fresh, doubtful, repeats]: [Kind[], Kind[], Kind[]] = [[], [], []];
  const seen = new Set<string>();
  for (const { words, kind } of ranked) {
    const before = seen.size;
    for (const word of words) seen.add(kind.severity + word);
    const added = seen.size - before;
    (added > 1 ? fresh : added === 1 ? doubtful : repeats).push(kind);
  }
  return {
    kinds: [...fresh, ...doubtful, ...repeats, ...ranked.flatMap(({ others }) => others)],
    distinct: fresh.length + doubtful.length,
  };
}

function namesIn(errors: Kind[]): (words: string[], index: number) => boolean {
  const placeOf = (words: string[], index: number): string => `${words[index - 1]} ${words[index + 1]}`;
  const seen = new Set<string>();
  const counts = new Map<string, number>();
  for (const { words } of errors) {
    for (const [index, word] of words.entries()) {
      const place = placeOf(words, index);
      if ((counts.get(place) ?? 0) >= MIN_NAMES || seen.has(`${place} ${word}`)) continue;
      seen.add(`${place} ${word}`);
      addCount(counts, place, 1);
    }
  }
  return (words, index) => (counts.get(placeOf(words, index)) ?? 0) >= MIN_NAMES;
}
