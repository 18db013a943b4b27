import type { ContentBlock, Middleware, ReadResourceResult } from "@toolpipe/core";
import {
  asksForPdfPage,
  concealsSecrets,
  type MiddlewareWithInternalHooks,
  PAGE_HOOK,
  type Payload,
} from "@toolpipe/core/internal";
import { blocksOf, isRecord, payloadOf, serveOffloaded, throughEnvelopes } from "@toolpipe/core/kit";
import { type DocumentTextOptions, readOptions } from "./options.js";
import type { FilePurpose } from "./replace-files.js";

/**
 * Creates a middleware that gives a model the text of each file that a tool result embeds as a blob: PDF,
 * docx, pptx, xlsx, xls, ods and text files. A file is recognised by its bytes, and other kinds pass
 * unchanged. A file that is locked, corrupt or over a limit gets a note that says so. No text is read from
 * pictures. On a runtime without worker threads, only text files are read.
 *
 * With a `store`, the file is replaced by a link. If a `budget` uses the same store, its `read_result` tool
 * can also return any page of a PDF as a picture.
 *
 * If the pipeline has `redact`, a file whose text contains a secret is replaced by the redacted text, and is
 * neither stored nor linked. That also applies to a file that `reads` declines, and to one from
 * `resources/read`.
 *
 * @example
 * pipeline([budget({ maxTokens: 10_000, store }), documentText({ store })]).attach(server);
 */
export function documentText(options: DocumentTextOptions = {}): Middleware {
  const settings = readOptions(options);
  const isFile = (block: ContentBlock): boolean => payloadOf(block)?.type === "resource";
  const isWanted = (block: ContentBlock): boolean => settings.reads?.(payloadOf(block) as Payload) !== false;
  const serveStored = settings.store && serveOffloaded(settings.store);
  const middleware: MiddlewareWithInternalHooks = {
    name: "documentText",
    phase: "read",
    stores: !!settings.store,
    result: throughEnvelopes((result, context) => {
      // A file that `reads` declines is still opened if the pipeline redacts, but only to check it for
      // secrets.
      const files = new Map<ContentBlock, FilePurpose>();
      for (const block of blocksOf(result)?.filter(isFile) ?? []) {
        if (isWanted(block)) files.set(block, "read");
        else if (concealsSecrets(context)) files.set(block, "check");
      }
      if (files.size === 0) return result;
      return import("./replace-files.js").then(({ replaceFiles }) =>
        replaceFiles(result, files, settings, context),
      );
    }),
    readResource(params, next, context) {
      // If the pipeline redacts, files in a `resources/read` response are checked for secrets too.
      const nextChecked: typeof next = async (inner) => {
        const response = await next(inner);
        const { contents } = (response ?? {}) as Partial<ReadResourceResult>;
        if (
          !concealsSecrets(context) ||
          !Array.isArray(contents) ||
          !contents.every(isRecord) ||
          !contents.some((item) => "blob" in item)
        )
          return response;
        return (await import("./secrets.js")).checkResource(
          response as ReadResourceResult,
          settings,
          context,
        );
      };
      return serveStored ? serveStored(params, nextChecked, context) : nextChecked(params);
    },
    servesResources: !!serveStored,
    // `read_result` calls this hook when it is asked for a page of a stored entry.
    [PAGE_HOOK]: (request, context) =>
      asksForPdfPage(request)
        ? import("./page-pictures.js").then(({ servePicture }) => servePicture(request, settings, context))
        : undefined,
  };
  return middleware;
}
