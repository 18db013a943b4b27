import { getDocumentProxy } from "unpdf";
import { CORRUPT, type Job, LOCKED, type Page, type Reading } from "../reading.js";

type Pdf = Awaited<ReturnType<typeof getDocumentProxy>>;

const MAX_NAMED = 10;

export async function readPdf({ bytes, stopAt }: Job): Promise<Reading> {
  let pdf: Pdf;
  try {
    pdf = await getDocumentProxy(bytes, { verbosity: 0, stopAtErrors: true });
  } catch (error) {
    return (error as Error).name === "PasswordException" ? LOCKED : CORRUPT;
  }
  try {
    return await readPages(pdf, stopAt);
  } finally {
    await pdf.destroy();
  }
}

async function readPages(pdf: Pdf, stopAt: number): Promise<Reading> {
  const pages: Page[] = [];
  const [blank, corrupt]: [number[], number[]] = [[], []];
  for (let number = 1; number <= pdf.numPages && (number === 1 || Date.now() < stopAt); number++) {
    const text = await textOfPage(pdf, number).catch(() => undefined);
    if (!text) (text === undefined ? corrupt : blank).push(number);
    const stand =
      text === undefined
        ? "[This page is corrupt.]"
        : "[This page has no text; it may be a scan or a picture.]";
    pages.push({ heading: `Page ${number} of ${pdf.numPages}`, text: text || stand });
  }
  if (corrupt.length === pages.length) return CORRUPT;
  if (blank.length + corrupt.length === pdf.numPages)
    return {
      failure: `it has no text on ${pdf.numPages === 1 ? "its page" : `any of its ${pdf.numPages} pages`}, and may be a scan`,
    };
  const remarks = [
    `${pdf.numPages} ${pdf.numPages === 1 ? "page" : "pages"}, without any pictures`,
    blank.length > 0 && `no text on ${named(blank)}`,
    corrupt.length > 0 && `${named(corrupt)} corrupt`,
    pages.length < pdf.numPages && `the time limit let only the first ${pages.length} be read`,
  ];
  return { text: pages, remarks: remarks.filter((remark) => remark !== false) };
}

async function textOfPage(pdf: Pdf, number: number): Promise<string> {
  const page = await pdf.getPage(number);
  const { items } = await page.getTextContent();
  // What is typed into a form, and comments, are no part of the page's own text.
  const notes = ((await page.getAnnotations().catch(() => [])) as Annotation[]).flatMap(noteOf);
  page.cleanup();
  const text = items.map((item) => ("str" in item ? item.str + (item.hasEOL ? "\n" : "") : "")).join("");
  return [text.trim(), ...notes].join("\n").trim();
}

interface Annotation {
  subtype?: string;
  fieldName?: string;
  fieldValue?: unknown;
  contentsObj?: { str?: string };
}

function noteOf({ subtype, fieldName, fieldValue, contentsObj }: Annotation): string[] {
  if (subtype === "Widget")
    return fieldValue && String(fieldValue) !== "" ? [`[Field ${fieldName}: ${fieldValue}]`] : [];
  return contentsObj?.str && subtype !== "Popup" && subtype !== "Link"
    ? [`[Comment: ${contentsObj.str}]`]
    : [];
}

function named(numbers: number[]): string {
  const more = numbers.length > MAX_NAMED ? ` and ${numbers.length - MAX_NAMED} more` : "";
  return `${numbers.length === 1 ? "page" : "pages"} ${numbers.slice(0, MAX_NAMED).join(", ")}${more}`;
}
