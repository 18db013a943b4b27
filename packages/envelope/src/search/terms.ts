// Splits queries and tool descriptions into the terms that the tool search of `filter_tools` compares.

import { stem } from "porter2";

/**
 * A run of characters in a writing system that has no spaces between words, or none before a word's
 * particles.
 */
const UNSPACED =
  /([\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{sc=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}]{1,1000})/u;
const BETWEEN_WORDS = /[^\p{L}\p{M}\p{N}]/u;
/** The boundaries inside a camelCase word. */
const BETWEEN_PARTS = /(?<=\p{Ll})(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})/u;

const STOP_WORDS = new Set(
  termsOf(`a an the and or but if of to in on at by for with from into about as is are was were be been am do does did have has
    had i me my we our you your it its this that these those there what which who whom how when where why can could would should
    will please so than then them they their some any s t`),
);

/** Whether a term is the stem of a common English word that says almost nothing about a subject. */
export function isStopWord(term: string): boolean {
  return STOP_WORDS.has(term);
}

/**
 * The stems of a text's words. In a writing system without spaces, such as Chinese, each character and each
 * pair of adjacent characters is a term.
 */
export function termsOf(text: string): string[] {
  return text
    .normalize("NFKC")
    .split(BETWEEN_WORDS)
    .flatMap((word) =>
      // `split` puts the captured runs at the odd indexes.
      word.split(UNSPACED).flatMap((run, at) => (at % 2 ? charactersAndPairs(run) : stemsOf(run))),
    );
}

function charactersAndPairs(run: string): string[] {
  return [...run].flatMap((character, at, all) =>
    at === 0 ? character : [character, all[at - 1] + character],
  );
}

/** A camelCase word counts whole and by its parts, so that "github" finds `GitHub` and "issue" finds `createIssue`. */
function stemsOf(word: string): string[] {
  if (!word) return [];
  const parts = word.split(BETWEEN_PARTS);
  return (parts.length > 1 ? [word, ...parts] : parts).map((part) => stem(part.toLowerCase()));
}
