// `npm run bench`: runs each suite in a process of its own, and prints a Markdown table. Every row compares a
// cost with a baseline that is measured in the same run, so that a slow or busy machine doesn't look like a
// regression.

import { cpus } from "node:os";
import { inChild } from "./child.js";
import type { Row } from "./measure.js";

const SUITES = [
  "sdk-call",
  "production",
  "payload",
  "envelope",
  "resize",
  "scaling",
  "documents",
  "whole-call",
  "shapes",
  "paging",
  "storing",
  "queries",
  "large-results",
  "proxy-stdio",
  "proxy-http",
  "proxy-sessions",
  "recording",
  "references",
  "slow-calls",
  "tool-search",
  "questions",
];

const chosen = process.argv.length > 2 ? process.argv.slice(2) : SUITES;
const unknown = chosen.find((suite) => !SUITES.includes(suite));
if (unknown) throw new Error(`There is no suite "${unknown}"; the suites are ${SUITES.join(", ")}`);

console.log(`Node ${process.version}, ${cpus().length} × ${cpus()[0]?.model}\n`);
if (chosen.some((name) => name !== "questions"))
  console.log("| measure | cost | baseline | ratio | target |\n|---|---|---|---|---|");
for (const suite of chosen.filter((name) => name !== "questions")) {
  for (const { name, cost, baseline, ratio, target, unit = "µs" } of inChild<Row[]>(`./${suite}.js`, "run")) {
    const amount = (value: number): string => `${Number(value.toPrecision(3)).toLocaleString("en")} ${unit}`;
    const verdict = target === undefined ? "" : `≤ ${target}× ${ratio <= target ? "met" : "MISSED"}`;
    console.log(`| ${name} | ${amount(cost)} | ${amount(baseline)} | ${ratio.toFixed(2)}× | ${verdict} |`);
  }
}
// The suite `questions` counts calls and characters instead of time, so it has a table of its own.
if (chosen.includes("questions"))
  console.log(`\n${inChild<string[]>("./questions/costs.js", "table").join("\n")}`);
