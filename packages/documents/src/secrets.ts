// Finds secrets in files. A middleware that removes secrets, such as `redact`, can't read a PDF or an Office
// file, so the file's extracted text is passed through it.
import type { ReadResourceResult, RequestContext } from "@toolpipe/core";
import { concealsSecrets } from "@toolpipe/core/internal";
import { concealed } from "@toolpipe/core/kit";
import type { ExtractionResult } from "./jobs.js";
import type { DocumentTextSettings } from "./options.js";
import { readFile } from "./read-file.js";

export const WITHHELD_FOR_SECRET =
  "the file itself is withheld, as it holds a secret that was taken out of the text";

/**
 * Returns a file's text with its secrets removed. Returns `undefined` if no text could be read, the text has
 * no secret, or the pipeline doesn't redact.
 */
export function redactedTextIfSecret(
  extracted: ExtractionResult,
  context: RequestContext,
): string | undefined {
  if (!extracted || !("text" in extracted) || !concealsSecrets(context)) return undefined;
  const { text } = extracted;
  const whole =
    typeof text === "string" ? text : text.map((page) => `[${page.heading}]\n${page.text}`).join("\n");
  const clean = concealed(context, whole);
  return clean === whole ? undefined : clean;
}

/**
 * Checks the files in a `resources/read` response, and replaces each that contains a secret with its redacted
 * text.
 */
export async function checkResource(
  response: ReadResourceResult,
  settings: DocumentTextSettings,
  context: RequestContext,
): Promise<ReadResourceResult> {
  const time = { leftMs: settings.timeoutMs };
  const contents: ReadResourceResult["contents"] = [];
  for (const item of response.contents) {
    const { blob: data, ...rest } = item as typeof item & { blob?: unknown };
    // Text files are skipped, because `redact` decodes those itself.
    const extracted =
      typeof data === "string"
        ? await readFile({ ...rest, data }, settings, time, context, { readsText: false })
        : undefined;
    const text = redactedTextIfSecret(extracted, context);
    contents.push(
      text === undefined
        ? item
        : {
            ...rest,
            mimeType: "text/plain",
            text: `[The file's text follows; ${WITHHELD_FOR_SECRET}]\n${text}`,
          },
    );
  }
  return contents.every((item, index) => item === response.contents[index])
    ? response
    : { ...response, contents };
}
