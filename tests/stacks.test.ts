import { budget } from "@toolpipe/budget";
import { metaTools, unwrapResult } from "@toolpipe/envelope";
import { SEEDED } from "@toolpipe/fixtures/arbitraries";
import { count } from "@toolpipe/fixtures/helpers";
import { excessOn, HOSTS, noteReader } from "@toolpipe/fixtures/note-reader";
import { blob, image, png, text } from "@toolpipe/fixtures/results";
import { HOP, PREFIX, stack } from "@toolpipe/fixtures/stacks";
import { forHost, hostProfiles } from "@toolpipe/hosts";
import { mediaGate } from "@toolpipe/media-gate";
import { memoryStore } from "@toolpipe/store";
import fc from "fast-check";
import { expect, test } from "vitest";

const PICTURE = png(8, 8, 3000);
const DOCUMENT = Buffer.from(`%PDF-1.4\n${"A page of a menu. ".repeat(1200)}`).toString("base64");
const LINES = ['GET /shelf "rye" 200', "Größe 東京 😀 <ok> & \\", "x".repeat(300)];

/** Returns lines that all differ. The first line, the last line and every 97th line have a marker. */
function linesOf(length, line) {
  const lines = [];
  for (let size = 0; size < length; size += lines.at(-1).length + 1) {
    lines.push(`${lines.length} ${line}${lines.length % 97 === 0 ? ` MARK-${lines.length}-` : ""}`);
  }
  return [...lines, `MARK-${lines.length}-`];
}

const inGroups = (lines, groups) =>
  Array.from({ length: groups }, (_, index) =>
    lines
      .slice(Math.floor((index * lines.length) / groups), Math.floor(((index + 1) * lines.length) / groups))
      .join("\n"),
  ).filter(Boolean);
const embedded = (body, index = 0) =>
  blob({ uri: `file:///${index}.log`, mimeType: "text/plain", blob: undefined, text: body });

/** Functions that make a `result` from lines. If the result has nothing but text, `own` is that text. */
const SHAPES = {
  log: (lines) => ({ result: { content: [text(lines.join("\n"))] }, own: lines.join("\n") }),
  error: (lines) => ({ result: { content: [text(lines.join("\n"))], isError: true }, own: lines.join("\n") }),
  "a block for each line": (lines) => ({
    result: { content: lines.map((line) => text(line)) },
    own: lines.join("\n"),
  }),
  "rows twice": (rows) => ({
    result: { content: [text(JSON.stringify({ rows }))], structuredContent: { rows } },
    own: JSON.stringify({ rows }),
  }),
  "prose and rows": (rows) => ({
    result: { content: [text("The rows")], structuredContent: { rows } },
    own: `The rows\n${JSON.stringify({ rows })}`,
  }),
  "log and a total": (lines) => ({
    result: { content: [text(lines.join("\n"))], structuredContent: { total: "MARK-total-" } },
  }),
  "embedded texts": (lines) => ({ result: { content: inGroups(lines, 3).map(embedded) } }),
  "log between media": (lines) => ({
    result: { content: [image(PICTURE), text(lines.join("\n")), blob({ blob: DOCUMENT })] },
  }),
  "a copied image, a link and a summary": (lines) => ({
    result: {
      content: [
        { type: "resource_link", uri: "file:///prices.csv", name: "prices" },
        text(lines.join("\n")),
        image(PICTURE),
        text("MARK-summary-", { annotations: { priority: 1 } }),
      ],
      structuredContent: { shot: PICTURE },
    },
  }),
};

const LAYERS = {
  tokens: (size) => budget({ maxTokens: size, store: memoryStore() }),
  bytes: (size) => budget({ maxBytes: size * 3, store: memoryStore() }),
  gate: (size) => mediaGate({ maxBytes: size, store: memoryStore() }),
  gateway: () => metaTools({ hideMeta: true }),
  host: () => forHost(),
  hop: () => HOP,
  prefix: () => PREFIX,
};

const layer = (name) => fc.tuple(fc.constant(name), fc.integer({ min: 1500, max: 40_000 }));
/** Random stacks: `forHost` and some of the other layers, in any order. */
const stacks = fc
  .subarray(["tokens", "tokens", "bytes", "gate", "gateway", "host", "hop", "hop", "prefix"])
  .chain((names) => fc.shuffledSubarray(["host", ...names], { minLength: names.length + 1 }))
  .chain((names) => fc.tuple(...names.map(layer)));
const inputs = fc.tuple(
  fc.constantFrom(...Object.keys(SHAPES)),
  fc.constantFrom(300, 20_000, 60_000, 130_000),
  fc.nat(LINES.length - 1),
);

const markersIn = (text) => text.match(/MARK-\w+-/g) ?? [];
const FOR_THE_HOST = ["[The result, as JSON:]", "[The tool reported an error.]"];
const bodyOf = ({ texts }) => texts.filter((each) => !FOR_THE_HOST.includes(each)).join("\n");

test("the judge knows every host", () => {
  expect(Object.keys(HOSTS)).toEqual(Object.keys(hostProfiles));
});

test.each(Object.entries(HOSTS))(
  "on %s, a model that follows the notes of any stack gets all of a result",
  (name, host) =>
    fc.assert(
      fc.asyncProperty(stacks, inputs, async (layers, [shape, length, line]) => {
        const { result, own } = SHAPES[shape](linesOf(length, LINES[line]));
        const client = await stack(
          layers.map(([name, size]) => LAYERS[name](size)),
          { logs: () => result },
          host.client,
        );
        const reader = await noteReader(client, host);
        const first = await reader.use("logs");
        const next = reader.nextIn(first);
        const rest = await reader.pages(next);
        const markers = [...new Set(markersIn(JSON.stringify(result)))];

        if (next) {
          const [hidden, total] = /^\[Cut (\d+) of (\d+) characters\. /.exec(first.note).slice(1).map(Number);
          const { id, offset } = next.args;
          const pages = await reader.pages({ ...next, args: { id } });
          const whole = pages.map(bodyOf).join("");
          let at = 0;
          for (const page of pages) {
            expect(page.note).toContain(`[Characters ${at} to ${at + bodyOf(page).length} of ${total}. `);
            at += bodyOf(page).length;
          }
          expect([whole.length, rest.map(bodyOf).join("") === whole.slice(offset)]).toEqual([total, true]);
          expect(markers.filter((marker) => count(whole, marker) !== 1)).toEqual([]);
          // Every line before the offset was shown. The note's count of cut characters is the length of the
          // text after the offset, less any of that text that was shown.
          const shown = bodyOf(first);
          expect(markersIn(whole.slice(0, offset)).filter((marker) => !shown.includes(marker))).toEqual([]);
          const shownLater = whole
            .slice(offset)
            .split("\n")
            .filter((line) => shown.includes(line))
            .join("\n").length;
          // The count is approximate: a partly shown line is not counted here, and a payload has a different
          // placeholder in the pages.
          expect(Math.abs(total - offset - shownLater - hidden)).toBeLessThan(600);
          if (own) {
            expect([whole === own, hidden]).toEqual([true, total - offset]);
            // Structured content that stays whole is shown separately from the text, and may repeat the text.
            expect(
              shown.startsWith(own.slice(0, offset).trimEnd()) ||
                shown.includes(JSON.stringify(result.structuredContent)),
            ).toBe(true);
          }
          const expected = [...whole.matchAll(/MARK-/g)].map(({ index }) => index);
          expect(await reader.search(next, "mark-")).toEqual(expected);
        } else {
          expect(first.note).not.toMatch(/^\[Cut/);
          // If it isn't known whether a host shows the text or the structured content, a marker may be in
          // either.
          const shown = bodyOf(first) + (host.halves ? "" : JSON.stringify(first.result.structuredContent));
          expect(markers.filter((marker) => !shown.includes(marker))).toEqual([]);
        }

        for (const answer of reader.answers) {
          expect(excessOn(host, answer.result)).toBe(0);
          const said = answer.texts.join();
          expect([PICTURE, DOCUMENT].filter((data) => said.includes(data.slice(200, 260)))).toEqual([]);
        }
        expect(!!unwrapResult(first.result).isError).toBe(!!result.isError);
        if (layers.some(([name]) => name === "gateway"))
          expect(unwrapResult(first.result)).not.toBe(first.result);
        expect(client.errors).toEqual([]);
        await client.close();
      }),
      {
        ...SEEDED,
        seed: SEEDED.seed + Object.keys(HOSTS).indexOf(name),
        numRuns: Math.ceil(SEEDED.numRuns / 20),
      },
    ),
);
