// The answer to `diff`: what has changed between another result and this one.
import type { Cutting } from "../cut/shorten.js";
import { MAX_DATA_LENGTH } from "../query/jobs.js";
import { runDiff } from "../query/pool.js";
import { OTHER_QUERIES } from "../query/worker-module.js";
import { type Answer, stopped } from "./answer.js";
import type { Query } from "./query.js";
import type { StoredText } from "./stored-text.js";

const USUAL_CONTEXT = 2;

export async function diffAnswer(
  stored: StoredText,
  old: StoredText,
  query: Query,
  cutting: Cutting,
): Promise<Answer> {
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
      context: query.context || USUAL_CONTEXT,
      places: await stored.places(cutting.context),
    },
    cutting.context,
    cutting.settings.queryTimeoutMs,
  );
  if (!("value" in outcome)) return stopped(outcome, "Ask each result with grep or lines.");
  const { text, error, hint, remarks } = outcome.value;
  if (error !== undefined) return { text: error, isError: true };
  // A diff was asked for to be read.
  return text === "" ? { text: `[${hint}]`, remarks } : { text, note: hint, remarks, outline: {} };
}
