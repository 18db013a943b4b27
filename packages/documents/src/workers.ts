import { WorkerPool } from "@toolpipe/core/worker";
import type { Picture, PictureJob, Reading, TextJob } from "./reading.js";

/** The threads in which files are read and drawn. A text job gives a reading, and a picture job a picture or a failure. */
export const workers = new WorkerPool<TextJob | PictureJob, Reading | Picture>(
  "./readers/worker.js",
  import.meta.url,
);
