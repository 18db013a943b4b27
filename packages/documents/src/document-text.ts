import type { ContentBlock, Middleware, ReadResourceResult } from "@toolpipe/core";
import {
  asksForPdfPage,
  concealsSecrets,
  type OwnMiddleware,
  PAGE_HOOK,
  type Payload,
} from "@toolpipe/core/internal";
import { blocksOf, isRecord, payloadOf, serveOffloaded, throughEnvelopes } from "@toolpipe/core/kit";
import { type DocumentTextOptions, readOptions } from "./options.js";
import type { Purpose } from "./replace-files.js";

/**
 * Gives a model the text of each PDF, Office file and text file in a result. With a store, the file is linked,
 * and the `read_result` of a `budget` on that store gives any page of a PDF as a picture.
 * Where the pipeline has `redact`, a file whose text holds a secret is replaced by that text, less the secret.
 *
 * @example
 * pipeline([budget({ maxTokens: 10_000, store }), documentText({ store })]).attach(server);
 */
export function documentText(options: DocumentTextOptions = {}): Middleware {
  const settings = readOptions(options);
  const isFile = (block: ContentBlock): boolean => payloadOf(block)?.type === "resource";
  const isWanted = (block: ContentBlock): boolean => settings.reads?.(payloadOf(block) as Payload) !== false;
  const serveStored = settings.store && serveOffloaded(settings.store);
  const middleware: OwnMiddleware = {
    name: "documentText",
    phase: "read",
    stores: !!settings.store,
    result: throughEnvelopes((result, context) => {
      const files = new Map<ContentBlock, Purpose>();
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
      const checked: typeof next = async (inner) => {
        const answer = await next(inner);
        const { contents } = (answer ?? {}) as Partial<ReadResourceResult>;
        if (
          !concealsSecrets(context) ||
          !Array.isArray(contents) ||
          !contents.every(isRecord) ||
          !contents.some((item) => "blob" in item)
        )
          return answer;
        return (await import("./secrets.js")).checkResource(answer as ReadResourceResult, settings, context);
      };
      return serveStored ? serveStored(params, checked, context) : checked(params);
    },
    servesResources: !!serveStored,
    [PAGE_HOOK]: (request, context) =>
      asksForPdfPage(request)
        ? import("./page-pictures.js").then(({ servePicture }) => servePicture(request, settings, context))
        : undefined,
  };
  return middleware;
}
