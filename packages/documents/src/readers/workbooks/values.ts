// Formats a spreadsheet's numeric cells for CSV. Dates and times are written in ISO form, and codes such as
// postcodes as they are displayed. Any other number is written plainly, without rounding or units, so that a
// query can compute with it.
import { tryOr } from "@toolpipe/core/internal";
import { format, getFormatFromId, getFormatInfo } from "numfmt";

const DAY_MS = 86_400_000;

/**
 * Writes a number plainly. An integer keeps all its digits. Any other number gets the 15 significant digits
 * that a spreadsheet shows, so that 0.1 + 0.2 gives 0.3.
 */
export function plainNumber(literal: string): string {
  if (/^-?\d+$/.test(literal)) return literal;
  const value = Number(literal);
  if (Number.isNaN(value)) return literal;
  return String(literal.length > 15 ? Number(value.toPrecision(15)) : value);
}

/**
 * Whether a number is displayed as a code, such as a postcode or a telephone number: with leading zeros or
 * with hyphens.
 */
export function isShownAsCode(value: number, shown: string): boolean {
  return /^\D*0\d|[\p{L}\d]-\d/u.test(shown) && Number(shown.replace(/\D/g, "")) === value;
}

/**
 * An example for the note to the model, such as "0.25 as 25%", if a number is displayed with a currency, a
 * percent sign or words that the CSV omits.
 */
export function unitExample(value: number | string, shown: string): string | undefined {
  return /[^\d\s.,()/+\-−'’E]/.test(shown)
    ? `${value} as ${shown.replace(/\s+/g, " ").trim().slice(0, 40)}`
    : undefined;
}

/** Formats a duration or a time of day as HH:MM:SS, with any milliseconds. The hours may exceed 24. */
export function clockTime(milliseconds: number): string {
  const rounded = Math.round(Math.abs(milliseconds));
  const rest = new Date(rounded % 3_600_000 || 0).toISOString().slice(13, -1).replace(".000", "");
  return `${milliseconds < 0 ? "-" : ""}${String(Math.floor(rounded / 3_600_000)).padStart(2, "0")}${rest}`;
}

/**
 * Removes a zero fraction of a second, a time of midnight and the `Z` from an ISO date. A spreadsheet's dates
 * have no time zone.
 */
export function shortDate(iso: string): string {
  return iso.replace(/(?:\.0*)?Z?$/, "").replace(/T00:00(?::00)?$/, "");
}

/** How to write a cell that has one of Excel's number formats. */
export interface ExcelNumberFormat {
  /**
   * The id of the built-in format that displays the same kind of value plainly, such as 0 for a number. The
   * xls reader substitutes it. Absent for a code, such as a postcode.
   */
  plainId?: number;
  /** Writes a date, a time or a code. If it is absent, the cell is written as a plain number. */
  write?(value: number): string;
  /** An example of the format's unit, from `unitExample`. */
  unit?: string;
}

const PLAIN_IDS = { date: 14, time: 21, datetime: 22, duration: 46 };

/**
 * Classifies the number format with this id. `pattern` is the workbook's own format string for the id, if it
 * has one. `is1904` is set if the workbook counts days from 1904 instead of 1900.
 */
export function numberFormat(id: number, pattern: string | undefined, is1904: boolean): ExcelNumberFormat {
  // Remove LibreOffice's own codes for a calendar and for the day of the week.
  const code = (pattern ?? tryOr(() => getFormatFromId(id), "General")).replace(/\[~\w+\]|\bNN+/g, "");
  const { type, isPercent } = getFormatInfo(code);
  if (type === "error") return { plainId: 0, unit: `numbers in the format ${code.slice(0, 40)}` };
  if (/\[(?:h+|m+|s+)\]/i.test(code))
    return { plainId: PLAIN_IDS.duration, write: (days) => clockTime(toMilliseconds(days, code)) };
  if (type === "date" || type === "datetime" || type === "time")
    return {
      plainId: PLAIN_IDS[type],
      write: (serial) => dateOf(serial, code, { isTime: type === "time", is1904 }),
    };
  const show = (value: number): string => format(code, value, { throws: false, nbsp: false }).trim();
  // A format is for codes if it pads a short sample with zeros, or puts hyphens into a long one.
  if ([1, 1_234_567_890].some((sample) => isShownAsCode(sample, show(sample))))
    return {
      write: (value) =>
        Number.isSafeInteger(value) && value >= 0 ? show(value) : plainNumber(String(value)),
    };
  const sample = isPercent ? 0.25 : 1234;
  return { plainId: 0, unit: unitExample(sample, show(sample)) };
}

/**
 * Converts days to milliseconds. Fractions of a second are floating-point noise, and are rounded away unless
 * the format displays them.
 */
function toMilliseconds(days: number, code: string): number {
  return /s\]?\.0/i.test(code) ? Math.round(days * DAY_MS) : Math.round(days * 86_400) * 1000;
}

/**
 * Writes a serial number, which counts days from the start of the workbook's calendar, as a date or a time.
 */
function dateOf(
  serial: number,
  code: string,
  { isTime, is1904 }: { isTime: boolean; is1904: boolean },
): string {
  const milliseconds = toMilliseconds(serial, code);
  // A sum of times may exceed a day, so a value under a year in a time format is written as a duration. In a
  // date format, a value under one day has no date, except in the 1904 calendar.
  if (isTime ? serial < 366 : serial >= 0 && serial < 1 && !is1904) return clockTime(milliseconds);
  // Excel counts 29 February 1900, a day that didn't exist, so earlier dates are off by one.
  const start = is1904 ? Date.UTC(1904, 0, 1) : Date.UTC(1899, 11, serial > 0 && serial < 60 ? 31 : 30);
  const date = new Date(start + milliseconds);
  const year = date.getUTCFullYear();
  return year >= 1 && year <= 9999 ? shortDate(date.toISOString()) : plainNumber(String(serial));
}
