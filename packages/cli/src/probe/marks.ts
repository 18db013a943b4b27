// The marks of `toolpipe probe`: random words in sample results. A model that reports a mark must have been
// shown it.

import { randomInt } from "node:crypto";
import type { ToolResult } from "@toolpipe/core";
import { DRAWABLE } from "./digits.js";

const LETTERS = "ABCDEFGHJKMNPQRSTUVWXYZ";

function randomWord(alphabet: string, length: number): string {
  return Array.from({ length }, () => alphabet.charAt(randomInt(alphabet.length))).join("");
}

/** Returns a word that a model can't guess, and can copy without confusing its characters. */
export function newMark(): string {
  return `MARK-${randomWord(LETTERS + DRAWABLE, 6)}`;
}

/** Returns a mark of digits alone, which can be drawn in an image. */
export function newNumber(): string {
  return randomWord(DRAWABLE, 6);
}

/** A tool result with marks in it. */
export interface ProbeSample {
  result: ToolResult;
  marks: string[];
  /** Set once the model has asked for it. */
  wasSent?: boolean;
}

/**
 * A measurement in rounds. It yields the samples that the model is to request next, and is resumed with the
 * marks that the model reports.
 */
export type ProbeRounds<Found> = Generator<ProbeSample[], Found, ReadonlySet<string>>;
