// Handles a call of `read_result`: parses the arguments, loads the stored result, and dispatches to the kind
// of query.

import type { Context, Store, ToolResult } from "@toolpipe/core";
import {
  asksForPdfPage,
  innerId,
  isOwnEntry,
  middlewareOfPipeline,
  PAGE_HOOK,
} from "@toolpipe/core/internal";
import { errorResult, isRecord } from "@toolpipe/core/kit";
import type { CutContext } from "../cut/shorten.js";
import { MAX_DATA_LENGTH } from "../query/jobs.js";
import { runReading } from "../query/pool.js";
import { codePointStart, quoted } from "../slice.js";
import { failedQueryAnswer, fitAnswer, type QueryAnswer } from "./answer.js";
import { diffAnswer } from "./diff-answer.js";
import { jqAnswer } from "./jq-answer.js";
import { mapAnswer } from "./map-answer.js";
import { type ReadRefusal, storedText } from "./open-stored.js";
import { longestPage } from "./page.js";
import { type ReaderQuery, readQuery } from "./query.js";
import { readerFor } from "./reader-tool.js";
import { fitRemarks } from "./remarks.js";
import { matchesResult } from "./search.js";
import { StoredText } from "./stored-text.js";
import { excerptAnswer, excerptFor, grepAnswer } from "./text-answer.js";

/**
 * Answers `read_result` within the budget, or returns the reason why it can't be answered from this store.
 */
export async function readResult(
  args: unknown,
  store: Store,
  cutContext: CutContext<Context>,
): Promise<ToolResult | ReadRefusal> {
  const { settings, context } = cutContext;
  const query = readQuery(isRecord(args) ? args : {});
  if (typeof query === "string") return { refusal: query };
  const stored = await storedText(store, query.id, context);
  if ("refusal" in stored) return stored;
  if (stored instanceof StoredText) return answerFrom(stored, query, cutContext);

  // The entry is not a result's text. Another stage may serve it in pages, such as the tiles of an image.
  const request = { reader: readerFor(store, settings), entry: stored, id: query.id, page: query.page };
  for (const stage of middlewareOfPipeline(context)) {
    const answer = stage[PAGE_HOOK]?.(request, context);
    if (answer) return answer;
  }
  // The call may be passed on in two cases. An entry that toolpipe made, such as a plan of tiles, may belong
  // to an inner proxy that shares the store. And such a proxy may be able to render a PDF's page.
  return { refusal: NO_RESULT, isFinal: !isOwnEntry(stored) && !asksForPdfPage(request) };
}

const NO_RESULT =
  "That id is a file's; read it as a resource. To read on in a text, use the id in the note that ends its result.";

/** Answers a query on a stored text, within the budget. */
export async function answerFrom(
  stored: StoredText,
  query: ReaderQuery,
  cutContext: CutContext,
): Promise<ToolResult> {
  const { settings, meter, context, askedBy } = cutContext;
  const { text, blocks } = stored;
  const refuse = (reason: string): Promise<ToolResult> =>
    fitAnswer({ text: reason, isError: true }, query.remarks, cutContext);
  const others = await openAll(query.diff === undefined ? query.also : [query.diff], cutContext);
  if (typeof others === "string") return refuse(others);
  const inherited = [stored, ...others].flatMap(({ remarks }) => remarks);
  const fit = (answer: QueryAnswer): Promise<ToolResult> =>
    fitAnswer(
      { ...answer, remarks: [...new Set([...inherited, ...(answer.remarks ?? [])])] },
      query.remarks,
      cutContext,
    );
  const excerpt = excerptFor(text, query);
  // A string is the error message for a page or lines that don't exist.
  if (typeof excerpt === "string")
    return (await answerFromInner(stored, query, cutContext)) ?? refuse(excerpt);
  if (query.map) return fit(await mapAnswer(stored, query.id, excerpt, cutContext));
  if (query.diff !== undefined)
    return fit(await diffAnswer(stored, others[0] as StoredText, query, cutContext));
  if (query.jq !== undefined) return fit(await jqAnswer([stored, ...others], excerpt, query.jq, cutContext));
  if (query.grep !== undefined) return fit(await grepAnswer(stored, excerpt, query, cutContext));
  if (excerpt) return fit(excerptAnswer(text, excerpt, query));

  if (query.offset > text.length)
    return errorResult(`offset is past the end: the result has ${text.length} characters.`);
  const start = codePointStart(text, query.offset);
  const advice = fitRemarks([...stored.remarks, ...query.remarks], meter, settings.toolName);
  if (query.search !== undefined) {
    const sectionIndex = await stored.sectionIndex(context);
    const found = await runReading(
      { kind: "search", text, blocks, needle: query.search, start, sectionIndex },
      context,
    );
    if (!("value" in found))
      return fit({ ...failedQueryAnswer(found, "Ask with lines or offset."), note: undefined });
    const { listed, count } = found.value;
    if (listed.length > 0) return matchesResult(found.value, { total: text.length, advice }, meter);
    return fit({
      text: `[No match from offset ${start} on.${count > 0 ? ` Before it there are ${count}.` : ""}]`,
    });
  }
  // A page may always have two code units, which hold any character, so that paging always advances.
  const facts = {
    total: text.length,
    tool: settings.toolName,
    id: query.id,
    ...(askedBy === "resource" && { resource: "only" as const }),
    advice,
    start,
    maxLength: Math.max(query.pageLength, 2),
  };
  return longestPage(text.slice(start), facts, meter).result;
}

/**
 * Loads the other results that `also` or `diff` names, or returns the reason why one of them can't be used.
 */
async function openAll(ids: string[], { settings, context }: CutContext): Promise<StoredText[] | string> {
  const texts: StoredText[] = [];
  let length = 0;
  for (const id of ids) {
    const other = await storedText(settings.store as Store, id, context);
    if (!(other instanceof StoredText))
      return `${quoted(id)} can't be queried with this result. ${"refusal" in other ? other.refusal : NO_RESULT}`;
    texts.push(other);
    length += other.text.length;
    if (length > MAX_DATA_LENGTH)
      return `These results have over ${MAX_DATA_LENGTH} characters in all, too many for one query.`;
  }
  return texts;
}

/**
 * Answers a `lines` query that is past the result's end from the text inside the result, such as the long
 * string that its JSON wraps. The map shows that text's line numbers, so the model must mean those.
 */
async function answerFromInner(
  stored: StoredText,
  query: ReaderQuery,
  cutContext: CutContext,
): Promise<ToolResult | undefined> {
  const inner = query.lines && (await stored.inner(cutContext.context));
  if (!inner || !("value" in inner) || !inner.value) return undefined;
  const id = innerId(query.id, 1);
  const remarks = [
    ...query.remarks,
    `The result itself has no such lines, so they are taken from the text inside it, ${id}.`,
  ];
  return answerFrom(inner.value, { ...query, id, remarks }, cutContext);
}
