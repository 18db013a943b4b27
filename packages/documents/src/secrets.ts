// A stage that takes secrets out can't see into a PDF or an Office file, so it is shown that file's text.
import type { ReadResourceResult, RequestContext } from "@toolpipe/core";
import { concealsSecrets } from "@toolpipe/core/internal";
import { concealed } from "@toolpipe/core/kit";
import type { Settings } from "./options.js";
import { readFile } from "./read-file.js";
import type { Reading } from "./reading.js";

export const WITHHELD = "the file itself is withheld, as it holds a secret that was taken out of the text";

/** A file's text less its secrets, or `undefined` if it has none. */
export function withoutSecrets(reading: Reading, context: RequestContext): string | undefined {
  if (!reading || !("text" in reading) || !concealsSecrets(context)) return undefined;
  const { text } = reading;
  const whole =
    typeof text === "string" ? text : text.map((page) => `[${page.heading}]\n${page.text}`).join("\n");
  const clean = concealed(context, whole);
  return clean === whole ? undefined : clean;
}

/** A resource that was read, with its text in place of each file that holds a secret. */
export async function checkResource(
  answer: ReadResourceResult,
  settings: Settings,
  context: RequestContext,
): Promise<ReadResourceResult> {
  const time = { leftMs: settings.timeoutMs };
  const contents: ReadResourceResult["contents"] = [];
  for (const item of answer.contents) {
    const { blob: data, ...rest } = item as typeof item & { blob?: unknown };
    const reading =
      typeof data === "string"
        ? await readFile({ ...rest, data }, settings, time, context, { readsText: false })
        : undefined;
    const text = withoutSecrets(reading, context);
    contents.push(
      text === undefined
        ? item
        : { ...rest, mimeType: "text/plain", text: `[The file's text follows; ${WITHHELD}]\n${text}` },
    );
  }
  return contents.every((item, index) => item === answer.contents[index]) ? answer : { ...answer, contents };
}
