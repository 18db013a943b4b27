import type { ContentBlock, Middleware } from "@toolpipe/core";
import { blocksOf, explain, payloadOf, serveOffloaded, throughEnvelopes } from "@toolpipe/core/kit";
import { type DocumentTextOptions, readOptions } from "./options.js";

/**
 * Gives a model the text of each PDF, docx, xlsx and text file in a result. With a store, the file is linked.
 *
 * @example
 * pipeline([budget({ maxTokens: 10_000, store }), documentText({ store })]).attach(server);
 */
export function documentText(options: DocumentTextOptions = {}): Middleware {
  const settings = readOptions(options);
  const isWanted = (block: ContentBlock): boolean => {
    const payload = payloadOf(block);
    return payload?.type === "resource" && settings.reads?.(payload) !== false;
  };
  return {
    name: "documentText",
    phase: "read",
    stores: !!settings.store,
    result: throughEnvelopes((result, context) => {
      const files = new Set(blocksOf(result)?.filter(isWanted));
      if (files.size === 0) return result;
      explain(context, "the model is to get a document's text, in place of the file");
      return import("./replace-files.js").then(({ replaceFiles }) =>
        replaceFiles(result, files, settings, context),
      );
    }),
    ...(settings.store && { readResource: serveOffloaded(settings.store) }),
  };
}
