// Orders the errors of a log for its map. The same message from six services forms six groups of lines, and a
// map has room for only a few. So each message is listed once before any is listed again.
import { addCount } from "../text/counts.js";
import type { LineGroup } from "./line-groups.js";

/**
 * If this many different words occur between the same two neighbours, they are names, and are ignored when
 * messages are compared.
 */
const MIN_NAMES = 4;

export interface ErrorOrder {
  groups: LineGroup[];
  /** How many of the first groups each have a distinct message. */
  distinct: number;
}

/**
 * Sorts the most severe first. Within a severity the rarest come first, except for the one commonest error of
 * all, which leads its severity. The first group of each message gets its `similar` count.
 */
export function orderErrors(errors: LineGroup[]): ErrorOrder {
  const isName = namesIn(errors);
  const messages = new Map<string, { words: string[]; groups: LineGroup[]; count: number }>();
  for (const group of errors) {
    const words = group.words.filter((_, index) => !isName(group.words, index));
    const key = group.severity + words.join(" ");
    const message = messages.get(key) ?? { words, groups: [], count: 0 };
    messages.set(key, message).get(key)?.groups.push(group);
    message.count += group.count;
  }
  const ranked = [...messages.values()].map(({ words, groups, count }) => ({
    words,
    others: groups.slice(1),
    group: { ...(groups[0] as LineGroup), similar: count },
  }));
  const commonest = ranked
    // A severity of 1 is only a warning.
    .filter(({ group }) => group.severity > 1)
    .sort((a, b) => b.group.similar - a.group.similar)[0];
  ranked.sort(
    (a, b) =>
      b.group.severity - a.group.severity ||
      Number(b === commonest) - Number(a === commonest) ||
      a.group.similar - b.group.similar,
  );

  // A message is new if it has words that no message above it has. With only one such word, it may differ
  // only by a name.
  const [fresh, doubtful, repeats]: [LineGroup[], LineGroup[], LineGroup[]] = [[], [], []];
  const seen = new Set<string>();
  for (const { words, group } of ranked) {
    const before = seen.size;
    for (const word of words) seen.add(group.severity + word);
    const added = seen.size - before;
    (added > 1 ? fresh : added === 1 ? doubtful : repeats).push(group);
  }
  return {
    groups: [...fresh, ...doubtful, ...repeats, ...ranked.flatMap(({ others }) => others)],
    distinct: fresh.length + doubtful.length,
  };
}

/** Returns a test for whether the word at an index is a name, such as that of a service. */
function namesIn(errors: LineGroup[]): (words: string[], index: number) => boolean {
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
