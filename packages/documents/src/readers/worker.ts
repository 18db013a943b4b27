// The entry point of the worker threads that read files. This folder has a reader for each format: pdf/,
// prose/ (docx and pptx) and workbooks/ (xlsx, xls and ods), with office/ for what the Office formats share.
// The readers run in workers so that a huge or malformed file can be stopped at a limit on time or memory,
// without blocking other calls. Each reader and its libraries are loaded when a file first needs them.
import { serveJobs } from "@toolpipe/core/worker";
import {
  type ExtractionResult,
  MAX_TEXT_LENGTH,
  type PagePicture,
  type PictureJob,
  type TextJob,
  TOO_LONG,
  UnreadableFileError,
} from "../jobs.js";

serveJobs<TextJob | PictureJob, ExtractionResult | PagePicture>(async (job) => {
  try {
    if (job.format === "picture") return await (await import("./pdf/picture.js")).drawPage(job);
    const extracted =
      job.format === "pdf"
        ? await (await import("./pdf/pdf.js")).readPdf(job)
        : await (await import("./office/read-office.js")).readOffice(job);
    return lengthOf(extracted) > MAX_TEXT_LENGTH ? TOO_LONG : extracted;
  } catch (error) {
    if (error instanceof UnreadableFileError) return error.outcome;
    throw error;
  }
});

function lengthOf(extracted: ExtractionResult): number {
  const text = extracted && "text" in extracted ? extracted.text : "";
  return typeof text === "string" ? text.length : text.reduce((sum, page) => sum + page.text.length, 0);
}
