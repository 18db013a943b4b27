// Texts are written from what they are to hold, so the judge knows each one's data and outline without reading it.

import { SEEDED } from "@toolpipe/fixtures/arbitraries";
import { cutDown } from "@toolpipe/fixtures/asking";
import fc from "fast-check";
import { dump } from "js-yaml";
import { expect, test } from "vitest";

const RUNS = { ...SEEDED, numRuns: Math.ceil(SEEDED.numRuns / 10) };
const word = fc.constantFrom(
  "rye",
  "oven",
  "tray",
  "salt",
  "Müller",
  "crumb",
  "小麦",
  "dough",
  "peel",
  "class",
  "of",
);
const words = (minLength, maxLength) =>
  fc.array(word, { minLength, maxLength }).map((some) => some.join(" "));
/** Values that look like a piece of some format. */
const tricky = fc.oneof(
  words(1, 4),
  fc.constantFrom(
    "a: b",
    "- a",
    "it's",
    'a "b"',
    "a, b",
    "a #1",
    "<b>x</b>",
    "[a]",
    "+a",
    "a\\b",
    "def f():",
    "a | b",
  ),
);
const rows = fc
  .array(fc.record({ name: words(1, 3), note: tricky, count: fc.nat(99_999) }), {
    minLength: 120,
    maxLength: 200,
  })
  .map((all) => all.map((row, index) => ({ id: `t${index}`, ...row })));
/** A file as people save it. */
const saving = fc.constantFrom(
  (text) => text,
  (text) => text.trimEnd(),
  (text) => `\ufeff${text}`,
  (text) => text.replaceAll("\n", "\r\n"),
);
const cut = (text) => cutDown(text, { maxTokens: 1000 });
const linesOf = (text) => text.replace(/\r?\n$/, "").split(/\r?\n/);

const repr = (value) => (typeof value === "number" ? value : `'${value.replace(/['\\]/g, "\\$&")}'`);
const NOTATIONS = {
  "a list in YAML": (all) => dump(all),
  "YAML's documents": (all) => all.map((row) => `---\n${dump(row)}`).join(""),
  "Python's rows": (all) =>
    `[${all.map((row) => `{${Object.entries(row).map((pair) => pair.map(repr).join(": "))}}`).join(",\n ")}]\n`,
  "an aligned table": (all) =>
    [Object.keys(all[0]), ...all.map(Object.values)]
      .map(
        (cells) =>
          `${cells
            .map((cell) => String(cell).padEnd(32))
            .join("")
            .trimEnd()}\n`,
      )
      .join(""),
  records: (all) =>
    all
      .map((row) =>
        Object.entries(row)
          .map(([label, value]) => `${label}: ${value}\n`)
          .join(""),
      )
      .join("\n"),
};

const STRAY = "The connection to the oven was lost, and so this goes on after a pause.";

/** Compares the length of `.` and some of its items, since an answer with all of them would be cut. */
async function expectDot(text, value) {
  const { jq } = await cut(text);
  const picked = [0, 1, value.length >> 1, value.length - 1];
  const { output } = await jq(`[length, .[${picked}]]`);
  expect(JSON.parse(output)).toEqual([value.length, ...picked.map((index) => value[index])]);
}

test.each(Object.keys(NOTATIONS))(
  "%s gives its data, and its lines once a stray sentence is in it",
  async (name) => {
    await fc.assert(
      fc.asyncProperty(rows, saving, fc.integer({ min: 10, max: 90 }), async (all, save, percent) => {
        const text = NOTATIONS[name](all);
        await expectDot(save(text), all);
        const lines = linesOf(text);
        const broken = lines.toSpliced(Math.floor((lines.length * percent) / 100), 0, STRAY);
        await expectDot(broken.join("\n"), broken);
      }),
      RUNS,
    );
  },
);

test("a diff gives its files, whatever their lines look like", async () => {
  const line = fc.tuple(
    fc.constantFrom("+", "-", " "),
    fc.oneof(tricky, fc.constantFrom("-- a/x", "++ b/x", "@@ -1 +1 @@", "diff --git a b", "- ")),
  );
  const files = fc.array(fc.array(line, { minLength: 1, maxLength: 20 }), { minLength: 40, maxLength: 60 });
  await fc.assert(
    fc.asyncProperty(files, saving, async (all, save) => {
      const count = (lines, signs) => lines.filter(([sign]) => signs.includes(sign)).length;
      const text = all.map(
        (lines, n) =>
          `diff --git a/f${n} b/f${n}\n--- a/f${n}\n+++ b/f${n}\n@@ -1,${count(lines, " -")} +1,${count(lines, " +")} @@\n${lines.map((each) => `${each.join("")}\n`).join("")}`,
      );
      await expectDot(
        save(text.join("")),
        all.map((lines, n) => ({ path: `f${n}`, added: count(lines, "+"), removed: count(lines, "-") })),
      );
    }),
    RUNS,
  );
});

const number = fc.nat(9999);
const PLAIN_LINES = {
  prose: fc
    .tuple(words(8, 14), words(3, 8), fc.constantFrom(". ", ": ", ".  "))
    .map(([a, b, mark]) => `The ${a}${mark}${b}.`),
  "a log": fc
    .tuple(fc.constantFrom("INFO", "WARN", "DEBUG"), number, tricky)
    .map(([level, n, value]) => `2026-01-02 10:00:00  ${level.padEnd(5)}  tray ${n}: ${value}`),
  "a list": fc
    .tuple(word, words(1, 5), fc.constantFrom(": ", " "))
    .map(([label, rest, mark]) => `- ${label}${mark}${rest}`),
  "a talk": fc
    .tuple(fc.constantFrom("Baker", "Guest", "Miller"), words(2, 9))
    .map(([who, said]) => `${who}: ${said}`),
  "a stack trace": fc
    .tuple(fc.boolean(), word, number)
    .map(([isTop, name, n]) => (isTop ? `Failure: no ${name}` : `    at ${name} (oven.js:${n})`)),
  settings: fc
    .tuple(fc.boolean(), word, number)
    .map(([isComment, name, n]) => (isComment ? `# ${name} ${n}` : `${name}_${n} = ${n}`)),
  "paths with colons": fc
    .tuple(word, number, tricky)
    .map(([name, n, value]) => `src/${name}.ts:${n}: ${value}`),
};

test.each(Object.keys(PLAIN_LINES))("%s is taken for no format", async (name) => {
  await fc.assert(
    fc.asyncProperty(fc.array(PLAIN_LINES[name], { minLength: 400, maxLength: 500 }), async (lines) => {
      await expectDot(lines.join("\n"), lines);
      expect((await cut(lines.join("\n"))).note).not.toMatch(/lines of|each with its line/);
    }),
    RUNS,
  );
});

/** Each writes a section as its lines, of which the one with `name` opens it. `decoy` stands where it opens nothing. */
const STRUCTURES = {
  Markdown: {
    write: (name, depth, body, decoy) => [
      `${"#".repeat(depth + 1)} ${name}`,
      "",
      ...body,
      "",
      "```",
      `# ${decoy}`,
      "```",
      "",
    ],
  },
  HTML: {
    round: (text) => `<!doctype html>\n<html>\n<body>\n${text}</body>\n</html>\n`,
    write: (name, depth, body, decoy) => [
      `<h${depth + 1}><a>${name}</a></h${depth + 1}>`,
      `<!-- <h1>${decoy}</h1> -->`,
      "<p>",
      ...body,
      "</p>",
    ],
  },
  "source code": {
    write: (name, depth, body, decoy) =>
      [`class ${name}:`, '    """', ...body, `    def ${decoy}():`, '    """', "    heat = 1", ""].map(
        (line) => line && "    ".repeat(depth) + line,
      ),
  },
  "a page's tree": {
    round: (text) => `### Snapshot\n\`\`\`yaml\n- generic [ref=e0]:\n${text}\`\`\`\n`,
    write: (name, depth, body, decoy) => [
      `  - heading "${name}" [level=${depth + 1}] [ref=e1]`,
      ...[...body, `heading "${decoy}"`].map((line) => `  - text: ${line}`),
    ],
  },
  "an indented tree": {
    write: (name, depth, body) => [
      `${"  ".repeat(depth)}[FRAME] ${name}`,
      ...body.map((line) => `${"  ".repeat(depth + 1)}[TEXT] ${line}`),
    ],
  },
  XML: {
    round: (text) => `<?xml version="1.0"?>\n<book>\n${text}</book>\n`,
    write: (name, _, body, decoy) => [
      `<part id="${name}">`,
      `<![CDATA[ <part id="${decoy}">`,
      ...body,
      "]]>",
      "<end/></part>",
    ],
  },
};
const sections = fc.array(fc.tuple(fc.nat(2), fc.array(words(3, 9), { minLength: 2, maxLength: 5 })), {
  minLength: 60,
  maxLength: 90,
});

test.each(Object.keys(STRUCTURES))(
  "every line number is right in the outline of %s, and in the place of a hit",
  async (notation) => {
    const { write, round = (text) => text } = STRUCTURES[notation];
    await fc.assert(
      fc.asyncProperty(sections, saving, fc.nat(59), async (all, save, wanted) => {
        let depth = -1;
        const written = all.flatMap(([deepest, body], n) => {
          depth = Math.min(n % 4 === 3 ? deepest : 2, depth + 1);
          return write(`Name${n}_`, depth, n === wanted ? [...body, "needle"] : body, `Decoy${n}_`);
        });
        const text = save(round(`${written.join("\n")}\n`));
        const lines = linesOf(text);
        const { map, ask } = await cut(text);
        expect(map[0]).toContain(`${lines.length} lines of ${notation}`);
        const entries = [...map.join("\n").matchAll(/^(\d+): +(.*)/gm)];
        expect(entries.length).toBeGreaterThan(0);
        for (const [, at, title] of entries) {
          expect(title).not.toContain("Decoy");
          expect(lines[at - 1]).toContain(
            /Name\d+_/.exec(title)?.[0] ?? title.replace(/ \[\d+ .*|(?<=>) .*/, ""),
          );
        }
        const [, from, to] = new RegExp(`Name${wanted}_[^>]*(?:>[^>]*)?, lines (\\d+)-(\\d+)`).exec(
          await ask({ grep: "needle" }),
        );
        expect([
          lines[from - 1].includes(`Name${wanted}_`),
          lines
            .slice(from - 1, to)
            .join()
            .includes("needle"),
        ]).toEqual([true, true]);
      }),
      RUNS,
    );
  },
);
