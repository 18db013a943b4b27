// Answers the `diff` query of `read_result`, which shows what has changed from another stored result to this
// one.
import type { CutContext } from "../cut/shorten.js";
import { MAX_DATA_LENGTH } from "../query/jobs.js";
import { runDiff } from "../query/pool.js";
import { OTHER_QUERIES } from "../query/worker-module.js";
import { failedQueryAnswer, type QueryAnswer } from "./answer.js";
import type { ReaderQuery } from "./query.js";
import type { StoredText } from "./stored-text.js";

const DEFAULT_CONTEXT = 2;

export async function diffAnswer(
  stored: StoredText,
  old: StoredText,
  query: ReaderQuery,
  cutContext: CutContext,
): Promise<QueryAnswer> {
  if (stored.text.length + old.text.length > MAX_DATA_LENGTH)
    return {
      text: `The two have over ${MAX_DATA_LENGTH} characters, too many for a diff. ${OTHER_QUERIES}.`,
      isError: true,
    };
  const outcome = await runDiff(
    {
      old: old.text,
      text: stored.text,
      names: [query.diff ?? "", query.id],
      // The query has 0 if `context` was not given, so a given 0 gets the default too.
      context: query.context || DEFAULT_CONTEXT,
      sectionIndex: await stored.sectionIndex(cutContext.context),
    },
    cutContext.context,
    cutContext.settings.queryTimeoutMs,
  );
  if (!("value" in outcome)) return failedQueryAnswer(outcome, "Ask each result with grep or lines.");
  const { text, error, hint, remarks } = outcome.value;
  if (error !== undefined) return { text: error, isError: true };
  // The model has asked for the diff in order to read it, so a long one fills the budget and gets no map.
  return text === "" ? { text: `[${hint}]`, remarks } : { text, note: hint, remarks, preview: {} };
}
