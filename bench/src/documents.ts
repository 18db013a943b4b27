// What reading a document costs, at a usual size and at ten times that. LibreOffice writes the files, so it has to be installed.
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pipeline } from "@toolpipe/core";
import { documentText } from "@toolpipe/documents";
import { inChild } from "./child.js";
import { median, type Row, time } from "./measure.js";
import { peakMemory, resetPeak } from "./memory.js";

const RUNS = 7;

const repeated = (count: number, make: (number: number) => string): string =>
  Array.from({ length: count }, (_, index) => make(index + 1)).join("");

const flatFile = (type: string, body: string): string => {
  const prefixes = ["office", "text", "table"].map(
    (name) => `xmlns:${name}="urn:oasis:names:tc:opendocument:xmlns:${name}:1.0"`,
  );
  const drawing = 'xmlns:draw="urn:oasis:names:tc:opendocument:xmlns:drawing:1.0"';
  return `<?xml version="1.0"?><office:document ${prefixes.join(" ")} ${drawing} office:mimetype="application/vnd.oasis.opendocument.${type}"><office:body><office:${type}>${body}</office:${type}></office:body></office:document>`;
};

const paragraph = (number: number): string =>
  `<text:p>Batch ${number} rests for ${number % 90} minutes. ${"The dough is folded twice, and is then baked on stone. ".repeat(5)}</text:p>`;

const tableOf = (page: number): string => {
  const cell = (number: number): string =>
    `<table:table-cell><text:p>${page * number}</text:p></table:table-cell>`;
  const rows = repeated(
    8,
    (row) => `<table:table-row>${repeated(4, (column) => cell(row * column))}</table:table-row>`,
  );
  return `<table:table><table:table-column table:number-columns-repeated="4"/>${rows}</table:table>`;
};

/**
 * The documents that LibreOffice converts, with the given number of pages, slides or rows. The last of those
 * has the words "Batch N".
 */
const SOURCES = {
  fodt: (count: number) =>
    flatFile(
      "text",
      repeated(count, (page) => paragraph(page).repeat(8) + tableOf(page)),
    ),
  fodp: (count: number) =>
    flatFile(
      "presentation",
      repeated(
        count,
        (slide) =>
          `<draw:page><draw:frame><draw:text-box>${paragraph(slide).repeat(3)}</draw:text-box></draw:frame></draw:page>`,
      ),
    ),
  csv: (count: number) =>
    `batch,shop,day,loaves,price,note\n${repeated(count, (row) => `Batch ${row},Shop ${row % 50},2026-03-${10 + (row % 19)},${row % 9},${row / 8},ok\n`)}`,
};

const FORMATS: [format: string, source: keyof typeof SOURCES, usual: number, unit: string][] = [
  ["pdf", "fodt", 30, "pages"],
  ["docx", "fodt", 30, "pages"],
  ["pptx", "fodp", 30, "slides"],
  ["xlsx", "csv", 5000, "rows"],
  ["xls", "csv", 5000, "rows"],
  ["ods", "csv", 5000, "rows"],
];

function write(folder: string, format: string, source: keyof typeof SOURCES, count: number): string {
  writeFileSync(join(folder, `${count}.${source}`), SOURCES[source](count));
  execFileSync("soffice", ["--headless", "--convert-to", format, `${count}.${source}`], {
    cwd: folder,
    stdio: "ignore",
  });
  return join(folder, `${count}.${format}`);
}

/**
 * Measures one file. The memory is that of the first reading, which includes starting the worker and loading
 * its library.
 */
export async function measure(path: string, count: number): Promise<{ time: number; memory: number }> {
  const pipe = pipeline([documentText()]);
  const resource = { uri: "file:///a", blob: readFileSync(path, "base64") };
  async function read(): Promise<void> {
    const last = (await pipe.transform({ content: [{ type: "resource", resource }] })).content.at(-1);
    if (last?.type !== "text" || !last.text.includes(`Batch ${count}`))
      throw new Error(`${path} was not read to its end`);
  }
  const before = resetPeak();
  await read();
  const memory = (peakMemory() - before) / 2 ** 20;
  const times: number[] = [];
  while (times.length < RUNS) times.push((await time(read, 1)) / 1000);
  return { time: median(times), memory };
}

export function run(): Row[] {
  const folder = mkdtempSync(join(tmpdir(), "toolpipe-"));
  const rows = FORMATS.flatMap(([format, source, usual, unit]) => {
    const [small, large] = [usual, 10 * usual].map((count) =>
      inChild<Awaited<ReturnType<typeof measure>>>(
        "./documents.js",
        "measure",
        write(folder, format, source, count),
        count,
      ),
    );
    return (["time", "memory"] as const).map((kind): Row => {
      const [cost = 0, baseline = 0] = [large?.[kind], small?.[kind]];
      const name = `ten times ${usual.toLocaleString("en")} ${unit} of ${format}: ${kind}`;
      return {
        name,
        cost,
        baseline,
        ratio: cost / baseline,
        target: 15,
        unit: kind === "time" ? "ms" : "MiB",
      };
    });
  });
  rmSync(folder, { recursive: true });
  return rows;
}
