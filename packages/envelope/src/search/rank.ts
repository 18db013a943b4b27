// This folder implements the `query` of the meta-tool `filter_tools`. It ranks tools by BM25 over their
// names, titles, descriptions and arguments. A model searches without knowing the tools' exact words, so
// words are compared by their English stems and by some synonyms. Nothing is translated.

import type { Tool } from "@toolpipe/core";
import { isRecord } from "@toolpipe/core/kit";
import { LRUCache } from "lru-cache";
import MiniSearch from "minisearch";
import { SYNONYMS } from "./synonyms.js";
import { isStopWord, termsOf } from "./terms.js";

/**
 * `name` is how many times each word of a tool's name is indexed. `synonym` and `stopWord` scale the score of
 * a synonym and of a stop word in the query, where any other word counts 1.
 */
const WEIGHTS = { name: 3, synonym: 0.6, stopWord: 0.2 };

/**
 * Caches the indexes of recent tool lists, keyed by their text. Callers who may see different tools need
 * different indexes.
 */
const indexes = new LRUCache<string, MiniSearch>({ max: 16 });

let synonymGroups: string[][] | undefined;

/** The tools that match a word of the query or one of its synonyms, best first. */
export function rank(tools: Tool[], search: string): { tool: Tool; score: number }[] {
  const index = searchIndexFor(tools);
  const scores = new Map<number, number>();
  for (const term of new Set(termsOf(search)))
    for (const [id, score] of scoresFor(term, index)) scores.set(id, (scores.get(id) ?? 0) + score);
  return [...scores]
    .sort(([firstId, first], [secondId, second]) => second - first || firstId - secondId)
    .map(([id, score]) => ({ tool: tools[id] as Tool, score: Math.round(score * 1e4) / 1e4 }));
}

/**
 * Each tool's score for one term, keyed by the tool's position. Only the best match among the term and its
 * synonyms counts, so that a tool doesn't gain by saying one thing in many ways.
 */
function scoresFor(term: string, index: MiniSearch): Map<number, number> {
  synonymGroups ??= SYNONYMS.map(termsOf);
  const ownWeight = isStopWord(term) ? WEIGHTS.stopWord : 1;
  const best = new Map<number, number>();
  for (const each of new Set([term, ...synonymGroups.filter((group) => group.includes(term)).flat()])) {
    const weight = each === term ? ownWeight : WEIGHTS.synonym;
    for (const { id, score } of index.search(each)) best.set(id, Math.max(best.get(id) ?? 0, score * weight));
  }
  return best;
}

function searchIndexFor(tools: Tool[]): MiniSearch {
  const texts = tools.map((tool): [name: string, about: string] => [tool.name, wordsAbout(tool)]);
  const key = JSON.stringify(texts);
  const known = indexes.get(key);
  if (known) return known;
  // All of a tool's terms go in one field, because MiniSearch would otherwise compute a word's rarity
  // separately for each field.
  const index = new MiniSearch({
    fields: ["terms"],
    tokenize: (terms) => terms.split(" "),
    processTerm: (term) => term,
  });
  index.addAll(
    texts.map(([name, about], id) => {
      // Stop words are kept in names, where one may be all that distinguishes two tools: `log_in`, `get_me`.
      const terms = [
        ...termsOf(`${name} `.repeat(WEIGHTS.name)),
        ...termsOf(about).filter((term) => !isStopWord(term)),
      ];
      return { id, terms: terms.join(" ") };
    }),
  );
  indexes.set(key, index);
  return index;
}

function wordsAbout({ title, annotations, description, inputSchema }: Tool): string {
  const words: unknown[] = [title ?? annotations?.title, description];
  const properties = inputSchema?.properties;
  for (const [name, schema] of Object.entries(isRecord(properties) ? properties : {})) {
    const { description: purpose, enum: choices } = isRecord(schema) ? schema : {};
    words.push(name, purpose, choices);
  }
  return words
    .flat()
    .filter((each) => typeof each === "string")
    .join(" ");
}
