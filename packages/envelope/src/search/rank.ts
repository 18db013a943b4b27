// Ranks tools for a search by BM25, over their names, descriptions and arguments.

import type { Tool } from "@toolpipe/core";
import { isRecord } from "@toolpipe/core/kit";
import { LRUCache } from "lru-cache";
import MiniSearch from "minisearch";
import { SYNONYMS } from "./synonyms.js";
import { isStopWord, termsOf } from "./terms.js";

/** How many times a word of a tool's name counts, and what a synonym and a stop word of the search are worth beside its other words. */
const WEIGHTS = { name: 3, synonym: 0.6, stopWord: 0.2 };

/** The indexes of the latest lists of tools, by their text. Callers who may see different tools have different ones. */
const indexes = new LRUCache<string, MiniSearch>({ max: 16 });

let synonymGroups: string[][] | undefined;

/** The tools that share a word or its synonym with the search, best first. */
export function rank(tools: Tool[], search: string): { tool: Tool; score: number }[] {
  const index = indexOf(tools);
  const scores = new Map<number, number>();
  for (const term of new Set(termsOf(search)))
    for (const [id, score] of scoresFor(term, index)) scores.set(id, (scores.get(id) ?? 0) + score);
  return [...scores]
    .sort(([firstId, first], [secondId, second]) => second - first || firstId - secondId)
    .map(([id, score]) => ({ tool: tools[id] as Tool, score: Math.round(score * 1e4) / 1e4 }));
}

/** Of a term and its synonyms only the best counts for a tool, so that none gains by saying one thing in many ways. */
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

function indexOf(tools: Tool[]): MiniSearch {
  const texts = tools.map((tool): [name: string, about: string] => [tool.name, wordsAbout(tool)]);
  const key = JSON.stringify(texts);
  const known = indexes.get(key);
  if (known) return known;
  // All of a tool's terms are one field, since a word's rarity would otherwise be judged for each field alone.
  const index = new MiniSearch({
    fields: ["terms"],
    tokenize: (terms) => terms.split(" "),
    processTerm: (term) => term,
  });
  index.addAll(
    texts.map(([name, about], id) => {
      // In a name, even a stop word may be all that tells two tools apart: `log_in`, `get_me`.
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
