// The map of a log, or of other lines.

import { clipAround } from "../slice.js";
import { addCount } from "../text/counts.js";
import { withoutColour } from "../text/forms.js";
import { orderErrors } from "./error-order.js";
import { isReport, type Kind, kindsOf, levelOf, rareCount, severityOf } from "./line-kinds.js";

const MAX_LINE_LENGTH = 240;
const LAST_LINES = 5;
const COMMONEST = 4;
const MAX_LEVELS = 8;
const MIN_LINE_LENGTH = 80;
/** The most that a map of lines takes, and the most where that would leave kinds of error out. */
const USUAL_LENGTH = 3200;
const CROWDED_LENGTH = 4400;
/** What a line's number and counts take beside its text. */
const FIGURES_LENGTH = 50;
const ERRORS_SHARE = 0.45;
/** Errors of which no two are alike may take this share, and their lines are shortened to fit it. */
const DISTINCT_SHARE = 0.75;
const MORE_LENGTH = 50;

interface Section {
  title: string;
  kinds: Kind[];
  /** The most of the room that it takes while others have had none. */
  share: number;
  /** What it calls the lines that it leaves out; without one, it is a selection. */
  others?: string;
  /** Whether its lines are chosen from the text's end, and so have to be turned round. */
  isBackwards?: boolean;
}

export class LinesMap {
  readonly #lines: string[];
  readonly #sections: Section[];
  /** How many different errors and warnings there are. */
  readonly #messages: number;
  /** How many lines there are, and of each level. */
  readonly summary: string;
  /** A word that is in some of the lines. */
  readonly word: string | undefined;

  /** In text that is no log, such as source code, most lines are rare and "Error" is a name. It gets `isLog` false. */
  constructor(lines: string[], isLog: boolean) {
    this.#lines = lines;
    const kinds = kindsOf(lines);
    const last = lastLines(lines);
    const { kinds: errors, distinct } = orderErrors(
      kinds.filter(({ severity, first }) =>
        isLog ? severity > 0 : severity > 1 && isReport(lines[first] as string),
      ),
    );
    this.#messages = distinct;
    const usual = isLog
      ? kinds.filter(({ severity, first }) => severity === 0 && !last.some((run) => run.first === first))
      : [];
    const most = rareCount(lines.length);
    const rare = usual.filter(
      ({ count, rareWords }) => count <= most && (rareWords > 0 || kinds.length < 50),
    );
    const common = usual.filter(({ count }) => count > most).sort((a, b) => b.count - a.count);
    this.#sections = [
      { title: "Errors and warnings, the worst first", kinds: errors, share: ERRORS_SHARE, others: "such" },
      { title: "Last lines", kinds: last, share: 0.3, isBackwards: true },
      {
        title: "Rare lines",
        kinds: rare.sort((a, b) => b.rareWords - a.rareWords),
        share: 0.25,
        others: "rare",
      },
      { title: "Commonest lines", kinds: common.slice(0, COMMONEST), share: 0 },
    ];
    this.summary = `${lines.length} lines${isLog ? levelsIn(kinds, lines) : ""}`;
    this.word = [...errors, ...rare, ...common][0]?.keyword;
  }

  lines(maxLength: number): string[] {
    const isCrowded = this.#messages * MAX_LINE_LENGTH > USUAL_LENGTH * DISTINCT_SHARE;
    const room = Math.min(maxLength, isCrowded ? CROWDED_LENGTH : USUAL_LENGTH);
    const widest = Math.min(MAX_LINE_LENGTH, room / 5);
    const fitting = (room * DISTINCT_SHARE) / this.#messages - FIGURES_LENGTH;
    const width = Math.floor(Math.max(Math.min(widest, Math.max(fitting, widest / 2)), MIN_LINE_LENGTH));
    const shown = new Map(this.#sections.map((section) => [section, new Map<Kind, string>()]));
    let length = 0;
    for (const isFirstRound of [true, false]) {
      for (const [section, lines] of shown) {
        const before = length;
        for (const kind of section.kinds.slice(lines.size)) {
          const isDistinct = section === this.#sections[0] && lines.size < this.#messages;
          const limit = isFirstRound ? before + room * (isDistinct ? DISTINCT_SHARE : section.share) : room;
          const line = lineFor(kind, this.#lines, width);
          const opening = lines.size > 0 ? 0 : section.title.length + 2 + (section.others ? MORE_LENGTH : 0);
          const longer = length + opening + line.length + 1;
          // The worst error and the very last line may take more than their share.
          if (longer > (lines.size === 0 && section.share >= 0.3 ? room : Math.min(limit, room))) break;
          length = longer;
          lines.set(kind, line);
        }
      }
    }
    return [...shown].flatMap(([{ title, kinds, others, isBackwards }, lines]) => {
      if (lines.size === 0) return [];
      const hidden = kinds.slice(lines.size).reduce((sum, { count }) => sum + count, 0);
      const inOrder = isBackwards ? [...lines.values()].reverse() : [...lines.values()];
      return [
        `${title}:`,
        ...inOrder,
        ...(others && hidden > 0 ? [`(${hidden} more ${others} lines are left out.)`] : []),
      ];
    });
  }
}

/** A kind's line in a map. `numberOf` gives the number that one of `lines` has in the result. */
export function lineFor(
  { first, last, count, similar = count }: Kind,
  lines: string[],
  width: number,
  numberOf = (index: number): number => index + 1,
): string {
  const line = withoutColour(lines[first] as string);
  // A tab stays, so that the line can be searched for as it is shown.
  const text = clipAround(line, severityOf(line).at, width)
    .replace(/(?!\t)\p{Cc}/gu, " ")
    .trimEnd();
  const counts = [
    count > 1 && `${count} like it, the last in line ${numberOf(last)}`,
    similar > count && `${similar} with similar ones`,
  ].filter(Boolean);
  return `${numberOf(first)}: ${text}${counts.length > 0 ? ` [${counts.join("; ")}]` : ""}`;
}

/** The last first. A run of one very line counts once. */
function lastLines(lines: string[]): Kind[] {
  const runs: Kind[] = [];
  for (let index = lines.length - 1; index >= 0; index--) {
    const run = runs.at(-1);
    if (run && lines[index] === lines[run.last]) {
      run.first = index;
      run.count++;
    } else if (runs.length === LAST_LINES) break;
    else if (/\S/.test(lines[index] as string))
      runs.push({ first: index, last: index, count: 1, severity: 0, words: [], rareWords: 0 });
  }
  return runs;
}

function levelsIn(kinds: Kind[], lines: string[]): string {
  const counts = new Map<string, number>();
  for (const { first, count } of kinds) {
    const level = levelOf(withoutColour(lines[first] as string));
    if (level) addCount(counts, level, count);
  }
  const leveled = [...counts.values()].reduce((sum, count) => sum + count, 0);
  if (leveled * 4 < lines.length || counts.size > MAX_LEVELS) return "";
  const levels = [...counts].sort(([, a], [, b]) => b - a).map(([level, count]) => `${level} ${count}`);
  return `, by level: ${levels.join(", ")}`;
}
