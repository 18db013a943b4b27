import { strFromU8, strToU8, type Unzipped, zipSync } from "fflate";
import readSheets from "read-excel-file/universal";
import type { Reading } from "../reading.js";

/** Each sheet as CSV. A formula gives the value that it was saved with. */
export async function readXlsx(parts: Unzipped, names: string[]): Promise<Reading> {
  const mended = Object.entries(parts).map(([name, xml]) => [
    name,
    name.startsWith("xl/worksheets/") ? withErrorsAsText(xml) : xml,
  ]);
  const archive = zipSync(Object.fromEntries(mended), { level: 0 });
  const sheets = await readSheets(archive, { parseNumber, trim: false });
  const text = sheets.map(({ sheet, data }, index) => ({
    heading: `Sheet ${index + 1} of ${sheets.length}: ${sheet}`,
    text: data.map((row) => row.map(cellText).join(",")).join("\n") || "[This sheet is empty.]",
  }));
  const hasMore = names.some((name) => /^xl\/(?:comments|drawings\/drawing)/.test(name));
  const count = `${sheets.length} ${sheets.length === 1 ? "sheet" : "sheets"} as CSV`;
  return { text, remarks: [count, ...(hasMore ? ["without its comments, charts and pictures"] : [])] };
}

/** The library gives a cell such as #DIV/0! as an empty one. */
function withErrorsAsText(sheet: Uint8Array): Uint8Array {
  return strToU8(strFromU8(sheet).replace(/ t="e"(?=[^<>]{0,200}>)/g, ' t="str"'));
}

/** Whole numbers keep all their digits. Excel writes 0.1 as 0.10000000000000001. */
function parseNumber(literal: string): string {
  return /^-?\d+$/.test(literal) ? literal : String(Number(literal));
}

function cellText(cell: unknown): string {
  const text = cell instanceof Date ? dateText(cell) : String(cell ?? "");
  return /[",\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

/** A spreadsheet's dates have no time zone, and a time alone is on the day from which it counts. */
function dateText(date: Date): string {
  const rounded = new Date(Math.round(date.getTime() / 1000) * 1000);
  if (Number.isNaN(rounded.getTime())) return "#NUM!";
  const [day = "", time = ""] = rounded.toISOString().slice(0, -5).split("T");
  return day === "1899-12-30" ? time : time === "00:00:00" ? day : `${day}T${time}`;
}
