// How a cell's number is written: as the sheet shows it where that is what it means, and else so that a query can compute.
import { tryOr } from "@toolpipe/core/internal";
import { format, getFormatFromId, getFormatInfo } from "numfmt";

const DAY_MS = 86_400_000;

/** A whole number keeps all its digits. Another gets the 15 that a spreadsheet shows, so that 0.1 + 0.2 is 0.3. */
export function plainNumber(literal: string): string {
  if (/^-?\d+$/.test(literal)) return literal;
  const value = Number(literal);
  if (Number.isNaN(value)) return literal;
  return String(literal.length > 15 ? Number(value.toPrecision(15)) : value);
}

/** Whether a number is shown as a code, such as a postcode or a telephone number: with leading zeros, or with hyphens. */
export function isShownAsCode(value: number, shown: string): boolean {
  return /^\D*0\d|[\p{L}\d]-\d/u.test(shown) && Number(shown.replace(/\D/g, "")) === value;
}

/** The example for a remark, if a number is shown with a currency, a percent sign or other words that it loses here. */
export function unitExample(value: number | string, shown: string): string | undefined {
  return /[^\d\s.,()/+\-−'’E]/.test(shown)
    ? `${value} as ${shown.replace(/\s+/g, " ").trim().slice(0, 40)}`
    : undefined;
}

/** A length of time as hours, minutes and seconds. A time of day is the same, with two digits for its hours. */
export function clockTime(milliseconds: number): string {
  const rounded = Math.round(Math.abs(milliseconds));
  const rest = new Date(rounded % 3_600_000 || 0).toISOString().slice(13, -1).replace(".000", "");
  return `${milliseconds < 0 ? "-" : ""}${String(Math.floor(rounded / 3_600_000)).padStart(2, "0")}${rest}`;
}

/** An ISO date without what says nothing. A spreadsheet's dates have no time zone. */
export function shortDate(iso: string): string {
  return iso.replace(/(?:\.0*)?Z?$/, "").replace(/T00:00(?::00)?$/, "");
}

/** What one of Excel's number formats makes of a cell. */
export interface NumberFormat {
  /** The id of the format of Excel's own that shows the same thing plainly: 0 for a number. A code has none. */
  plainId?: number;
  /** Writes a date, a time or a code. A format that has none leaves a plain number. */
  write?(value: number): string;
  /** As `unitExample` gives it. */
  unit?: string;
}

const PLAIN_IDS = { date: 14, time: 21, datetime: 22, duration: 46 };

/** `pattern` is the workbook's own for this id, if it has one. */
export function numberFormat(id: number, pattern: string | undefined, is1904: boolean): NumberFormat {
  // LibreOffice writes a calendar and the day of the week in ways of its own.
  const code = (pattern ?? tryOr(() => getFormatFromId(id), "General")).replace(/\[~\w+\]|\bNN+/g, "");
  const { type, isPercent } = getFormatInfo(code);
  if (type === "error") return { plainId: 0, unit: `numbers in the format ${code.slice(0, 40)}` };
  if (/\[(?:h+|m+|s+)\]/i.test(code))
    return { plainId: PLAIN_IDS.duration, write: (days) => clockTime(inMilliseconds(days, code)) };
  if (type === "date" || type === "datetime" || type === "time")
    return {
      plainId: PLAIN_IDS[type],
      write: (serial) => dateOf(serial, code, { isTime: type === "time", is1904 }),
    };
  const show = (value: number): string => format(code, value, { throws: false, nbsp: false }).trim();
  if ([1, 1_234_567_890].some((sample) => isShownAsCode(sample, show(sample))))
    return {
      write: (value) =>
        Number.isSafeInteger(value) && value >= 0 ? show(value) : plainNumber(String(value)),
    };
  const sample = isPercent ? 0.25 : 1234;
  return { plainId: 0, unit: unitExample(sample, show(sample)) };
}

/** Parts of a second are noise in a double, unless the format shows them. */
function inMilliseconds(days: number, code: string): number {
  return /s\]?\.0/i.test(code) ? Math.round(days * DAY_MS) : Math.round(days * 86_400) * 1000;
}

function dateOf(
  serial: number,
  code: string,
  { isTime, is1904 }: { isTime: boolean; is1904: boolean },
): string {
  const milliseconds = inMilliseconds(serial, code);
  // A sum of times runs past a day, and is no date in the calendar's first year.
  if (isTime ? serial < 366 : serial >= 0 && serial < 1 && !is1904) return clockTime(milliseconds);
  // Excel counts a 29 February 1900, which there never was.
  const start = is1904 ? Date.UTC(1904, 0, 1) : Date.UTC(1899, 11, serial > 0 && serial < 60 ? 31 : 30);
  const date = new Date(start + milliseconds);
  const year = date.getUTCFullYear();
  return year >= 1 && year <= 9999 ? shortDate(date.toISOString()) : plainNumber(String(serial));
}
