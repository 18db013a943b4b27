// The structure of a text that is no data: the headings, declarations or nodes by which a reader finds its way in it.
import { clip, oneLine } from "../slice.js";
import { type Stretch, sizeOf } from "../text/stretch.js";

/** A heading, a declaration or a node, with the stretch of text that belongs to it. */
export interface Landmark extends Stretch {
  /** Where its title stands, if that is not at its start, as after a declaration's comment. */
  titleAt?: number;
  title: string;
  /** An outline that is too long drops the highest level first. One of the level `UNLISTED` only names a hit's place. */
  level: number;
}

export const UNLISTED = Infinity;
/** Added to the level of each of very many siblings, so that they don't crowd all else at their depth out of an outline. */
export const CROWDED = 1000;

/** The parser of HTML and XML takes time in line with the depth for each tag, so deeper tags make a text lines. */
export const MAX_TAG_DEPTH = 1000;

export interface Structure extends Stretch {
  /** What the text is, such as "Markdown". */
  notation: string;
  /** What its landmarks are, such as "headings". */
  noun: string;
  /** What sets the landmarks of the higher levels apart, if that is not their depth. */
  lesser?: string;
  /** In the order of their starts. */
  landmarks: Landmark[];
  /** Set for a tree, which a tool gives again after each change, and which may have words before and after it. */
  isTree?: true;
  /** Set if it may quote a program's output, whose errors its landmarks don't show. */
  mayReport?: true;
  /** A line for the map on how such a text is best asked. */
  advice?: string;
  /** The text in a form that is easier to read, which gets an id of its own. `sections` are the landmarks' stretches in it. */
  readable?: { text: string; sections?: Stretch[] };
}

/** Gives the structure of a stretch of text, if the text is of this format. */
export type StructureFormat = (
  text: string,
  block: Stretch,
) => Structure | undefined | Promise<Structure | undefined>;

const MAX_TITLE_LENGTH = 80;
const MAX_INDENT = 20;

/** A landmark's title on one short line, indented by its depth. */
export function titleOf(written: string, depth = 0): string {
  const start = written.slice(0, 4 * MAX_TITLE_LENGTH);
  // Most titles need no change, and a slice takes less memory than a copy.
  const line = /^\s|\s$|\s\s|\p{Cc}|[\u2028\u2029]/u.test(start) ? oneLine(start) : start;
  return " ".repeat(Math.min(depth, MAX_INDENT)) + clip(line, MAX_TITLE_LENGTH);
}

/** The share of a text that may lie between two landmarks. A few headings above a long log are no outline of it. */
export const MAX_UNCOVERED = 0.7;

/** Whether no stretch between two landmarks is over a share of the text. */
export function covers(landmarks: Landmark[], whole: Stretch, share = MAX_UNCOVERED): boolean {
  const isNear = (offset: number, index: number): boolean =>
    offset - (landmarks[index - 1] ?? whole).start <= sizeOf(whole) * share;
  return landmarks.every(({ start }, index) => isNear(start, index)) && isNear(whole.end, landmarks.length);
}

/** Ends each stretch where the next thing begins that is no deeper than it. */
export class Nesting<Each extends Stretch = Landmark> {
  readonly #open: [depth: number, stretch: Each][] = [];

  get depth(): number {
    return this.#open.length;
  }

  get innermost(): Each | undefined {
    return this.#open.at(-1)?.[1];
  }

  /** Ends all that is open at this depth or deeper. */
  close(depth: number, offset: number): void {
    for (let last = this.#open.at(-1); last && last[0] >= depth; last = this.#open.at(-1)) {
      last[1].end = offset;
      this.#open.pop();
    }
  }

  /** Opens a stretch, which keeps the end that it has unless another closes it before. */
  open(depth: number, stretch: Each): Each {
    this.close(depth, stretch.start);
    this.#open.push([depth, stretch]);
    return stretch;
  }
}
