// The module of the worker threads in which files are read. Each library is loaded when a file needs it.
import { serveJobs } from "@toolpipe/core/worker";
import {
  MAX_TEXT_LENGTH,
  type Picture,
  type PictureJob,
  type Reading,
  type TextJob,
  TOO_LONG,
  Unreadable,
} from "../reading.js";

serveJobs<TextJob | PictureJob, Reading | Picture>(async (job) => {
  try {
    if (job.format === "picture") return await (await import("./pdf/picture.js")).drawPage(job);
    const reading =
      job.format === "pdf"
        ? await (await import("./pdf/pdf.js")).readPdf(job)
        : await (await import("./office/read-office.js")).readOffice(job);
    return lengthOf(reading) > MAX_TEXT_LENGTH ? TOO_LONG : reading;
  } catch (error) {
    if (error instanceof Unreadable) return error.outcome;
    throw error;
  }
});

function lengthOf(reading: Reading): number {
  const text = reading && "text" in reading ? reading.text : "";
  return typeof text === "string" ? text.length : text.reduce((sum, page) => sum + page.text.length, 0);
}
