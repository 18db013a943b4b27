// Builds the map (the outline in a cut result's note) of a log or of other plain lines: the errors, the last
// lines, the rare lines and the commonest. Similar lines are shown once, with their count.

import { clipAround } from "../slice.js";
import { addCount } from "../text/counts.js";
import { withoutColour } from "../text/forms.js";
import { orderErrors } from "./error-order.js";
import { groupLines, isErrorReport, type LineGroup, levelOf, rareCount, severityOf } from "./line-groups.js";

const MAX_LINE_LENGTH = 240;
const LAST_LINES = 5;
const COMMONEST = 4;
const MAX_LEVELS = 8;
const MIN_LINE_LENGTH = 80;
/**
 * The usual limit on the map's characters, and the higher limit for when that would leave out distinct
 * errors.
 */
const USUAL_LENGTH = 3200;
const CROWDED_LENGTH = 4400;
/** The room to allow for a line's number and counts. */
const COUNTS_LENGTH = 50;
const ERRORS_SHARE = 0.45;
/** Errors with distinct messages may take this share of the room, and their lines are shortened to fit it. */
const DISTINCT_SHARE = 0.75;
const MORE_LENGTH = 50;

interface LinesMapSection {
  title: string;
  groups: LineGroup[];
  /**
   * The largest share of the room that the section gets in the first round. A second round hands out what is
   * left.
   */
  share: number;
  /**
   * The adjective in "(N more … lines are left out.)". Without it, the section doesn't say what it leaves
   * out.
   */
  others?: string;
  /** Whether its lines are chosen from the end of the text backwards, and so must be reversed for display. */
  isBackwards?: boolean;
}

export class LinesMap {
  readonly #lines: string[];
  readonly #sections: LinesMapSection[];
  /** How many distinct error and warning messages there are. */
  readonly #messageCount: number;
  /** The number of lines, in all and by log level. */
  readonly summary: string;
  /** A word that occurs in some of the lines, for an example query. */
  readonly word: string | undefined;

  /**
   * Pass `false` for `isLog` if the text is not a log. In source code, for example, most lines are rare, and
   * "Error" is only a name.
   */
  constructor(lines: string[], isLog: boolean) {
    this.#lines = lines;
    const groups = groupLines(lines);
    const last = lastLines(lines);
    const { groups: errors, distinct } = orderErrors(
      groups.filter(({ severity, first }) =>
        // Outside a log, warnings (severity 1) and mere mentions of errors don't count.
        isLog ? severity > 0 : severity > 1 && isErrorReport(lines[first] as string),
      ),
    );
    this.#messageCount = distinct;
    const usual = isLog
      ? groups.filter(({ severity, first }) => severity === 0 && !last.some((run) => run.first === first))
      : [];
    const most = rareCount(lines.length);
    const rare = usual.filter(
      ({ count, rareWords }) => count <= most && (rareWords > 0 || groups.length < 50),
    );
    const common = usual.filter(({ count }) => count > most).sort((a, b) => b.count - a.count);
    this.#sections = [
      { title: "Errors and warnings, the worst first", groups: errors, share: ERRORS_SHARE, others: "such" },
      { title: "Last lines", groups: last, share: 0.3, isBackwards: true },
      {
        title: "Rare lines",
        groups: rare.sort((a, b) => b.rareWords - a.rareWords),
        share: 0.25,
        others: "rare",
      },
      { title: "Commonest lines", groups: common.slice(0, COMMONEST), share: 0 },
    ];
    this.summary = `${lines.length} lines${isLog ? levelsIn(groups, lines) : ""}`;
    this.word = [...errors, ...rare, ...common][0]?.keyword;
  }

  lines(maxLength: number): string[] {
    const isCrowded = this.#messageCount * MAX_LINE_LENGTH > USUAL_LENGTH * DISTINCT_SHARE;
    const room = Math.min(maxLength, isCrowded ? CROWDED_LENGTH : USUAL_LENGTH);
    const widest = Math.min(MAX_LINE_LENGTH, room / 5);
    const fitting = (room * DISTINCT_SHARE) / this.#messageCount - COUNTS_LENGTH;
    const width = Math.floor(Math.max(Math.min(widest, Math.max(fitting, widest / 2)), MIN_LINE_LENGTH));
    const shown = new Map(this.#sections.map((section) => [section, new Map<LineGroup, string>()]));
    let length = 0;
    for (const isFirstRound of [true, false]) {
      for (const [section, lines] of shown) {
        const before = length;
        for (const group of section.groups.slice(lines.size)) {
          const isDistinct = section === this.#sections[0] && lines.size < this.#messageCount;
          const limit = isFirstRound ? before + room * (isDistinct ? DISTINCT_SHARE : section.share) : room;
          const line = lineFor(group, this.#lines, width);
          const opening = lines.size > 0 ? 0 : section.title.length + 2 + (section.others ? MORE_LENGTH : 0);
          const longer = length + opening + line.length + 1;
          // The first line of the errors and of the last lines, which have the shares of 0.3 or more, may
          // take more than its section's share.
          if (longer > (lines.size === 0 && section.share >= 0.3 ? room : Math.min(limit, room))) break;
          length = longer;
          lines.set(group, line);
        }
      }
    }
    return [...shown].flatMap(([{ title, groups, others, isBackwards }, lines]) => {
      if (lines.size === 0) return [];
      const hidden = groups.slice(lines.size).reduce((sum, { count }) => sum + count, 0);
      const inOrder = isBackwards ? [...lines.values()].reverse() : [...lines.values()];
      return [
        `${title}:`,
        ...inOrder,
        ...(others && hidden > 0 ? [`(${hidden} more ${others} lines are left out.)`] : []),
      ];
    });
  }
}

/** Writes a group's line in a map. `numberOf` turns an index in `lines` into a line number of the result. */
export function lineFor(
  { first, last, count, similar = count }: LineGroup,
  lines: string[],
  width: number,
  numberOf = (index: number): number => index + 1,
): string {
  const line = withoutColour(lines[first] as string);
  // Tabs are kept, so that the line can be searched for as it is shown.
  const text = clipAround(line, severityOf(line).at, width)
    .replace(/(?!\t)\p{Cc}/gu, " ")
    .trimEnd();
  const counts = [
    count > 1 && `${count} like it, the last in line ${numberOf(last)}`,
    similar > count && `${similar} with similar ones`,
  ].filter(Boolean);
  return `${numberOf(first)}: ${text}${counts.length > 0 ? ` [${counts.join("; ")}]` : ""}`;
}

/** Returns the last lines of the text, the very last first. A run of identical lines counts once. */
function lastLines(lines: string[]): LineGroup[] {
  const runs: LineGroup[] = [];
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

function levelsIn(groups: LineGroup[], lines: string[]): string {
  const counts = new Map<string, number>();
  for (const { first, count } of groups) {
    const level = levelOf(withoutColour(lines[first] as string));
    if (level) addCount(counts, level, count);
  }
  const leveled = [...counts.values()].reduce((sum, count) => sum + count, 0);
  if (leveled * 4 < lines.length || counts.size > MAX_LEVELS) return "";
  const levels = [...counts].sort(([, a], [, b]) => b - a).map(([level, count]) => `${level} ${count}`);
  return `, by level: ${levels.join(", ")}`;
}
