// Checks that the docs and the checker agree with what `npm run test:programs` has measured on the real
// hosts.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "@toolpipe/fixtures/helpers";
import { readMeasured, versionOf } from "@toolpipe/fixtures/real-hosts/measured";
import { GROUPS } from "@toolpipe/fixtures/real-hosts/rows";
import { SETUPS } from "@toolpipe/fixtures/real-hosts/setups";
import { hostProfiles, lossesOn } from "@toolpipe/hosts";
import { expect, test } from "vitest";

const read = (path) => readFileSync(join(ROOT, path), "utf8");
const ROWS = Object.assign({}, ...Object.values(GROUPS));
const HOSTS = Object.keys(SETUPS).toSorted();

test.each(["README.md", "docs/hosts.md"])("the figures in %s are the measured ones", async (page) => {
  const total = Object.keys(ROWS).length;
  const rows = HOSTS.map((host) => {
    const { title, sources } = hostProfiles[host];
    const whole = (side) =>
      total - readMeasured(host).filter((outcome) => !outcome[side].startsWith("whole")).length;
    return `| ${title} | ${sources.shows.from.replace(`${title} `, "")} | ${whole("alone")} | ${whole("proxied")} |\n`;
  });
  const renewed = read(page)
    .replace(/^Of \d+ results/m, `Of ${total} results`)
    .replace(/^(\| host \| version .*\n.*\n)(?:\|.*\n)*/m, `$1${rows.join("")}`);
  await expect(renewed).toMatchFileSnapshot(join(ROOT, page));
});

test("the profiles name the versions that are run", () => {
  for (const host of HOSTS) {
    expect(hostProfiles[host].sources.shows.from.split(" ").at(-1)).toBe(versionOf(host));
    expect(read(`tests/programs/measured/${host}.txt`)).toContain(`version ${versionOf(host)},`);
  }
});

test.each(HOSTS)(
  "the checker finds a loss wherever %s alone loses or cuts something, and only there",
  (host) => {
    const outcomes = new Map(readMeasured(host).map(({ row, alone }) => [row, alone]));
    const wrong = Object.entries(ROWS).flatMap(([name, { result, definition }]) => {
      if (typeof result === "function") return [];
      const losses = lossesOn(hostProfiles[host], result, { name, ...definition });
      const outcome = outcomes.get(name) ?? "whole";
      const mustBeFound = /lost|text missing|from a file|refuses|_meta|together/.test(outcome);
      // In these rows the result itself is faulty, and no trait of a host's profile describes that.
      if (/other_data|mislabelled_image|empty_image/.test(name)) return [];
      return (losses.length === 0 ? mustBeFound : outcome === "whole")
        ? [`${name}: ${outcome}; ${losses}`]
        : [];
    });
    expect(wrong).toEqual([]);
  },
);
