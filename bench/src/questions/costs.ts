// What it costs to find an answer in a large result in each of four ways: a query, paging, truncation, or the
// whole result in TOON.

import { encode } from "@toon-format/toon";
import { median } from "../measure.js";
import { ask, type Call, connectAsCodex, nextIn } from "./ask.js";
import { type Question, questionsOn } from "./questions.js";
import { hasRecorded, type Results, resultsFrom } from "./results.js";

interface Cost {
  calls: number;
  characters: number;
}

/** What Codex CLI lets through of a result. */
const TRUNCATED_LENGTH = 12_000;

/** For each page of a result: where it ends, and its characters with its note. */
async function pagesOf(
  call: Call,
  result: string,
  total: number,
): Promise<{ end: number; characters: number }[]> {
  const pages = [];
  const id = nextIn((await call(result)).join("\n"))?.id;
  for (let offset: number | undefined = 0; offset !== undefined; ) {
    const page: string = (await call("read_result", { id, offset })).join("\n");
    offset = nextIn(page)?.offset;
    pages.push({ end: offset ?? total, characters: page.length });
  }
  return pages;
}

/** How many characters from the start hold the answer. */
function reach({ needs }: Question, text: string): number {
  return typeof needs === "string" ? text.length : text.indexOf(needs.text) + needs.text.length;
}

/** The table, as lines of Markdown. */
export async function table(): Promise<string[]> {
  const source = hasRecorded ? "recorded" : "made-up";
  const results = resultsFrom(source);
  const questions = questionsOn(results);
  const { call, close } = await connectAsCodex(source);
  const ways = new Map<string, (Cost | undefined)[]>();
  const add = (way: string, cost: Cost | undefined): unknown =>
    ways.set(way, [...(ways.get(way) ?? []), cost]);
  for (const [name, text] of Object.entries(results) as [keyof Results, string][]) {
    const pages = await pagesOf(call, name, text.length);
    const toon = name === "log" ? text : encode(JSON.parse(text));
    for (const question of questions.filter(({ result }) => result === name)) {
      const { characters, isRight, unshown } = await ask(call, question);
      add("the map and one query", isRight && unshown.length === 0 ? { calls: 2, characters } : undefined);
      const last = pages.findIndex(({ end }) => end >= reach(question, text));
      const read = question.needs === "the end" ? pages.slice(0, 2) : pages.slice(0, last + 1);
      add("paging", { calls: read.length, characters: read.reduce((sum, page) => sum + page.characters, 0) });
      add(
        "truncation",
        reach(question, text) <= TRUNCATED_LENGTH ? { calls: 1, characters: TRUNCATED_LENGTH } : undefined,
      );
      add("TOON, whole", { calls: 1, characters: toon.length });
    }
  }
  await close();

  const rows = [...ways].map(([way, all]) => {
    const costs = all.filter((cost) => cost !== undefined);
    const figures = (["calls", "characters"] as const).flatMap((measure) => {
      const values = costs.map((cost) => cost[measure]);
      return [median(values), Math.max(...values)].map((value) =>
        costs.length > 0 ? value.toLocaleString("en") : "",
      );
    });
    return `| ${way} | ${costs.length} | ${figures.join(" | ")} |`;
  });
  const title = `${questions.length} questions on ${source} results`;
  return [
    `| ${title} | within reach | calls, median | most | characters, median | most |`,
    "|---|---|---|---|---|---|",
    ...rows,
  ];
}
