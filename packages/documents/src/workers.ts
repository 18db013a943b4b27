import { WorkerPool } from "@toolpipe/core/worker";
import type { ExtractionResult, PagePicture, PictureJob, TextJob } from "./jobs.js";

/**
 * The pool of worker threads that parse files and draw PDF pages, so that a slow or hostile file can't block
 * the process. A `TextJob` returns an `ExtractionResult`, and a `PictureJob` a `PagePicture` or a
 * `DocumentFailure`.
 */
export const workers = new WorkerPool<TextJob | PictureJob, ExtractionResult | PagePicture>(
  "./readers/worker.js",
  import.meta.url,
);
